//! Reads one value of each type from text. Spaces around it do not matter.

use arrow_array::types::Date32Type;
use arrow_cast::parse::{Parser, string_to_datetime};
use chrono::{DateTime, Utc};
use mapreduce_number::Digits;

const DATE_LENGTH: usize = "2026-03-01".len();
const SECONDS_PER_DAY: i64 = 86_400;

/// A whole number, also as `1.0` or `1e3`.
#[inline]
pub fn integer(text: &[u8]) -> Option<i64> {
    let units = Digits::parse(text).ok()?.units(0);
    units.exact()?.try_into().ok()
}

/// The nearest float. A finite number that is too large for one has none.
#[inline]
pub fn float(text: &[u8]) -> Option<f64> {
    let value: f64 = trimmed(text)?.parse().ok()?;
    if value.is_infinite() && text.iter().any(u8::is_ascii_digit) {
        return None;
    }
    Some(value)
}

/// A number's digits, if it has at most `scale` after the point and they are less than `limit`.
#[inline]
pub fn decimal(text: &[u8], scale: u8, limit: u128) -> Option<i128> {
    let units = Digits::parse(text).ok()?.units(scale.into()).exact()?;
    if units.unsigned_abs() < limit {
        Some(units)
    } else {
        None
    }
}

/// `true`, `t`, `yes`, `y` or `1` and their opposites, in any case.
pub fn boolean(text: &[u8]) -> Option<bool> {
    let text = text.trim_ascii();
    let is = |word: &&str| text.eq_ignore_ascii_case(word.as_bytes());
    if ["true", "t", "yes", "y", "1"].iter().any(is) {
        Some(true)
    } else if ["false", "f", "no", "n", "0"].iter().any(is) {
        Some(false)
    } else {
        None
    }
}

/// Days since 1970. A time of day must be midnight.
#[inline]
pub fn date(text: &[u8]) -> Option<i32> {
    if text.trim_ascii().len() <= DATE_LENGTH {
        return Date32Type::parse(trimmed(text)?);
    }
    let time = instant(text)?;
    if time.timestamp() % SECONDS_PER_DAY != 0 || time.timestamp_subsec_nanos() != 0 {
        return None;
    }
    (time.timestamp() / SECONDS_PER_DAY).try_into().ok()
}

/// A date with any time of day. It is in UTC unless it has an offset.
#[inline]
pub fn instant(text: &[u8]) -> Option<DateTime<Utc>> {
    let text = trimmed(text)?;
    if text.len() > DATE_LENGTH {
        return string_to_datetime(&Utc, text).ok();
    }
    DateTime::from_timestamp(i64::from(Date32Type::parse(text)?) * SECONDS_PER_DAY, 0)
}

/// Microseconds since 1970. Finer digits are dropped.
#[inline]
pub fn timestamp(text: &[u8]) -> Option<i64> {
    Some(instant(text)?.timestamp_micros())
}

#[inline]
fn trimmed(text: &[u8]) -> Option<&str> {
    str::from_utf8(text.trim_ascii()).ok()
}
