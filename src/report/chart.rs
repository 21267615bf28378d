//! A line chart as inline SVG.

use super::html::escape;

const SIZE: (f64, f64) = (440.0, 300.0);
/// Left, right, top and bottom of the plot.
const PLOT: (f64, f64, f64, f64) = (56.0, 420.0, 12.0, 256.0);

/// An axis's title, and its ticks from the lowest to the highest.
pub struct Axis<'a> {
    pub title: &'a str,
    pub ticks: Vec<(f64, String)>,
}

impl Axis<'_> {
    fn place(&self, value: f64, from: f64, to: f64) -> f64 {
        let (low, high) = (self.ticks[0].0, self.ticks[self.ticks.len() - 1].0);
        from + (to - from) * ((value - low) / (high - low).max(1e-12)).clamp(0.0, 1.0)
    }

    /// Where a value is, if this is the horizontal axis.
    pub fn across(&self, value: f64) -> f64 {
        self.place(value, PLOT.0, PLOT.1)
    }

    /// Where a value is, if this is the vertical axis.
    pub fn up(&self, value: f64) -> f64 {
        self.place(value, PLOT.3, PLOT.2)
    }
}

/// The opening of a chart: its grid, ticks and titles.
pub fn frame(x: &Axis, y: &Axis) -> String {
    let ((width, height), (left, right, top, bottom)) = (SIZE, PLOT);
    let (x_title, y_title) = (escape(x.title), escape(y.title));
    let mut svg = format!(
        "<svg viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"{y_title} by {x_title}\">"
    );
    for (value, label) in &x.ticks {
        let (at, label) = (x.across(*value), escape(label));
        svg += &format!(
            "<path class=\"grid\" d=\"M{at:.1} {top}V{bottom}\"/><text x=\"{at:.1}\" y=\"273\" text-anchor=\"middle\">{label}</text>"
        );
    }
    for (value, label) in &y.ticks {
        let (at, label) = (y.up(*value), escape(label));
        svg += &format!(
            "<path class=\"grid\" d=\"M{left} {at:.1}H{right}\"/><text x=\"50\" y=\"{at:.1}\" dy=\"4\" text-anchor=\"end\">{label}</text>"
        );
    }
    svg += &format!("<text x=\"238\" y=\"294\" text-anchor=\"middle\">{x_title}</text>");
    svg += &format!(
        "<text transform=\"translate(11 134) rotate(-90)\" text-anchor=\"middle\">{y_title}</text>"
    );
    svg
}

/// A series of points, each with a tooltip, and a dashed line to compare it with.
pub fn line_chart(
    x: &Axis,
    y: &Axis,
    points: &[(f64, f64, String)],
    guide: &[(f64, f64)],
) -> String {
    let (across, up) = (|value| x.across(value), |value| y.up(value));
    let mut svg = frame(x, y);
    let series: Vec<_> = points.iter().map(|&(x, y, _)| (x, y)).collect();
    for (class, line) in [("guide", guide), ("series", &series)] {
        let line: String =
            line.iter().map(|&(x, y)| format!("{:.1},{:.1} ", across(x), up(y))).collect();
        svg += &format!("<polyline class=\"{class}\" points=\"{line}\"/>");
    }
    for (x, y, tip) in points {
        svg += &format!(
            "<circle cx=\"{:.1}\" cy=\"{:.1}\" r=\"3.5\"><title>{}</title></circle>",
            across(*x),
            up(*y),
            escape(tip)
        );
    }
    svg + "</svg>\n"
}
