//! Dates and times as ISO 8601 text. Every number has one, however far it lies from today.

use arrow_schema::TimeUnit;
use std::io::Write;

const SECONDS_IN_DAY: i64 = 86_400;
const NANOSECONDS_IN_SECOND: i64 = 1_000_000_000;
/// The calendar repeats after 400 years, which have this many days.
const DAYS_IN_ERA: i64 = 146_097;
/// From 1 March of the year 0 to 1 January 1970.
const DAYS_BEFORE_EPOCH: i64 = 719_468;

/// Writes the day that lies `days` after 1 January 1970.
pub fn write_date(days: i64, out: &mut Vec<u8>) {
    let (year, month, day) = civil_from_days(days);
    if (0..=9999).contains(&year) {
        out.extend_from_slice(&two_digits(year / 100));
        out.extend_from_slice(&two_digits(year % 100));
    } else {
        write!(out, "{year:+05}").expect("a Vec takes all bytes");
    }
    write_field(b'-', month, out);
    write_field(b'-', day, out);
}

/// Writes a time, with as many groups of three digits after the point as it needs.
pub fn write_timestamp(ticks: i64, unit: TimeUnit, out: &mut Vec<u8>) {
    let ticks_in_second = match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => NANOSECONDS_IN_SECOND,
    };
    let seconds = ticks.div_euclid(ticks_in_second);
    write_date(seconds.div_euclid(SECONDS_IN_DAY), out);
    let of_day = seconds.rem_euclid(SECONDS_IN_DAY);
    write_field(b'T', of_day / 3600, out);
    write_field(b':', of_day / 60 % 60, out);
    write_field(b':', of_day % 60, out);

    let mut rest = ticks.rem_euclid(ticks_in_second) * (NANOSECONDS_IN_SECOND / ticks_in_second);
    if rest != 0 {
        out.push(b'.');
    }
    while rest != 0 {
        let group = rest / 1_000_000;
        out.push(b'0' + (group / 100) as u8);
        out.extend_from_slice(&two_digits(group % 100));
        rest = rest % 1_000_000 * 1000;
    }
}

fn write_field(separator: u8, number: i64, out: &mut Vec<u8>) {
    let [tens, ones] = two_digits(number);
    out.extend_from_slice(&[separator, tens, ones]);
}

fn two_digits(number: i64) -> [u8; 2] {
    [b'0' + number as u8 / 10, b'0' + number as u8 % 10]
}

/// The year, month and day, by Howard Hinnant's algorithm of this name.
/// It lets years begin in March, so that a leap day comes last.
fn civil_from_days(days: i64) -> (i64, i64, i64) {
    let days = days + DAYS_BEFORE_EPOCH;
    let day_of_era = days.rem_euclid(DAYS_IN_ERA);
    let leap_days = day_of_era / 1460 - day_of_era / 36_524 + day_of_era / 146_096;
    let year_of_era = (day_of_era - leap_days) / 365;
    let day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
    let months_since_march = (5 * day_of_year + 2) / 153;
    let day = day_of_year - (153 * months_since_march + 2) / 5 + 1;
    let month = (months_since_march + 2) % 12 + 1;
    let year = days.div_euclid(DAYS_IN_ERA) * 400 + year_of_era + i64::from(month <= 2);
    (year, month, day)
}
