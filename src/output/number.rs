//! Scores as text.

/// A score as it is written.
#[inline]
pub fn rounded(score: f64) -> f64 {
    (score * 1e6).round() / 1e6
}

/// Appends a score that is not negative, with six decimals.
#[inline]
pub fn push_score(out: &mut Vec<u8>, score: f64) {
    const MILLION: u64 = 1_000_000;
    let fraction = (score.fract() * MILLION as f64 + 0.5) as u64;
    let whole = score as u64 + fraction / MILLION;
    if whole < 10 {
        out.push(b'0' + whole as u8);
    } else {
        out.extend_from_slice(whole.to_string().as_bytes());
    }
    let digit = |place: u32| b'0' + (fraction as u32 / place % 10) as u8;
    out.extend_from_slice(&[
        b'.',
        digit(100_000),
        digit(10_000),
        digit(1000),
        digit(100),
        digit(10),
        digit(1),
    ]);
}

#[cfg(test)]
mod tests {
    #[test]
    fn agrees_with_the_standard_formatter() {
        for score in
            [0.0, 1.0, 4.0 / 3.0, 8.0 / 3.0, 0.999_999_9, 9.999_999_9, 3e-7, 6e-7, 123_456_789.25]
        {
            let mut out = Vec::new();
            super::push_score(&mut out, score);
            assert_eq!(String::from_utf8(out).unwrap(), format!("{score:.6}"));
        }
    }
}
