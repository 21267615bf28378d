//! A histogram as inline SVG.

use std::collections::BTreeMap;

use super::chart::{Axis, frame};
use super::html::escape;
use super::thousands;

const MOST_BARS: f64 = 60.0;
/// At each end, this share of the values may lie off the axis, and joins the outermost bar.
const OUTLIERS: f64 = 0.005;

/// The least of 1, 2 and 5 times a power of ten that reaches `least`.
fn round_step(least: f64) -> f64 {
    let power = libm::exp10(libm::log10(least).floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|it| it * power)
        .find(|&it| it >= least * 0.999)
        .unwrap_or(10.0 * power)
}

/// A multiple of a round step, without the noise of binary fractions.
fn short(number: f64) -> String {
    (format!("{number:.7}").parse::<f64>().unwrap_or(number) + 0.0).to_string()
}

pub fn axis(title: &str, low: f64, high: f64, least_step: f64) -> Axis<'_> {
    let step = round_step(((high - low) / 6.0).max(least_step));
    let ticks = (low / step + 1e-9).floor() as i64..=(high / step - 1e-9).ceil() as i64;
    Axis { title, ticks: ticks.map(|at| at as f64 * step).map(|it| (it, short(it))).collect() }
}

/// `bins` are counts of values that were rounded down to multiples of `step`, in rising order.
pub fn histogram(bins: &[(f64, u64)], step: f64, title: &str, noun: &str) -> String {
    let total = bins.iter().map(|bin| bin.1).sum::<u64>() as f64;
    let at = |share: f64| {
        let mut passed = 0;
        let bin = bins.iter().find(|bin| {
            passed += bin.1;
            passed as f64 >= share * total
        });
        bin.map_or(0.0, |bin| bin.0)
    };
    let (low, high) = (at(OUTLIERS), at(1.0 - OUTLIERS));
    let width = round_step(((high - low) / MOST_BARS).max(step));
    let bar_of = |value: f64| (value / width + 1e-6).floor() as i64;
    let (first, last) = (bar_of(low), bar_of(high));
    // Each bar's count, and the least and the greatest bar that it stands for.
    let mut bars = BTreeMap::new();
    for &(value, count) in bins {
        let own = bar_of(value);
        let bar = bars.entry(own.clamp(first, last)).or_insert((0, own, own));
        *bar = (bar.0 + count, bar.1, own);
    }

    let tallest = bars.values().map(|bar| bar.0).max().unwrap_or(1);
    let edge = |bar: i64| bar as f64 * width;
    let (x, y) =
        (axis(title, edge(first), edge(last + 1), width), axis(noun, 0.0, tallest as f64, 1.0));
    let mut svg = frame(&x, &y);
    for (&bar, &(count, from, to)) in &bars {
        let (left, right) = (x.across(edge(bar)), x.across(edge(bar + 1)));
        let (top, bottom) = (y.up(count as f64).min(y.up(0.0) - 1.0), y.up(0.0));
        let tip = format!(
            "{} to {}: {} {noun}",
            short(edge(from)),
            short(edge(to + 1)),
            thousands(count)
        );
        svg += &format!(
            "<rect class=\"column\" x=\"{left:.1}\" y=\"{top:.1}\" width=\"{:.1}\" height=\"{:.1}\"><title>{}</title></rect>",
            right - left,
            bottom - top,
            escape(&tip)
        );
    }
    svg + "</svg>\n"
}
