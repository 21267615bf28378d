//! Scores as text.

/// A score as it is written.
#[inline]
pub fn rounded(score: f64) -> f64 {
    (score * 1e6).round() / 1e6
}

/// Appends a number with six decimals.
#[inline]
pub fn push_score(out: &mut Vec<u8>, score: f64) {
    const MILLION: u64 = 1_000_000;
    if score.abs() >= 1e9 {
        return out.extend_from_slice(format!("{score:.6}").as_bytes());
    }
    let millionths = (score.abs() * MILLION as f64 + 0.5) as u64;
    if score < 0.0 && millionths > 0 {
        out.push(b'-');
    }
    let fraction = millionths % MILLION;
    push_whole(out, (millionths / MILLION) as u32);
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

#[inline]
pub fn push_whole(out: &mut Vec<u8>, mut whole: u32) {
    if whole < 10 {
        return out.push(b'0' + whole as u8);
    }
    // A copy of a fixed size needs no call, so the digits are followed by bytes that are cut off.
    let (mut digits, len) = ([0; 10], whole.ilog10() as usize + 1);
    for digit in digits[..len].iter_mut().rev() {
        (*digit, whole) = (b'0' + (whole % 10) as u8, whole / 10);
    }
    out.extend_from_slice(&digits);
    out.truncate(out.len() - digits.len() + len);
}

#[cfg(test)]
mod tests {
    #[test]
    fn agrees_with_the_standard_formatter() {
        for score in [
            0.0,
            1.0,
            4.0 / 3.0,
            8.0 / 3.0,
            0.999_999_9,
            9.999_999_9,
            3e-7,
            6e-7,
            123_456_789.25,
            -41.5,
            -6e-7,
            3e20,
        ] {
            let mut out = Vec::new();
            super::push_score(&mut out, score);
            assert_eq!(String::from_utf8(out).unwrap(), format!("{score:.6}"));
        }
    }
}
