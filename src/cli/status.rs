//! Progress bars, summaries and reports.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::{Error, Model, PassedOver, Progress, Result, Summary};
use indicatif::{DecimalBytes, HumanCount, ProgressBar, ProgressStyle};

/// Writes a line to stderr. There is nowhere to report a failure to do so.
pub fn say(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// Set by `--quiet`.
static IS_QUIET: AtomicBool = AtomicBool::new(false);

/// Writes a heading and then names, unless there are none.
pub fn say_names<'a>(heading: impl Display, names: impl IntoIterator<Item = &'a str>) {
    let names: Vec<_> = names.into_iter().map(crate::printable).collect();
    match &names[..] {
        [] => {}
        [_] | [_, _] | [_, _, _] => say(format_args!("sbfc: {heading}: {}", names.join(", "))),
        _ => say(format_args!("sbfc: {heading}:\n  {}", names.join("\n  "))),
    }
}

/// Names what folders hold that is not read. Quiet runs leave out notes and checksums.
pub fn say_passed_over(files: &[PassedOver]) {
    const MOST_NOTES: usize = 10;
    let names = |wanted| files.iter().filter(move |it| it.may_hold_records == wanted);
    say_names("passed over, and read only if named", names(true).map(|it| &it.name[..]));
    if !IS_QUIET.load(Ordering::Relaxed) {
        let more = names(false).count().saturating_sub(MOST_NOTES);
        let more = (more > 0).then(|| format!("and {more} more"));
        let notes = names(false).take(MOST_NOTES).map(|it| &it.name[..]);
        say_names("passed over, as they hold no records", notes.chain(more.as_deref()));
    }
}

/// Writes a command's result to stdout.
pub fn print(text: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{text}").map_err(|cause| Error::Io { name: "stdout".into(), cause })
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value).expect("reports are plain data"))
}

/// `1 record`, or `1,200 records`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// This is reported even when quiet, since a field may have changed its name in mid-file.
pub fn warn_without_text(records: u64) {
    if records > 0 {
        say(format_args!(
            "sbfc: {} lacked the text field, and so had no text",
            counted(records, "record")
        ));
    }
}

/// A running command's presence on stderr.
pub struct Status {
    bar: ProgressBar,
    started: Instant,
    quiet: bool,
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}

impl Status {
    pub fn new(quiet: bool) -> Self {
        IS_QUIET.store(quiet, Ordering::Relaxed);
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        bar.set_style(style("{spinner} {decimal_bytes} at {decimal_bytes_per_sec}, {msg}"));
        Self { bar, started: Instant::now(), quiet }
    }

    pub fn is_quiet(&self) -> bool {
        self.quiet
    }

    /// Takes the bar away if results, which are about to go to stdout, would be mixed with it.
    pub fn hide_bar_on_terminal(&self) {
        if io::stdout().is_terminal() {
            self.bar.set_draw_target(indicatif::ProgressDrawTarget::hidden());
        }
    }

    pub fn callback(&self) -> Option<Arc<dyn Fn(Progress) + Send + Sync>> {
        if self.bar.is_hidden() {
            return None;
        }
        let bar = self.bar.clone();
        Some(Arc::new(move |progress| {
            if let Progress::Reading { bytes, total, records } = progress {
                if let (Some(total), None) = (total, bar.length()) {
                    bar.set_style(style(
                        "{wide_bar} {percent}% at {decimal_bytes_per_sec}, {msg}, {eta} left",
                    ));
                    bar.set_length(total);
                }
                bar.set_position(bytes);
                bar.set_message(counted(records, "record"));
            } else {
                bar.set_style(style("{spinner} {msg}, {elapsed}"));
                bar.set_message(match progress {
                    Progress::Profiling { threads } => {
                        format!("timing {}", counted(threads as u64, "thread"))
                    }
                    _ => "fitting".into(),
                });
                bar.enable_steady_tick(Duration::from_millis(100));
            }
        }))
    }

    /// Skipped records are reported even when quiet.
    pub fn warn_skipped(&self, skipped: u64, first: Option<&str>) {
        self.bar.finish_and_clear();
        if skipped > 0 {
            let first = first.map(|first| format!("; the first is {first}")).unwrap_or_default();
            say(format_args!("sbfc: skipped {}{first}", counted(skipped, "bad record")));
        }
    }

    /// Prints the one-line summary, unless quiet, and says whether it did.
    pub fn close(&self, what: impl Display, bytes: u64, remark: Option<String>) -> bool {
        let seconds = self.started.elapsed().as_secs_f64();
        let mut line = format!("{what} in {seconds:.2} s");
        if bytes >= 1_000_000 {
            line += &format!(" ({}/s)", DecimalBytes((bytes as f64 / seconds) as u64));
        }
        line.extend(remark.map(|remark| format!("; {remark}")));
        if !self.quiet {
            say(line);
        }
        !self.quiet
    }

    pub fn finish(&self, what: impl Display, summary: &Summary) {
        let unknown = (summary.unknown > 0)
            .then(|| format!("{} had no known feature", counted(summary.unknown, "record")));
        self.finish_with(what, summary, unknown);
    }

    pub fn finish_with(&self, what: impl Display, summary: &Summary, remark: Option<String>) {
        self.warn_skipped(
            summary.skipped,
            summary.first_skipped.as_ref().map(Error::brief).as_deref(),
        );
        warn_without_text(summary.without_text);
        if !summary.label_folders.is_empty() && !self.quiet {
            let folders = crate::input::fields::listed(&summary.label_folders);
            say(format_args!("sbfc: the labels are the names of the folders {folders}"));
        }
        self.close(what, summary.bytes, remark);
    }
}

impl Drop for Status {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// Opens a model, and says so if importing it would have saved a wait.
pub fn open_model(path: &Path) -> Result<Model> {
    let model = Model::open(path)?;
    if model.is_worth_importing() {
        say(
            "sbfc: a large fastText model is converted each time it is opened. Save the wait with `sbfc import MODEL.bin -o MODEL.sbfc`",
        );
    }
    Ok(model)
}
