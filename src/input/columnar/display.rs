//! Values of every primitive type as text, for labels, weights, ids and rules.

use std::fmt::Write;

use arrow_array::temporal_conversions::{as_datetime, date32_to_datetime};
use arrow_array::types::{ArrowPrimitiveType, Float16Type, TimestampSecondType};
use arrow_schema::TimeUnit;

use crate::Fault;

/// What a column's values are, whatever their width.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Binary,
    Boolean,
    /// A signed integer, and how many of its digits follow the point.
    Decimal(i32),
    Unsigned,
    Float,
    Uuid,
    /// Days since 1970.
    Date,
    Timestamp(TimeUnit),
    Time(TimeUnit),
    Other,
}

impl Kind {
    pub fn is_integer(self) -> bool {
        matches!(self, Self::Unsigned | Self::Decimal(..=0))
    }
}

fn is_negative(bytes: &[u8]) -> bool {
    bytes.last().is_some_and(|&high| high >= 0x80)
}

/// The lowest 16 bytes of a number, after `fill` is put above it.
fn widened(bytes: &[u8], fill: u8) -> [u8; 16] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(fill))
}

pub fn signed(bytes: &[u8]) -> i128 {
    i128::from_le_bytes(widened(bytes, if is_negative(bytes) { 0xFF } else { 0 }))
}

/// The digits of a signed number of any width, without its sign.
fn magnitude(bytes: &[u8]) -> String {
    if bytes.len() <= 16 {
        return signed(bytes).unsigned_abs().to_string();
    }
    // Long multiplication, with the lowest digit first. In two's complement, -x is !x + 1.
    let (mut digits, is_negative) = (vec![0u32], is_negative(bytes));
    let mut multiply_add = |factor: u32, mut carry: u32| {
        for digit in &mut digits {
            carry += *digit * factor;
            (*digit, carry) = (carry % 10, carry / 10);
        }
        while carry > 0 {
            digits.push(carry % 10);
            carry /= 10;
        }
    };
    bytes.iter().rev().for_each(|&it| multiply_add(256, if is_negative { !it } else { it }.into()));
    multiply_add(1, is_negative.into());
    digits.iter().rev().filter_map(|&digit| char::from_digit(digit, 10)).collect()
}

fn decimal(bytes: &[u8], scale: i32) -> Option<String> {
    // The widest decimals in use have 256 bits, and 76 digits.
    (bytes.len() <= 64 && scale.abs() <= 160).then_some(())?;
    let (sign, digits) = (if is_negative(bytes) { "-" } else { "" }, magnitude(bytes));
    let places = scale.unsigned_abs() as usize;
    Some(match scale {
        ..=0 if digits == "0" => digits,
        ..=0 => format!("{sign}{digits}{}", "0".repeat(places)),
        1.. => {
            let digits = format!("{digits:0>width$}", width = places + 1);
            let (whole, fraction) = digits.split_at(digits.len() - places);
            format!("{sign}{whole}.{fraction}")
        }
    })
}

pub fn hexadecimal(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(2 * bytes.len());
    bytes
        .iter()
        .for_each(|byte| write!(text, "{byte:02x}").expect("writing to memory cannot fail"));
    text
}

fn uuid(bytes: &[u8; 16]) -> String {
    [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hexadecimal(&bytes[part])).join("-")
}

fn float(bytes: &[u8]) -> Option<String> {
    type Half = <Float16Type as ArrowPrimitiveType>::Native;
    Some(match bytes.len() {
        2 => Half::from_le_bytes(bytes.try_into().ok()?).to_string(),
        4 => f32::from_le_bytes(bytes.try_into().ok()?).to_string(),
        _ => f64::from_le_bytes(bytes.try_into().ok()?).to_string(),
    })
}

/// A date and a time of day in ISO 8601's order, with no more digits than it needs.
fn moment(bytes: &[u8], unit: TimeUnit) -> Option<(String, String)> {
    let places = 3 * unit as usize;
    let (count, per_second) = (signed(bytes), 10i128.pow(places as u32));
    let whole = as_datetime::<TimestampSecondType>(count.div_euclid(per_second).try_into().ok()?)?;
    let fraction = format!(".{:0places$}", count.rem_euclid(per_second));
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    Some((whole.date().to_string(), format!("{}{fraction}", whole.time())))
}

/// Passes on a value as text. A number's bytes have the lowest first.
pub fn each(kind: Kind, bytes: &[u8], each: &mut dyn FnMut(&str)) -> Result<(), Fault> {
    let text = match kind {
        Kind::Text | Kind::Binary => {
            return simdutf8::basic::from_utf8(bytes).map(each).map_err(|_| Fault::NotUtf8);
        }
        Kind::Boolean => Some((signed(bytes) != 0).to_string()),
        Kind::Decimal(0) if bytes.len() <= 8 => Some((signed(bytes) as i64).to_string()),
        Kind::Decimal(scale) => decimal(bytes, scale),
        Kind::Unsigned => Some(u128::from_le_bytes(widened(bytes, 0)).to_string()),
        Kind::Float => float(bytes),
        Kind::Uuid => bytes.try_into().ok().map(uuid),
        Kind::Date => date32_to_datetime(signed(bytes) as i32).map(|it| it.date().to_string()),
        Kind::Timestamp(unit) => moment(bytes, unit).map(|(date, time)| format!("{date}T{time}")),
        Kind::Time(unit) => moment(bytes, unit).map(|(_, time)| time),
        Kind::Other => None,
    };
    let text = text.ok_or_else(|| Fault::Malformed("a value cannot be read as text".into()))?;
    // Data frames write a missing number as NaN.
    if text != "NaN" {
        each(&text);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(kind: Kind, bytes: &[u8]) -> String {
        let mut text = String::new();
        each(kind, bytes, &mut |value| text += value).unwrap();
        text
    }

    #[test]
    fn decimals_of_any_width() {
        for number in [0, 1, -1, 255, -256, 12_345, i128::MAX, i128::MIN] {
            let wide = [number.to_le_bytes(), (number >> 127).to_le_bytes()].concat();
            assert_eq!(shown(Kind::Decimal(0), &wide), number.to_string());
        }
        assert_eq!(shown(Kind::Decimal(3), &(-50i32).to_le_bytes()), "-0.050");
        assert_eq!(shown(Kind::Decimal(-2), &[7]), "700");
        assert_eq!(shown(Kind::Unsigned, &[0xFF; 8]), u64::MAX.to_string());
    }

    #[test]
    fn dates_and_times() {
        let before_1970 = (-1500i64).to_le_bytes();
        let millisecond = Kind::Timestamp(TimeUnit::Millisecond);
        assert_eq!(shown(millisecond, &before_1970), "1969-12-31T23:59:58.5");
        assert_eq!(shown(Kind::Timestamp(TimeUnit::Second), &[10]), "1970-01-01T00:00:10");
        assert_eq!(shown(Kind::Date, &2_932_896i32.to_le_bytes()), "9999-12-31");
    }
}
