//! Reads one value of each type from text. Spaces around it do not matter.

use arrow_array::types::Date32Type;
use arrow_cast::parse::{Parser, string_to_datetime};
use chrono::{DateTime, NaiveDate, Utc};
use mapreduce_number::Digits;

use crate::number::Number;

const DATE_LENGTH: usize = "2026-03-01".len();
const SECONDS_PER_DAY: i64 = 86_400;

/// A whole number, also as `1.0` or `1e3`.
#[inline]
pub fn integer(text: &[u8]) -> Option<i64> {
    let plain = Number::scan_whole(text).and_then(Number::to_integer);
    plain.or_else(|| any_integer(text))
}

#[inline(never)]
fn any_integer(text: &[u8]) -> Option<i64> {
    let units = Digits::parse(text).ok()?.units(0);
    units.exact()?.try_into().ok()
}

/// The nearest float. A finite number that is too large for one has none.
#[inline]
pub fn float(text: &[u8]) -> Option<f64> {
    let value = match Number::scan_whole(text).and_then(Number::to_float) {
        Some(value) => value,
        None => trimmed(text)?.parse().ok()?,
    };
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
    plain_date(text).or_else(|| any_date(text))
}

/// A date such as `2026-03-01`. The general parser is much slower at it.
#[inline(always)]
fn plain_date(text: &[u8]) -> Option<i32> {
    let [y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = *text else {
        return None;
    };
    let digits = [y1, y2, y3, y4, m1, m2, d1, d2];
    if !digits.iter().all(u8::is_ascii_digit) {
        return None;
    }
    let append = |number: u32, digit: &u8| number * 10 + u32::from(digit - b'0');
    let year = digits[..4].iter().fold(0, append);
    let month = digits[4..6].iter().fold(0, append);
    let day = digits[6..].iter().fold(0, append);
    Some(NaiveDate::from_ymd_opt(year as i32, month, day)?.to_epoch_days())
}

#[inline(never)]
fn any_date(text: &[u8]) -> Option<i32> {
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
        // BigQuery's exports end each time in this way.
        let text = text.strip_suffix(" UTC").unwrap_or(text);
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
