//! An evaluation as text and as a page.

use std::fmt;

use super::grouped;

use super::chart::{Axis, line_chart};
use super::html::Page;
use super::{Table, percent};
use crate::Metrics;

/// A terminal gets at most this many rows of labels. The page and the JSON have all.
const MOST_PRINTED: usize = 30;

pub fn shown(ratio: Option<f64>) -> String {
    ratio.map_or("-".into(), |ratio| format!("{ratio:.4}"))
}

pub fn percent_axis(title: &str, lowest: f64) -> Axis<'_> {
    let step =
        [0.02, 0.05, 0.1, 0.2].into_iter().find(|step| 1.0 - lowest <= 5.0 * step).unwrap_or(0.2);
    let ticks = (0..=5)
        .map(|at| 1.0 - f64::from(5 - at) * step)
        .map(|tick| (tick, format!("{:.0}%", 100.0 * tick.abs())));
    Axis { title, ticks: ticks.collect() }
}

/// Writes each figure on a line, after its name.
pub fn write_headline(f: &mut fmt::Formatter<'_>, figures: &[(String, &str)]) -> fmt::Result {
    let width = figures.iter().map(|figure| figure.1.len() + 1).fold(18, usize::max);
    figures.iter().try_for_each(|(value, name)| writeln!(f, "{name:width$} {value}"))
}

/// A label, which is empty where there is none.
fn or_none(label: &str) -> String {
    if label.is_empty() { "(no label)" } else { label }.into()
}

impl Metrics {
    fn headline(&self) -> Vec<(String, &'static str)> {
        let mut figures =
            vec![(self.records.to_string(), "records"), (shown(Some(self.accuracy)), "accuracy")];
        let top = [(3, "top-3 accuracy"), (5, "top-5 accuracy")]
            .into_iter()
            .filter(|&(k, _)| k < self.labels.len());
        figures.extend(top.map(|(k, name)| (shown(self.top_k_accuracy.get(&k).copied()), name)));
        figures.push((shown(Some(self.macro_f1)), "macro F1"));
        figures.extend(
            (self.micro_f1 != self.accuracy).then(|| (shown(Some(self.micro_f1)), "micro F1")),
        );
        figures
            .extend(self.mean_average_precision.map(|it| (shown(Some(it)), "average precision")));
        figures.extend(self.ece.map(|ece| (shown(Some(ece)), "calibration error")));
        figures
            .extend((self.new_label_records > 0).then(|| {
                (self.new_label_records.to_string(), "with a label that the model lacks")
            }));
        figures
    }

    /// The labels with the most records.
    fn label_table(&self, most: usize) -> Table {
        let mut labels: Vec<_> =
            self.labels.iter().filter(|(_, label)| label.f1.is_some()).collect();
        labels.sort_by_key(|(_, label)| std::cmp::Reverse(label.records));
        let mut table = Table::new(
            ["records", "precision", "recall", "F1", "average precision", "best cut", "label"],
            &[6],
        );
        for (name, label) in labels.into_iter().take(most) {
            table.push([
                grouped(label.records),
                shown(label.precision),
                shown(label.recall),
                shown(label.f1),
                shown(label.average_precision),
                super::cuts::best_cut(&label.thresholds)
                    .map_or("-".into(), |cut| cut.threshold.to_string()),
                name.clone(),
            ]);
        }
        table
    }

    fn confusion_table(&self, most: usize) -> Table {
        let mut table = Table::new(["records", "true label", "taken for"], &[1, 2]);
        self.confusions.iter().take(most).for_each(|it| {
            table.push([grouped(it.records), or_none(&it.label), it.predicted.clone()])
        });
        table
    }

    fn coverage_table(&self) -> Table {
        let mut table = Table::new(["threshold", "coverage", "accuracy"], &[]);
        for row in self
            .coverage
            .iter()
            .enumerate()
            .filter(|&(at, _)| at % 2 == 0 || at == 19)
            .map(|(_, row)| row)
        {
            table.push([
                format!("{:.2}", row.threshold),
                percent(row.coverage),
                percent(row.accuracy),
            ]);
        }
        table
    }

    /// One self-contained page, with plots and the most confident mistakes. It quotes records.
    pub fn to_html(&self, title: &str) -> String {
        let mut page = Page::new(title);
        page.figures(&self.headline());
        if self.ece.is_some() {
            page.heading("Calibration and coverage");
            page.paragraph("Left: probabilities can be trusted where the points lie on the dashed line. Right: a higher threshold keeps fewer records, and more of them are right.");
            let points: Vec<_> = self
                .calibration
                .iter()
                .map(|bin| (bin.confidence, bin.accuracy, format!("{} records", bin.records)))
                .collect();
            page.markup(&line_chart(
                &percent_axis("probability of the best label", 0.0),
                &percent_axis("accuracy", 0.0),
                &points,
                &[(0.0, 0.0), (1.0, 1.0)],
            ));
            let points: Vec<_> = self
                .coverage
                .iter()
                .map(|row| (row.coverage, row.accuracy, format!("threshold {:.2}", row.threshold)))
                .collect();
            let lowest = |value: fn(&(f64, f64, String)) -> f64| {
                points.iter().map(value).fold(1.0, f64::min)
            };
            page.markup(&line_chart(
                &percent_axis("records kept", lowest(|it| it.0)),
                &percent_axis("accuracy", lowest(|it| it.1)),
                &points,
                &[],
            ));
            page.table(&self.coverage_table());
        }
        page.heading("Labels");
        page.table(&self.label_table(usize::MAX));
        self.add_cuts(&mut page);
        if !self.mistakes.is_empty() {
            page.heading("Commonest confusions");
            page.table(&self.confusion_table(usize::MAX));
            page.heading("Most confident mistakes");
            page.paragraph("Some of these are often wrong labels in the data. --mistakes lists them all, with their ids.");
            let mut table = Table::new(["score", "true label", "taken for", "text"], &[1, 2, 3]);
            self.mistakes.iter().for_each(|it| {
                table.push([
                    shown(Some(it.score)),
                    or_none(&it.labels.join(", ")),
                    it.predicted.clone(),
                    it.text.clone(),
                ])
            });
            page.table(&table);
        }
        page.finish()
    }
}

impl fmt::Display for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_headline(f, &self.headline())?;
        write!(f, "\n{}", self.label_table(MOST_PRINTED))?;
        if self.labels.len() > MOST_PRINTED {
            write!(f, "\n--json and --report have all {} labels", self.labels.len())?;
        }
        if !self.confusions.is_empty() {
            write!(f, "\n\n{}", self.confusion_table(5))?;
        }
        self.ece.map_or(Ok(()), |_| write!(f, "\n\n{}", self.coverage_table()))
    }
}
