//! When a schedule fires, and what `${scheduledTime}` stands for. Times are Unix seconds.

use croner::{Cron, parser::CronParser, parser::Seconds, parser::Year};
use jiff::{Span, Timestamp, ZonedDateTime, tz::TimeZone};
use mapreduce_crds::{CronMapReduceJobSpec, MapReduceJobSpec};
use mapreduce_job::Problem;

const OPENING: &str = "${scheduledTime";

pub(super) struct Schedule {
    cron: Cron,
    zone: TimeZone,
}

impl Schedule {
    pub fn new(spec: &CronMapReduceJobSpec) -> Result<Self, Problem> {
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .build();
        let cron = parser
            .parse(&spec.schedule)
            .map_err(|error| Problem::new("schedule", error))?;
        let zone = spec
            .time_zone
            .as_deref()
            .map_or(Ok(TimeZone::UTC), TimeZone::get)
            .map_err(|error| Problem::new("timeZone", error))?;
        Ok(Self { cron, zone })
    }

    fn zoned(&self, time: i64) -> ZonedDateTime {
        Timestamp::from_second(time)
            .unwrap_or_default()
            .to_zoned_datetime(self.zone.clone())
    }

    /// The last firing that is not after `now`.
    pub fn latest(&self, now: i64) -> Option<i64> {
        Some(
            self.cron
                .find_previous_occurrence(&self.zoned(now), true)
                .ok()?
                .timestamp()
                .as_second(),
        )
    }

    /// The first firing after `now`.
    pub fn next(&self, now: i64) -> Option<i64> {
        Some(
            self.cron
                .find_next_occurrence(&self.zoned(now), false)
                .ok()?
                .timestamp()
                .as_second(),
        )
    }

    /// The template's spec for the run at `time`.
    pub fn instantiate(
        &self,
        template: &MapReduceJobSpec,
        time: i64,
    ) -> Result<MapReduceJobSpec, Problem> {
        let mut spec = template.clone();
        for url in spec.job.urls_mut() {
            *url = self
                .expand(url, time)
                .map_err(|error| Problem::new("jobTemplate.spec", format!("{url}: {error:#}")))?;
        }
        spec.validate_for_cluster()
            .map_err(|problem| problem.below("jobTemplate.spec"))
            .map(|()| spec)
    }

    fn expand(&self, mut url: &str, time: i64) -> anyhow::Result<String> {
        let (mut expanded, form) = (String::new(), || {
            anyhow::anyhow!("write ${{scheduledTime:FORMAT}} or ${{scheduledTime-1d:FORMAT}}")
        });
        while let Some(start) = url.find("${") {
            let (inside, rest) = url[start..]
                .strip_prefix(OPENING)
                .and_then(|rest| rest.split_once('}'))
                .ok_or_else(form)?;
            let (offset, format) = inside.split_once(':').ok_or_else(form)?;
            // An offset may also follow the format.
            let is_offset =
                |text: &str| text.starts_with(['+', '-']) && text.parse::<Span>().is_ok();
            let (format, offset) = format
                .rsplit_once([':', ' '])
                .filter(|(_, last)| offset.is_empty() && is_offset(last))
                .unwrap_or((format, offset.trim()));
            let shifted = self.zoned(time).checked_add(if offset.is_empty() {
                Span::new()
            } else {
                offset.parse()?
            })?;
            expanded = expanded + &url[..start] + &jiff::fmt::strtime::format(format, &shifted)?;
            url = rest;
        }
        Ok(expanded + url)
    }
}

/// Finds the first mistake in a schedule or its template.
pub fn check_schedule(spec: &CronMapReduceJobSpec) -> Result<(), Problem> {
    Schedule::new(spec)?
        .instantiate(&spec.job_template.spec, 0)
        .map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_urls_follow_the_time_zone() {
        let spec = CronMapReduceJobSpec {
            schedule: "30 0 * * *".into(),
            time_zone: Some("Europe/Berlin".into()),
            ..Default::default()
        };
        let (schedule, at) = (Schedule::new(&spec).unwrap(), |text: &str| {
            text.parse::<Timestamp>().unwrap().as_second()
        });
        // The clocks went forward on the 29th, so that day had 23 hours.
        let fired = schedule.latest(at("2026-03-30T12:00Z")).unwrap();
        assert_eq!(
            (fired, schedule.next(fired)),
            (at("2026-03-29T22:30Z"), Some(at("2026-03-30T22:30Z")))
        );
        let expanded = schedule.expand(
            "a/${scheduledTime:%Y/%m/%d}/${scheduledTime-1d:%d-%H}/${scheduledTime:%H:%M:+2h}",
            fired,
        );
        assert_eq!(expanded.unwrap(), "a/2026/03/30/29-00/02:30");
        assert!(schedule.expand("${scheduledtime:%Y}", fired).is_err());
    }
}
