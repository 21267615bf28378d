//! Numeric targets. A target is read as a label is, and its text is then taken for a number.

use super::Batch;
use crate::Fault;
use crate::error::excerpt;

/// No target is further from zero than this.
const LARGEST: f64 = 1e15;

/// A number as people write it, with a decimal point or a decimal comma.
fn parse(text: &str) -> Result<f64, Fault> {
    let refuse = |why: &str| Err(Fault::Malformed(format!("the target {} {why}", excerpt(text))));
    if let Some(size) = text.strip_prefix('\u{2212}').filter(|it| it.starts_with(char::is_numeric))
    {
        return parse(size).map(|size| 0.0 - size);
    }
    let number = match text.split_once(',') {
        Some((whole, fraction))
            if fraction.len() == 3
                && matches!(whole.trim_start_matches(['-', '+']).as_bytes(), [b'1'..=b'9', ..]) =>
        {
            return refuse("could have a decimal comma or a thousands comma (write it with none)");
        }
        Some(_) => text.replacen(',', ".", 1).parse(),
        None => text.parse::<f64>().or_else(|error| match text {
            _ if text.eq_ignore_ascii_case("true") => Ok(1.0),
            _ if text.eq_ignore_ascii_case("false") => Ok(0.0),
            _ => Err(error),
        }),
    };
    match number {
        // Adding zero turns -0 into 0.
        Ok(number) if number.abs() <= LARGEST => Ok(number + 0.0),
        Ok(number) if number.is_finite() => refuse("is further from zero than the limit of 1e15"),
        _ => refuse("is not a number"),
    }
}

impl Batch {
    /// A record's target, if it has any.
    pub fn target(&self, record: usize) -> Result<Option<f64>, Fault> {
        let mut labels = self.labels(record);
        match (labels.next(), labels.next()) {
            (first, None) if self.soft_labels.of(record).len() == 0 => first.map(parse).transpose(),
            _ => Err(Fault::Malformed("the record has several targets, and one is needed".into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn numbers_are_read_as_people_write_them() {
        for (text, number) in
            [("3", 3.0), ("\u{2212}2,5", -2.5), ("0,125", 0.125), ("+1E-2", 0.01), ("TRUE", 1.0)]
        {
            assert_eq!(parse(text), Ok(number), "{text}");
        }
        for text in ["1,200", "1,2,3", "1.200,5", "NaN", "inf", "4/5", "good", "1e16"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
