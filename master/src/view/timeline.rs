//! The attempts that the page draws. However many a job has, only a bounded number are kept.

use mapreduce_protocol::AttemptId;
use serde::Serialize;
use std::borrow::Borrow;
use std::collections::{BTreeMap, VecDeque};

use super::attempt::ShownAttempt;
use crate::scheduler::Ending;

const MOST_SAMPLED: usize = 4000;
/// Of the attempts that went wrong this many are kept, and as many backups and ones with stderr.
const MOST_NOTABLE: usize = 1000;
const MOST_SLOWEST: usize = 10;

#[derive(Default)]
pub struct Timeline {
    count: usize,
    running: BTreeMap<AttemptId, ShownAttempt>,
    /// The ordinary attempts whose numbers are multiples of two to the power of `thinnings`.
    sampled: Vec<ShownAttempt>,
    thinnings: u32,
    /// The latest of each.
    gone_wrong: VecDeque<ShownAttempt>,
    notable: VecDeque<ShownAttempt>,
    /// Copies of those that worked longest, whichever list they are in, or have dropped out of.
    slowest: Vec<ShownAttempt>,
}

/// A row in the list of the slowest attempts.
#[derive(Serialize)]
pub struct SlowAttempt<'a> {
    attempt: &'a ShownAttempt,
    seconds: f32,
    input: &'a str,
    bytes: u64,
}

impl Timeline {
    pub fn start(&mut self, id: AttemptId, mut attempt: ShownAttempt) {
        attempt.number = self.count;
        self.count += 1;
        self.running.insert(id, attempt);
    }

    pub fn running(&mut self, id: AttemptId) -> Option<&mut ShownAttempt> {
        self.running.get_mut(&id)
    }

    pub fn end(&mut self, now: f32, id: AttemptId, ending: Ending) {
        let Some(mut attempt) = self.running.remove(&id) else {
            return;
        };
        attempt.end = Some(now);
        attempt.ending = Some(ending);
        self.slowest.push(attempt.clone());
        keep_slowest(&mut self.slowest, now);
        if attempt.went_wrong() {
            keep_latest(&mut self.gone_wrong, attempt);
        } else if attempt.backup || !attempt.stderr.is_empty() {
            keep_latest(&mut self.notable, attempt);
        } else {
            self.sample(attempt);
        }
    }

    /// Ends the attempts that still run when the job ends.
    pub fn cancel_all(&mut self, now: f32) {
        while let Some((id, _)) = self.running.first_key_value() {
            self.end(now, *id, Ending::Cancelled);
        }
    }

    fn sample(&mut self, attempt: ShownAttempt) {
        if attempt.number.trailing_zeros() >= self.thinnings {
            self.sampled.push(attempt);
        }
        if self.sampled.len() > MOST_SAMPLED {
            self.thinnings += 1;
            self.sampled
                .retain(|attempt| attempt.number.trailing_zeros() >= self.thinnings);
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// All attempts that are kept, in the order in which they started.
    pub fn attempts(&self) -> Vec<&ShownAttempt> {
        let mut all: Vec<_> = self.running.values().collect();
        all.extend(&self.sampled);
        all.extend(&self.gone_wrong);
        all.extend(&self.notable);
        all.extend(&self.slowest);
        all.sort_by_key(|attempt| attempt.number);
        all.dedup_by_key(|attempt| attempt.number);
        all
    }

    /// The attempts that have worked longest, running ones included.
    pub fn slowest(&self, now: f32) -> Vec<SlowAttempt<'_>> {
        let mut all: Vec<_> = self.slowest.iter().chain(self.running.values()).collect();
        keep_slowest(&mut all, now);
        let rows = all.into_iter().map(|attempt| SlowAttempt {
            attempt,
            seconds: attempt.working_seconds(now),
            input: &attempt.input,
            bytes: attempt.input_bytes,
        });
        rows.collect()
    }
}

fn keep_slowest(attempts: &mut Vec<impl Borrow<ShownAttempt>>, now: f32) {
    attempts.retain(|attempt| attempt.borrow().work_start.is_some());
    attempts.sort_by(|first, second| {
        let seconds = second.borrow().working_seconds(now);
        seconds.total_cmp(&first.borrow().working_seconds(now))
    });
    attempts.truncate(MOST_SLOWEST);
}

fn keep_latest(attempts: &mut VecDeque<ShownAttempt>, attempt: ShownAttempt) {
    if attempts.len() == MOST_NOTABLE {
        attempts.pop_front();
    }
    attempts.push_back(attempt);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_job_keeps_few_attempts_but_its_failure_and_its_slowest() {
        const FAILS: u64 = 7_777;
        const IS_SLOW: u64 = 12_345;
        let mut timeline = Timeline::default();
        for id in 0..30_000 {
            let attempt = ShownAttempt {
                work_start: Some(0.0),
                ..ShownAttempt::default()
            };
            timeline.start(id, attempt);
            match id {
                FAILS => timeline.end(1.0, id, Ending::Failed),
                IS_SLOW => timeline.end(9.0, id, Ending::Won),
                _ => timeline.end(1.0, id, Ending::Won),
            }
        }
        let kept = timeline.attempts();
        let numbers: Vec<_> = kept.iter().map(|attempt| attempt.number as u64).collect();
        assert!(numbers.len() <= MOST_SAMPLED + MOST_SLOWEST + 1);
        assert!(numbers.contains(&FAILS) && numbers.contains(&IS_SLOW));
        assert_eq!(timeline.slowest(9.0)[0].attempt.number as u64, IS_SLOW);
    }
}
