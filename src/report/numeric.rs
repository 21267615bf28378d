//! A numeric model's evaluation as text and as a page.

use std::fmt;

use super::chart::frame;
use super::histogram::axis;
use super::html::Page;
use super::metrics::{shown, write_headline};
use super::{Table, percent, thousands};
use crate::NumericMetrics;
use crate::model::Number;

/// With no more distinct targets than this, points are spread sideways so that all can be seen.
const FEW_TARGETS: usize = 12;

fn number(number: f64) -> String {
    Number(number, 4).to_string()
}

impl NumericMetrics {
    fn headline(&self) -> Vec<(String, &'static str)> {
        vec![
            (self.records.to_string(), "records"),
            (number(self.mae), "mean absolute error"),
            (number(self.rmse), "root mean squared error"),
            (shown(self.pearson), "Pearson's correlation"),
            (shown(self.spearman), "Spearman's correlation"),
            (number(self.mean_target), "mean target"),
            (number(self.mean_prediction), "mean prediction"),
        ]
    }

    fn threshold_table(&self) -> Table {
        let mut table = Table::new(["threshold", "coverage", "mean target"], &[]);
        for cut in &self.thresholds {
            table.push([number(cut.threshold), percent(cut.coverage), number(cut.mean_target)]);
        }
        table
    }

    /// How far points are spread to each side of their target.
    fn jitter(&self) -> f64 {
        let mut targets: Vec<f64> = self.plotted.iter().map(|pair| pair[0]).collect();
        targets.sort_by(f64::total_cmp);
        targets.dedup();
        let gap = targets.windows(2).map(|pair| pair[1] - pair[0]).reduce(f64::min);
        gap.filter(|_| targets.len() <= FEW_TARGETS).map_or(0.0, |gap| 0.3 * gap)
    }

    fn scatter_plot(&self) -> String {
        let (values, jitter) = (self.plotted.as_flattened().iter().copied(), self.jitter());
        let (low, high) =
            (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));
        let room = if high > low { jitter } else { low.abs().max(1.0) };
        let [x, y] =
            ["target", "prediction"].map(|title| axis(title, low - room, high + room, 0.0));
        let mut svg = frame(&x, &y);
        for (&[target, predicted], at) in self.plotted.iter().zip(0..) {
            // Multiples of the golden ratio fill a range evenly.
            let offset = jitter * (2.0 * (f64::from(at) * 0.618_034).fract() - 1.0);
            let (across, up) = (x.across(target + offset), y.up(predicted));
            svg += &format!("<circle class=\"dot\" cx=\"{across:.1}\" cy=\"{up:.1}\" r=\"2\"/>");
        }
        let [from, to] = [low, high].map(|end| format!("{:.1},{:.1}", x.across(end), y.up(end)));
        svg + &format!("<polyline class=\"guide\" points=\"{from} {to}\"/></svg>\n")
    }

    /// One self-contained page, with a scatter plot and the largest errors. It quotes records.
    pub fn to_html(&self, title: &str) -> String {
        let mut page = Page::new(title);
        page.figures(&self.headline());
        page.heading("Predictions and targets");
        let spread = if self.jitter() > 0.0 { ", and are spread sideways" } else { "" };
        let which = match self.plotted.len() as u64 {
            all if all == self.records => "the records".into(),
            some => format!("a sample of {} records", thousands(some)),
        };
        page.paragraph(&format!(
            "The points are {which}{spread}. A perfect model would put them on the dashed line. The table has the records whose prediction reaches each threshold."
        ));
        page.markup("<div class=\"beside\">");
        page.markup(&self.scatter_plot());
        page.table(&self.threshold_table());
        page.markup("</div>");
        page.heading("Largest errors");
        let mut table = Table::new(["target", "prediction", "text"], &[2]);
        for ([target, predicted], text) in &self.largest_errors {
            table.push([target.to_string(), number(*predicted), text.clone()]);
        }
        page.table(&table);
        page.finish()
    }
}

impl fmt::Display for NumericMetrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_headline(f, &self.headline())?;
        write!(f, "\n{}", self.threshold_table())
    }
}
