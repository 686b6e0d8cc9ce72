//! When a schedule fires, and what `${scheduledTime}` stands for. Times are Unix seconds.

use anyhow::Context;
use croner::{Cron, parser::CronParser, parser::Seconds, parser::Year};
use jiff::{Span, Timestamp, ZonedDateTime, tz::TimeZone};
use mapreduce_crds::{CronMapReduceJobSpec, MapReduceJobSpec};
use mapreduce_job::{PARAM_START, Param, Problem};

const PLACEHOLDER_START: &str = "${scheduledTime";
const PLACEHOLDER_USAGE: &str = "write ${scheduledTime:FORMAT} or ${scheduledTime-1d:FORMAT}";
const TEMPLATE_PATH: &str = "jobTemplate.spec";

pub(super) struct Schedule {
    cron: Cron,
    zone: TimeZone,
}

/// Finds the first mistake in a schedule or its template, and returns the spec of some run.
pub fn check_schedule(spec: &CronMapReduceJobSpec) -> Result<MapReduceJobSpec, Problem> {
    Schedule::new(spec)?.instantiate(&spec.job_template.spec, 0)
}

/// The spec of the run at a time that a user has typed.
/// A time with no offset is in the schedule's zone.
pub fn spec_at(spec: &CronMapReduceJobSpec, time: &str) -> Result<MapReduceJobSpec, Problem> {
    let schedule = Schedule::new(spec)?;
    let time = schedule.parse_time(time).map_err(|_| {
        let message = format!(
            "--at needs a time such as 2026-03-01 or 2026-03-01T02:30Z, not {time:?}; \
             a shell can work one out, as in --at \"$(date -d yesterday +%F)\""
        );
        Problem::new("schedule", message)
    })?;
    schedule.fill_in(&spec.job_template.spec, time.as_second())
}

impl Schedule {
    /// The schedule, if its template also gives a valid job.
    pub fn checked(spec: &CronMapReduceJobSpec) -> Result<Self, Problem> {
        let schedule = Self::new(spec)?;
        schedule.instantiate(&spec.job_template.spec, 0)?;
        Ok(schedule)
    }

    fn new(spec: &CronMapReduceJobSpec) -> Result<Self, Problem> {
        let cron = parse_pattern(&spec.schedule)?;
        let zone = match &spec.time_zone {
            Some(name) => TimeZone::get(name).map_err(|error| Problem::new("timeZone", error))?,
            None => TimeZone::UTC,
        };
        Ok(Self { cron, zone })
    }

    fn zoned(&self, time: i64) -> ZonedDateTime {
        let time = Timestamp::from_second(time).expect("the time comes from the clock");
        time.to_zoned_datetime(self.zone.clone())
    }

    /// The last firing that is not after `now`.
    pub fn latest(&self, now: i64) -> Option<i64> {
        let firing = self
            .cron
            .find_previous_occurrence(&self.zoned(now), true)
            .ok()?;
        Some(firing.timestamp().as_second())
    }

    /// The first firing after `now`.
    pub fn next(&self, now: i64) -> Option<i64> {
        let firing = self
            .cron
            .find_next_occurrence(&self.zoned(now), false)
            .ok()?;
        Some(firing.timestamp().as_second())
    }

    fn parse_time(&self, text: &str) -> Result<Timestamp, jiff::Error> {
        if let Ok(exact) = text.parse() {
            return Ok(exact);
        }
        self.zone.to_timestamp(text.parse()?)
    }

    /// The template's spec for the run at `time`, if that is valid in a cluster.
    pub fn instantiate(
        &self,
        template: &MapReduceJobSpec,
        time: i64,
    ) -> Result<MapReduceJobSpec, Problem> {
        let spec = self.fill_in(template, time)?;
        spec.validate_for_cluster()
            .map_err(|problem| problem.below(TEMPLATE_PATH))?;
        Ok(spec)
    }

    /// Puts the time into the template's URLs and parameters.
    fn fill_in(&self, template: &MapReduceJobSpec, time: i64) -> Result<MapReduceJobSpec, Problem> {
        let fill_in = |text: &mut String| {
            let blame = |error| Problem::new(TEMPLATE_PATH, format!("{text}: {error:#}"));
            *text = self.expand(text, time).map_err(blame)?;
            Ok(())
        };
        let mut spec = template.clone();
        spec.job.urls_mut().try_for_each(fill_in)?;
        for value in spec
            .job
            .params
            .iter_mut()
            .flat_map(|params| params.0.values_mut())
        {
            if let Param::Text(text) = value
                && text.contains(PLACEHOLDER_START)
            {
                fill_in(text)?;
            }
        }
        Ok(spec)
    }

    /// Replaces each placeholder for the time. Those for parameters are left for the job.
    fn expand(&self, url: &str, time: i64) -> anyhow::Result<String> {
        let mut expanded = String::new();
        let mut rest = url;
        while let Some(start) = rest.find("${") {
            let (before, placeholder) = rest.split_at(start);
            if let Some(after) = placeholder.strip_prefix(PARAM_START) {
                expanded += before;
                expanded += PARAM_START;
                rest = after;
                continue;
            }
            let opened = placeholder
                .strip_prefix(PLACEHOLDER_START)
                .context(PLACEHOLDER_USAGE)?;
            let (inside, after) = opened.split_once('}').context(PLACEHOLDER_USAGE)?;
            let (offset, format) = offset_and_format(inside)?;
            let shifted = self.zoned(time).checked_add(offset)?;
            expanded += before;
            expanded += &jiff::fmt::strtime::format(format, &shifted)?;
            rest = after;
        }
        Ok(expanded + rest)
    }
}

/// Reads a pattern as a CronJob does.
fn parse_pattern(pattern: &str) -> Result<Cron, Problem> {
    if pattern.trim_start().starts_with("@every") {
        let message = "@every names no fixed times; write five fields, such as */15 * * * *";
        return Err(Problem::new("schedule", message));
    }
    let parser = CronParser::builder()
        .seconds(Seconds::Disallowed)
        .year(Year::Disallowed)
        // Such as 0/15, for 0-59/15.
        .sloppy_ranges(true)
        .build();
    let pattern = pattern.replace('?', "*");
    let fields: Vec<_> = pattern.split_whitespace().map(plain_wildcard).collect();
    parser
        .parse(&fields.join(" "))
        .map_err(|error| Problem::new("schedule", error))
}

/// A day must match both day fields if one is a wildcard, and else either. CronJob knows more ways
/// to write a wildcard than our parser does.
fn plain_wildcard(field: &str) -> &str {
    let is_wildcard = field.split(',').any(|range| matches!(range, "*" | "*/1"));
    if is_wildcard { "*" } else { field }
}

/// Reads what follows a placeholder's name: `:%d`, `-1d:%d` or `:%d:-1d`.
fn offset_and_format(text: &str) -> anyhow::Result<(Span, &str)> {
    let (offset, format) = text.split_once(':').context(PLACEHOLDER_USAGE)?;
    if offset.is_empty()
        && let Some((format, last)) = format.rsplit_once([':', ' '])
        && last.starts_with(['+', '-'])
        && let Ok(offset) = last.parse()
    {
        return Ok((offset, format));
    }
    match offset.trim() {
        "" => Ok((Span::new(), format)),
        offset => Ok((offset.parse()?, format)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schedule(pattern: &str, zone: &str) -> Result<Schedule, Problem> {
        Schedule::new(&CronMapReduceJobSpec {
            schedule: pattern.into(),
            time_zone: Some(zone.into()),
            ..Default::default()
        })
    }

    fn at(time: &str) -> i64 {
        time.parse::<Timestamp>().unwrap().as_second()
    }

    #[test]
    fn a_pattern_fires_when_a_cron_jobs_would() {
        let thursday = at("2026-01-01T00:01Z");
        for (pattern, next) in [
            ("0/15 * * * *", "2026-01-01T00:15Z"),
            ("5/20 3/6 * * *", "2026-01-01T03:05Z"),
            ("? ? ? ? ?", "2026-01-01T00:02Z"),
            ("0 0 1 feb/3 *", "2026-02-01T00:00Z"),
            ("0 0 * * 1/3", "2026-01-05T00:00Z"),
            ("0 0 */1 * MON", "2026-01-05T00:00Z"),
            ("0 0 2,* * MON", "2026-01-05T00:00Z"),
            ("0 0 */2 * MON", "2026-01-03T00:00Z"),
            ("*/90 * * * *", "2026-01-01T01:00Z"),
            ("@midnight", "2026-01-02T00:00Z"),
        ] {
            let schedule = schedule(pattern, "UTC").unwrap();
            assert_eq!(schedule.next(thursday), Some(at(next)), "{pattern}");
        }
        let refusal = schedule("@every 1h", "UTC").err().unwrap();
        assert!(refusal.message.contains("five fields"));
    }

    #[test]
    fn times_and_urls_follow_the_time_zone() {
        let schedule = schedule("30 0 * * *", "Europe/Berlin").unwrap();
        // The clocks went forward on the 29th, so that day had 23 hours.
        let fired = schedule.latest(at("2026-03-30T12:00Z")).unwrap();
        assert_eq!(fired, at("2026-03-29T22:30Z"));
        assert_eq!(schedule.next(fired), Some(at("2026-03-30T22:30Z")));
        let url =
            "a/${scheduledTime:%Y/%m/%d}/${scheduledTime-1d:%d-%H}/${scheduledTime:%H:%M:+2h}";
        assert_eq!(
            schedule.expand(url, fired).unwrap(),
            "a/2026/03/30/29-00/02:30"
        );
        assert!(schedule.expand("${scheduledtime:%Y}", fired).is_err());
    }
}
