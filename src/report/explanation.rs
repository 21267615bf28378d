//! An explanation as text.

use super::printable;
use crate::Explanation;
use crate::model::Number;

impl Explanation {
    /// A heading, and then lines that add up to the score: at most `most` features for the label
    /// and as many against it, all the others together, and the bias.
    pub fn to_text(&self, most: usize) -> String {
        if self.label.is_empty() && self.value.is_none() {
            return "(no label)\n".into();
        }
        let probability = self
            .probability
            .map(|probability| format!("probability {probability:.4}, "))
            .unwrap_or_default();
        let mut text = match self.value {
            Some(value) => format!("value {}\n", Number(value, 3)),
            None => format!("{}: {probability}score {:.3}\n", printable(&self.label), self.score),
        };
        let mut line =
            |value: f64, name: &str| text += &format!("{value:+9.3}  {}\n", printable(name));
        let favouring =
            self.features.iter().take(most).take_while(|it| it.contribution > 0.0).count();
        let opposing =
            self.features.iter().rev().take(most).take_while(|it| it.contribution < 0.0).count();
        let (first, rest) = self.features.split_at(favouring);
        let (others, last) = rest.split_at(rest.len() - opposing);
        first.iter().chain(last).for_each(|it| line(it.contribution, &it.feature));
        if !others.is_empty() {
            line(
                others.iter().map(|it| it.contribution).sum(),
                &format!("(other features: {})", others.len()),
            );
        }
        if self.probability.or(self.value).is_some() {
            line(self.bias, "(bias)");
        }
        text
    }
}
