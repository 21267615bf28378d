//! Each label's precision and recall by threshold, as tables and as plots.

use super::chart::line_chart;
use super::html::{Page, escape};
use super::metrics::{percent_axis, shown};
use super::{Table, percent, printable, thousands};
use crate::{Error, LabelCut, LabelMetrics, Metrics, Result};

/// The page plots the labels with the most records, up to this many.
const MOST_PLOTTED: usize = 200;

/// The threshold with the best F1: of equally good ones, the nearest to 0.5.
pub fn best_cut(cuts: &[LabelCut]) -> Option<&LabelCut> {
    let rating = |cut: &LabelCut| (cut.f1, -(cut.threshold - 0.5).abs());
    cuts.iter().reduce(|best, cut| if rating(cut) > rating(best) { cut } else { best })
}

impl LabelMetrics {
    /// Thresholds that keep the same records share a row.
    fn cut_table(&self) -> Table {
        let mut table = Table::new(["threshold", "records", "precision", "recall", "F1"], &[]);
        let runs = self.thresholds.chunk_by(|a, b| a.records == b.records);
        for cut in runs.filter_map(best_cut) {
            table.push([
                cut.threshold.to_string(),
                thousands(cut.records),
                percent(cut.precision),
                percent(cut.recall),
                shown(Some(cut.f1)),
            ]);
        }
        table
    }

    fn cut_chart(&self) -> String {
        let point =
            |cut: &LabelCut| (cut.recall, cut.precision, format!("threshold {}", cut.threshold));
        let points: Vec<_> = self.thresholds.iter().map(point).collect();
        let (x, y) = (percent_axis("recall", 0.0), percent_axis("precision", 0.0));
        line_chart(&x, &y, &points, &self.curve)
    }
}

impl Metrics {
    /// The labels that have thresholds, the one with the most records first.
    fn labels_with_cuts(&self) -> Vec<(&String, &LabelMetrics)> {
        let mut labels: Vec<_> =
            self.labels.iter().filter(|it| !it.1.thresholds.is_empty()).collect();
        labels.sort_by_key(|(_, label)| std::cmp::Reverse(label.records));
        labels
    }

    /// The tables of some labels by threshold. By default those are both of two labels, or the rarest
    /// of more.
    pub fn threshold_tables(&self, names: &[String]) -> Result<String> {
        let (all, mut tables) = (self.labels_with_cuts(), Vec::new());
        let find = |name: &String| {
            let name = name.strip_prefix("__label__").unwrap_or(name);
            self.labels.get_key_value(name).ok_or_else(|| {
                Error::Options(format!("neither the model nor the records have the label {name:?}"))
            })
        };
        let chosen = match (names, &all[..]) {
            ([], [_, _, .., rarest]) => vec![*rarest],
            ([], _) => all.clone(),
            _ => names.iter().map(find).collect::<Result<_>>()?,
        };
        for (name, label) in chosen {
            tables.push(format!(
                "\n\nCuts on the score of {}\n{}",
                printable(name),
                label.cut_table()
            ));
        }
        if names.is_empty() && all.len() > 2 {
            tables.push("\n--label shows another label's, and --json and --report have all".into());
        }
        Ok(tables.concat())
    }

    pub(super) fn add_cuts(&self, page: &mut Page) {
        let labels = self.labels_with_cuts();
        if labels.is_empty() {
            return;
        }
        page.heading("Choosing a cut");
        page.paragraph("What a threshold on one label's probability keeps, whichever label is best. The points are the table's thresholds, and the dashed line has those between them.");
        let plotted = &labels[..labels.len().min(MOST_PLOTTED)];
        for (at, (name, label)) in plotted.iter().enumerate() {
            let open = if plotted.len() <= 4 || at + 1 == plotted.len() { " open" } else { "" };
            page.markup(&format!(
                "<details{open}><summary><bdi>{}</bdi>: {} records, average precision {}</summary><div class=\"beside\">{}",
                escape(name),
                thousands(label.records),
                shown(label.average_precision),
                label.cut_chart()
            ));
            page.table(&label.cut_table());
            page.markup("</div></details>\n");
        }
        if plotted.len() < labels.len() {
            page.paragraph(&format!("--json has all {} labels.", labels.len()));
        }
    }
}
