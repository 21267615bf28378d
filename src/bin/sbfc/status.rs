//! Progress bars, summaries and reports.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::{DecimalBytes, HumanCount, ProgressBar, ProgressStyle};
use sbfc::{Error, Progress, Result, Summary};

/// Writes a line to stderr. There is nowhere to report a failure to do so.
pub fn say(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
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
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        bar.set_style(style("{spinner} {decimal_bytes} at {decimal_bytes_per_sec}, {msg}"));
        Self { bar, started: Instant::now(), quiet }
    }

    /// Takes the bar away, for when results are about to go to the same terminal.
    pub fn hide_bar(&self) {
        self.bar.set_draw_target(indicatif::ProgressDrawTarget::hidden());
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
                bar.set_style(style("{spinner} fitting, {elapsed}"));
                bar.enable_steady_tick(Duration::from_millis(100));
            }
        }))
    }

    /// Prints the one-line summary. Skipped records are reported even when quiet.
    pub fn finish(&self, what: impl Display, summary: &Summary) {
        self.bar.finish_and_clear();
        if let Some(Error::Record { name, line, fault }) = &summary.first_skipped {
            let skipped = counted(summary.skipped, "bad record");
            say(format_args!("sbfc: skipped {skipped}; the first is {name}:{line}: {fault}"));
        }
        if self.quiet {
            return;
        }
        let seconds = self.started.elapsed().as_secs_f64();
        let mut line = format!("{what} in {seconds:.2} s");
        if summary.bytes >= 1_000_000 {
            line += &format!(" ({}/s)", DecimalBytes((summary.bytes as f64 / seconds) as u64));
        }
        if summary.unknown > 0 {
            line += &format!("; {} had no known feature", counted(summary.unknown, "record"));
        }
        say(line);
    }
}

impl Drop for Status {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// Users' text with its control characters spelled out, so that a terminal shows it as text.
pub fn shown(text: &str) -> String {
    let show = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(show).collect()
}
