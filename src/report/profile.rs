//! A profile as text and as a page.

use std::fmt;

use super::grouped;

use super::chart::{Axis, line_chart};
use super::html::Page;
use super::{Table, percent};
use crate::{Profile, ProfileRun, Stage, StageTimes};

const COLOURS: [&str; Stage::ALL.len()] = [
    "#9ecae9", "#f2a65a", "#b9e08c", "#6fb3f2", "#5fd0b0", "#d6a5e8", "#f5d36b", "#f29bb2",
    "#c9b79c", "#f28b74", "#a9b4f5", "#d5d9df",
];

/// The stages that took any time.
fn used_stages<'a>(runs: impl Iterator<Item = &'a StageTimes> + Clone) -> Vec<Stage> {
    Stage::ALL
        .into_iter()
        .filter(|stage| runs.clone().any(|times| times.stages[stage] > 0.0))
        .collect()
}

fn threads(count: usize) -> String {
    format!("{count} thread{}", if count == 1 { "" } else { "s" })
}

impl fmt::Display for StageTimes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::new(["stage", "seconds", "share"], &[0]);
        for stage in used_stages([self].into_iter()) {
            table.push([
                stage.to_string(),
                format!("{:.3}", self.stages[&stage]),
                percent(self.share(stage)),
            ]);
        }
        let serial = self
            .serial_share
            .map(|share| format!(", of which {} of the work was serial", percent(share)));
        writeln!(
            f,
            "{table}\n{} for {:.3} s{}",
            threads(self.threads),
            self.seconds,
            serial.unwrap_or_default()
        )?;
        write!(f, "Bottleneck: {}. {}", self.bottleneck, self.advice)
    }
}

impl Profile {
    fn setting(&self) -> String {
        let copies = if self.copies > 1 {
            format!(" (the input is small, so each run reads it {} times)", self.copies)
        } else {
            String::new()
        };
        let (records, megabytes) = (grouped(self.records), self.bytes as f64 / 1e6);
        format!(
            "{} of {records} records, {megabytes:.1} MB{copies}; cores: {}; SIMD: {}",
            self.job, self.cores, self.simd
        )
    }

    fn rates(&self) -> Table {
        let mut table = Table::new(
            [
                "threads",
                "records/s",
                "MB/s",
                "spread",
                "speed-up",
                "peak memory",
                "serial share",
                "repeats",
            ],
            &[],
        );
        for run in &self.runs {
            table.push([
                run.times.threads.to_string(),
                grouped(run.records_per_second as u64),
                format!("{:.1}", run.bytes_per_second / 1e6),
                format!("±{}", percent(run.spread)),
                format!("{:.2}x", run.speed_up),
                run.peak_memory_bytes
                    .map_or("-".into(), |bytes| format!("{:.0} MB", bytes as f64 / 1e6)),
                run.times.serial_share.map_or("-".into(), percent),
                run.repeats.to_string(),
            ]);
        }
        table
    }

    fn stages(&self) -> Vec<Stage> {
        used_stages(self.runs.iter().map(|run| &run.times))
    }

    fn shares(&self) -> Table {
        let stages = self.stages();
        let mut table = Table::new(
            ["threads".into()].into_iter().chain(stages.iter().map(Stage::to_string)),
            &[],
        );
        for ProfileRun { times, .. } in &self.runs {
            table.push(
                [times.threads.to_string()]
                    .into_iter()
                    .chain(stages.iter().map(|&stage| percent(times.share(stage)))),
            );
        }
        table
    }

    fn projection(&self) -> Option<String> {
        let speed_up = self.projected_speed_up_on_64_cores?;
        Some(format!(
            "Projected, not measured: the serial share allows {speed_up:.0}x on 64 cores, if memory keeps up."
        ))
    }

    fn scaling_chart(&self) -> String {
        let count = |run: &ProfileRun| run.times.threads as f64;
        let ideal: Vec<_> = self
            .runs
            .iter()
            .map(|run| (count(run).log2(), count(run).min(self.cores as f64)))
            .collect();
        let top = self
            .runs
            .iter()
            .map(|run| run.speed_up)
            .chain(ideal.iter().map(|point| point.1))
            .fold(1.0, f64::max);
        let step = 2f64.powf((top / 5.0).log2().ceil());
        let heights = (0..=(top / step).ceil() as usize).map(|at| at as f64 * step);
        let x = Axis {
            title: "threads",
            ticks: self
                .runs
                .iter()
                .map(|run| (count(run).log2(), count(run).to_string()))
                .collect(),
        };
        let y = Axis {
            title: "speed-up",
            ticks: heights.map(|height| (height, format!("{height}x"))).collect(),
        };
        let point = |run: &ProfileRun| {
            (count(run).log2(), run.speed_up, format!("{:.0} MB/s", run.bytes_per_second / 1e6))
        };
        line_chart(&x, &y, &self.runs.iter().map(point).collect::<Vec<_>>(), &ideal)
    }

    /// One self-contained page, with a scaling curve and stage bars.
    pub fn to_html(&self) -> String {
        let mut page = Page::new(&format!("Profile of sbfc {}", self.job));
        page.paragraph(&self.setting());
        if let Some(best) = self.runs.iter().max_by(|a, b| a.speed_up.total_cmp(&b.speed_up)) {
            page.figures(&[
                (
                    format!("{:.0} MB/s", best.bytes_per_second / 1e6),
                    &format!("at best, on {}", threads(best.times.threads)),
                ),
                (grouped(best.records_per_second as u64), "records a second"),
                (self.bottleneck.to_string(), "is the bottleneck"),
            ]);
        }
        page.paragraph(self.advice);
        page.heading("Scaling");
        page.paragraph("The median run at each thread count. The dashed line is perfect scaling on these cores.");
        page.markup(&self.scaling_chart());
        page.table(&self.rates());
        self.projection().inspect(|projection| page.paragraph(projection));

        page.heading("Stages");
        page.paragraph("Each stage's share of the thread time.");
        for ProfileRun { times, .. } in &self.runs {
            let segment = |stage: Stage| {
                let (share, colour) = (times.share(stage), COLOURS[stage as usize]);
                let label = if share > 0.09 { stage.to_string() } else { String::new() };
                format!(
                    "<span style=\"flex-grow:{:.2};background:{colour}\" title=\"{stage} {}\">{label}</span>",
                    100.0 * share,
                    percent(share)
                )
            };
            let segments: String = self.stages().into_iter().map(segment).collect();
            page.markup(&format!(
                "<div class=\"bar\"><b>{}</b>{segments}</div>\n",
                threads(times.threads)
            ));
        }
        let key = |stage: Stage| {
            format!("<span><i style=\"background:{}\"></i>{stage}</span>", COLOURS[stage as usize])
        };
        page.markup(&format!(
            "<p class=\"legend\">{}</p>\n",
            self.stages().into_iter().map(key).collect::<String>()
        ));
        page.table(&self.shares());
        page.finish()
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n\n{}\n\n{}\n", self.setting(), self.rates(), self.shares())?;
        write!(f, "Bottleneck: {}. {}", self.bottleneck, self.advice)?;
        self.projection().map_or(Ok(()), |projection| write!(f, "\n{projection}"))
    }
}
