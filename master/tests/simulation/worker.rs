//! A model of a worker: slots, fetching, and what it holds.

use mapreduce_protocol::{
    self as protocol, FetchFailed, Holdings, MapOutput, Outcome, Running, Success, Tally, Task,
    TaskError, digest_share,
};
use std::collections::BTreeMap;
use std::time::Duration;

use crate::world::{BATCH, Event, ToMaster, World};

pub struct Attempt {
    task: Task,
    /// For a reduce, the checksum of each map output that it has.
    fetched: BTreeMap<u32, u64>,
    shuffled: bool,
    /// When it got its slot, and when it will be done.
    span: Option<(Duration, Duration)>,
}

#[derive(Default)]
pub struct Worker {
    pub session: Option<u64>,
    pub down: bool,
    /// Cut off from everyone, or from its peers only, until these times.
    pub cut_until: Duration,
    pub isolated_until: Duration,
    pub running: BTreeMap<u64, Attempt>,
    pub finished: BTreeMap<u64, Outcome>,
}

impl Worker {
    pub fn reports(&self, now: Duration) -> Vec<Running> {
        let report = |attempt: &Attempt| Running {
            attempt: attempt.task.attempt,
            id: attempt.task.id,
            progress: attempt.span.map_or(0.0, |(start, end)| {
                (now - start).div_duration_f32(end - start).min(1.0)
            }),
            shuffled: attempt.shuffled,
            ..Running::default()
        };
        self.running.values().map(report).collect()
    }

    pub fn holdings(&self, now: Duration) -> Holdings {
        Holdings {
            batch: BATCH,
            running: self.reports(now),
            finished: self.finished.values().cloned().collect(),
        }
    }
}

impl World<'_> {
    pub fn start(&mut self, worker: usize, task: Task) {
        let (id, reduce) = (task.attempt, task.id.unwrap().reduce);
        self.report.runs += 1;
        self.workers[worker].running.insert(
            id,
            Attempt {
                task,
                fetched: BTreeMap::new(),
                shuffled: false,
                span: None,
            },
        );
        if reduce {
            self.fetch(worker, id)
        } else {
            self.fill_slots(worker)
        }
    }

    /// Ends an attempt with no result, or forgets a result.
    pub fn drop_attempt(&mut self, worker: usize, id: u64) -> Option<Task> {
        self.workers[worker].finished.remove(&id);
        let attempt = self.workers[worker].running.remove(&id)?;
        self.report.work += attempt.span.map_or(0.0, |(start, _)| {
            (self.now - start).as_secs_f64() / self.slowness(worker)
        });
        self.fill_slots(worker);
        Some(attempt.task)
    }

    fn slowness(&self, worker: usize) -> f64 {
        if self
            .setup
            .slow_every
            .is_some_and(|every| worker % every == every / 2)
        {
            10.0
        } else {
            1.0
        }
    }

    fn fill_slots(&mut self, worker: usize) {
        let (slowness, running) = (self.slowness(worker), &mut self.workers[worker].running);
        let free = self.setup.slots as usize
            - running
                .values()
                .filter(|attempt| attempt.span.is_some())
                .count();
        let mut ends = Vec::new();
        for attempt in running
            .values_mut()
            .filter(|attempt| {
                attempt.span.is_none() && (attempt.shuffled || !attempt.task.id.unwrap().reduce)
            })
            .take(free)
        {
            // A task takes the same time on each attempt, so that runs of one seed can be compared.
            let id = attempt.task.id.unwrap();
            let spread = fastrand::Rng::with_seed(digest_share(
                id.index,
                self.setup.seed * 2 + u64::from(id.reduce),
            ))
            .f64();
            let time = Duration::from_secs_f64(
                self.setup.seconds[usize::from(id.reduce)] * (0.8 + 0.4 * spread) * slowness,
            );
            attempt.span = Some((self.now, self.now + time));
            ends.push((time, Event::Finish(worker, attempt.task.attempt)));
        }
        ends.into_iter()
            .for_each(|(time, event)| self.after(time, event));
    }

    /// Makes one running attempt take as long as the task timeout allows.
    pub fn hang(&mut self, worker: usize) {
        if let Some((start, end)) = self.workers[worker]
            .running
            .values_mut()
            .find_map(|attempt| attempt.span.as_mut())
        {
            *end = *start + Duration::from_secs(600);
        }
    }

    pub fn finish(&mut self, worker: usize, id: u64) {
        let Some((attempt, (_, end))) = self.workers[worker]
            .running
            .get(&id)
            .and_then(|attempt| Some((attempt, attempt.span?)))
        else {
            return;
        };
        if end > self.now {
            return self.after(end - self.now, Event::Finish(worker, id));
        }
        let (task_id, fetched) = (attempt.task.id.unwrap(), attempt.fetched.clone());
        let digest = match (task_id.reduce, self.setup.follows_fetches) {
            (false, _) => {
                if self.setup.random_maps {
                    self.rng.u64(..)
                } else {
                    7
                }
            }
            (true, true) => fetched.iter().fold(0, |digest, (map, checksum)| {
                digest ^ digest_share(*map, *checksum)
            }),
            (true, false) => self.usual_digest,
        };
        // A map's own counter shows in the end whether the tally belongs to the outputs that were read.
        let counters = if task_id.reduce {
            vec![("reduces", 1)]
        } else {
            vec![("maps", 1), ("checksums", digest as u16 as i64)]
        };
        let tally = Tally {
            counters: counters
                .into_iter()
                .map(|(name, count)| (name.into(), count))
                .collect(),
            ..Tally::default()
        };
        let part = (task_id.reduce || self.setup.reduces == 0).then(|| protocol::Staged {
            attempt: id,
            ..Default::default()
        });
        let outcome = Outcome::new(
            BATCH,
            &self.drop_attempt(worker, id).unwrap(),
            Ok(Success {
                digest,
                part,
                tally: Some(tally),
                ..Success::default()
            }),
        );
        if task_id.reduce {
            self.read_by.insert(id, fetched);
        }
        // At the paper's scale no master dies, so nothing is ever offered.
        if self.setup.follows_fetches {
            self.workers[worker].finished.insert(id, outcome.clone());
        }
        self.tell(worker, ToMaster::Outcome(Box::new(outcome)));
    }

    pub fn fail_attempt(&mut self, worker: usize, fault: protocol::Fault) {
        let Some(id) = self.workers[worker]
            .running
            .iter()
            .find(|(_, attempt)| attempt.span.is_some())
            .map(|(id, _)| *id)
        else {
            return;
        };
        let outcome = Outcome::new(
            BATCH,
            &self.drop_attempt(worker, id).unwrap(),
            Err(TaskError::new(fault, "planned")),
        );
        self.tell(worker, ToMaster::Outcome(Box::new(outcome)));
    }

    pub fn fetch(&mut self, worker: usize, id: u64) {
        let Some(mut fetched) = self.workers[worker]
            .running
            .get_mut(&id)
            .map(|attempt| std::mem::take(&mut attempt.fetched))
        else {
            return;
        };
        let mut failed = None;
        // Only a worker in contact learns where outputs are.
        let informed =
            self.workers[worker].session.is_some() && self.workers[worker].cut_until <= self.now;
        for output in self
            .log
            .values()
            .take_while(|_| self.setup.follows_fetches && informed)
        {
            let holder: usize = output.address.parse().unwrap();
            let is_open = |worker: &Worker| {
                !worker.down && worker.cut_until.max(worker.isolated_until) <= self.now
            };
            let reachable = holder == worker
                || (is_open(&self.workers[holder]) && is_open(&self.workers[worker]));
            if fetched.get(&output.map) == Some(&output.checksum) {
                continue;
            } else if reachable && self.workers[holder].finished.contains_key(&output.attempt) {
                fetched.insert(output.map, output.checksum);
            } else {
                fetched.remove(&output.map);
                failed = Some(FetchFailed {
                    output: Some(MapOutput::clone(output)),
                    missing: reachable,
                });
            }
        }
        // At the paper's scale, fetching takes no time once all outputs exist.
        let have = if self.setup.follows_fetches {
            fetched.len()
        } else {
            self.log.len()
        };
        let attempt = self.workers[worker].running.get_mut(&id).unwrap();
        (attempt.fetched, attempt.shuffled) = (fetched, have == self.setup.maps as usize);
        if attempt.shuffled {
            return self.fill_slots(worker);
        }
        failed
            .into_iter()
            .for_each(|failed| self.tell(worker, ToMaster::FetchFailed(failed)));
        self.after(Duration::from_millis(300), Event::Fetch(worker, id));
    }
}
