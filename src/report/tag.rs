//! What `tag` found, as a page to choose a cut by.

use super::histogram::histogram;
use super::html::{Page, escape};
use super::{Table, percent, thousands};
use crate::jobs::tag::{Distribution, Scale};
use crate::model::Score;
use crate::{ModelSummary, TagSummary};

/// The edges of the bands that records are shown from, and the cuts that are listed.
const PERCENTILES: [f64; 7] = [1.0, 10.0, 25.0, 50.0, 75.0, 90.0, 99.0];
const PROBABILITIES: [f64; 7] = [0.1, 0.3, 0.5, 0.65, 0.8, 0.9, 0.99];

fn share(part: u64, all: u64) -> String {
    percent(part as f64 / all.max(1) as f64)
}

fn labels(model: &ModelSummary) -> Table {
    let mut table = Table::new(["label", "records", "share", "5%", "median", "95%"], &[0]);
    let mut labels: Vec<_> = model.labels.iter().collect();
    labels.sort_by_key(|(_, label)| std::cmp::Reverse(label.records));
    for (name, label) in labels {
        let scores = [5, 50, 95].map(|at| label.quantiles.get(&at).map(|it| format!("{it:.3}")));
        let figures = [name.clone(), thousands(label.records), percent(label.share)];
        table.push(figures.into_iter().chain(scores.into_iter().flatten()));
    }
    table
}

impl Distribution {
    fn subject(&self) -> String {
        self.label.as_ref().map_or(self.model.clone(), |label| format!("{}.{label}", self.model))
    }

    fn noun(&self) -> &'static str {
        if self.of_spans { "spans" } else { "records" }
    }

    fn title(&self) -> String {
        let score = match self.scale {
            Scale::Number { .. } => self.subject(),
            _ if self.label.is_some() => format!("The score of {}", self.subject()),
            _ => format!("The best score of {}", self.model),
        };
        format!("{score}, over {} {}", thousands(self.total), self.noun())
    }

    /// The starts of the steps that hold the percentiles, each with the lowest percentile in it.
    fn edges(&self) -> Vec<(f64, f64)> {
        let edge = |percent| Some((self.percentile(percent)?, percent));
        let mut edges: Vec<_> = PERCENTILES.into_iter().filter_map(edge).collect();
        edges.dedup_by_key(|edge| edge.0);
        edges
    }

    fn cuts(&self) -> Table {
        let subject = self.subject();
        let mut rows = Vec::new();
        for (edge, percent) in self.edges() {
            let rule = match self.scale {
                Scale::Probability => format!("logit({subject})>={edge}"),
                _ => format!("{subject}>={edge}"),
            };
            rows.push((self.count(|score| self.rank(score) >= edge), rule, format!("p{percent}")));
        }
        for least in PROBABILITIES.into_iter().filter(|_| self.scale == Scale::Probability) {
            let count = self.count(|score| score.plain >= least);
            rows.push((count, format!("{subject}>={least}"), String::new()));
        }
        rows.sort_by_key(|row| std::cmp::Reverse(row.0));
        let mut table = Table::new(["rule", "near", self.noun(), "share"], &[0]);
        for (count, rule, near) in rows {
            table.push([rule, near, thousands(count), share(count, self.total)]);
        }
        table
    }

    fn chart(&self) -> String {
        let bins: Vec<_> =
            self.bins.iter().map(|&(score, count)| (self.rank(score), count)).collect();
        let (title, step) = match self.scale {
            Scale::Probability => ("log-odds (0 is a probability of 0.5, and 4.6 of 0.99)", 0.1),
            Scale::Raw => ("score", 0.001),
            Scale::Number { per_step, .. } => ("value", per_step.recip()),
        };
        histogram(&bins, step, title, self.noun())
    }

    fn score_text(&self, score: Score) -> String {
        match self.scale {
            Scale::Probability => format!("{:.3}, log-odds {:.1}", score.plain, score.log_odds),
            _ => format!("{:.3}", score.plain),
        }
    }

    /// From the highest band down.
    fn bands(&self) -> String {
        let unit = if self.scale == Scale::Probability { "Log-odds" } else { "Scores" };
        let edges = self.edges().into_iter().map(|edge| edge.0);
        let edges: Vec<_> = [f64::MIN].into_iter().chain(edges).chain([f64::MAX]).collect();
        let mut markup = String::new();
        for pair in edges.windows(2).rev() {
            let band = pair[0]..pair[1];
            let count = self.count(|score| band.contains(&self.rank(score)));
            let range = match *pair {
                _ if count == 0 => continue,
                [f64::MIN, high] => format!("below {high}"),
                [low, f64::MAX] => format!("from {low} up"),
                _ => format!("from {} to {}", band.start, band.end),
            };
            let (count, share, noun) = (thousands(count), share(count, self.total), self.noun());
            markup += &format!("<h3>{unit} {range}: {count} {noun}, {share}</h3>\n");
            for example in self.examples(band) {
                let label =
                    example.label.iter().map(|it| format!("; labelled <bdi>{}</bdi>", escape(it)));
                let lines: Vec<_> =
                    example.excerpt.lines().map(|it| escape(&it.replace('\t', " "))).collect();
                markup += &format!(
                    "<figure><figcaption>{}{}</figcaption><blockquote dir=\"auto\">{}</blockquote></figure>\n",
                    self.score_text(example.score),
                    label.collect::<String>(),
                    lines.join("\n")
                );
            }
        }
        markup
    }

    fn add_to(&self, page: &mut Page, is_open: bool) {
        page.heading(&self.title());
        let unscored = self.total - self.count(|_| true);
        if unscored > 0 {
            page.paragraph(&format!(
                "{} have no score, and meet no rule on it.",
                thousands(unscored)
            ));
        }
        if self.bins.is_empty() {
            return;
        }
        page.markup("<div class=\"beside\">");
        page.markup(&self.chart());
        // The rules of `tag` take no raw scores.
        if self.scale != Scale::Raw {
            page.table(&self.cuts());
        }
        let (open, noun) = (if is_open { " open" } else { "" }, self.noun());
        page.markup(&format!(
            "</div><details{open}><summary>A few {noun} from each band</summary>\n{}</details>\n",
            self.bands()
        ));
    }
}

impl TagSummary {
    /// One self-contained page with each score's histogram and what each cut would keep. It quotes
    /// records from each band if the job had [`examples`](crate::TagOptions::examples) set.
    pub fn to_html(&self) -> String {
        let mut page = Page::new("Scores from sbfc tag");
        let mut figures = vec![(thousands(self.records), "records")];
        for (count, all, name) in [
            (self.kept, self.records, (self.rejected > 0).then_some("kept")),
            (self.spans_dropped, self.spans, (self.spans_dropped > 0).then_some("spans dropped")),
            (self.errors, self.records, (self.errors > 0).then_some("bad records")),
        ] {
            figures.extend(
                name.map(|name| (format!("{} ({})", thousands(count), share(count, all)), name)),
            );
        }
        page.figures(&figures);
        if !self.failures.is_empty() {
            page.paragraph(&format!(
                "Shards that failed, and are left out: {}.",
                self.failures.len()
            ));
        }
        for cut in self.cuts.chunk_by(|a, b| a.rule == b.rule).map(|same| &same[0]) {
            page.paragraph(&format!(
                "In this input, --{} {} is {}",
                cut.option, cut.rule, cut.fixed_rule
            ));
        }
        page.paragraph(
            "The figures cover all records, kept or not. Each table says how many would meet a rule by itself. To see the score of another label, name it with --score.",
        );
        for (name, model) in &self.models {
            let own = self.distributions.iter().filter(|it| it.model == *name);
            own.enumerate().for_each(|(at, distribution)| distribution.add_to(&mut page, at == 0));
            if !model.labels.is_empty() {
                page.heading(&format!("The labels of {name}, with quantiles of their scores"));
                page.table(&labels(model));
            }
        }
        page.finish()
    }
}
