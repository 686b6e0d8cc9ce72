//! Second attempts for stragglers.

use mapreduce_protocol::Work;
use std::time::Duration;

use super::{Active, Attempt, Scheduler, Time};

/// No attempt is judged sooner.
const LEAST_TIME: Duration = Duration::from_secs(4);
/// A backup starts if the attempt has this many times a fresh one's time still to go.
const GAIN: f64 = 1.5;

impl Active {
    /// A reduce's time counts from when its input was all there to fetch.
    fn age(&self, attempt: &Attempt, now: Time) -> Duration {
        now - if attempt.task.reduce && !attempt.shuffled {
            attempt.started.max(self.maps_done_at)
        } else {
            attempt.started
        }
    }

    pub(super) fn note_pace(&mut self, attempt: &Attempt, bytes: u64, now: Time) {
        let seconds = self.age(attempt, now).as_secs_f64();
        let pace = &mut self.pace[usize::from(attempt.task.reduce)];
        (pace.count, pace.seconds, pace.bytes) = (
            pace.count + 1,
            pace.seconds + seconds,
            pace.bytes + bytes as f64,
        );
    }

    /// The seconds that a backup would save, if it is worth one. A task with more input is slower by right.
    fn gain(&self, attempt: &Attempt, now: Time) -> Option<f64> {
        let (pace, age) = (
            &self.pace[usize::from(attempt.task.reduce)],
            self.age(attempt, now),
        );
        let waits_for_maps = attempt.task.reduce
            && !attempt.shuffled
            && self.completed[0] as usize != self.tasks[0].len();
        let has_backup = self.tasks[usize::from(attempt.task.reduce)][attempt.task.index as usize]
            .attempts
            .len()
            > 1;
        if pace.count == 0 || age < LEAST_TIME || waits_for_maps || has_backup {
            return None;
        }
        let (count, age, progress) = (
            f64::from(pace.count),
            age.as_secs_f64(),
            f64::from(attempt.progress),
        );
        let fresh =
            pace.seconds / count * (attempt.bytes as f64 * count / pace.bytes.max(1.0)).max(1.0);
        // By its rate; or, if it shows no rate or has read all and hangs, by how overdue it is.
        let by_rate = if progress > 0.0 && age > fresh / 4.0 {
            age * (1.0 - progress) / progress
        } else {
            0.0
        };
        let left = by_rate.max(age - fresh);
        (left > GAIN * fresh).then_some(left - fresh)
    }
}

impl Scheduler {
    pub(super) fn start_backups(&mut self) {
        let wanted = |active: &&Active| {
            self.policy.backup_tasks
                && active.work.batch.work() == Work::Compute
                && active.work.only.is_none()
        };
        let Some(active) = self.active.as_ref().filter(wanted) else {
            return;
        };
        // A task that has failed may be slow because its bad record is being searched for.
        let is_candidate = |attempt: &&Attempt| {
            let trouble = &active.tasks[usize::from(attempt.task.reduce)]
                [attempt.task.index as usize]
                .trouble;
            active.queue.len(attempt.task.reduce) == 0
                && trouble.as_ref().is_none_or(|trouble| trouble.failures == 0)
        };
        let stragglers = active
            .attempts
            .values()
            .filter(is_candidate)
            .filter_map(|attempt| {
                Some((
                    active.gain(attempt, self.now)?,
                    attempt.task,
                    attempt.worker,
                ))
            });
        let mut stragglers: Vec<_> = stragglers.collect();
        stragglers.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, task, slow) in stragglers {
            let Some(active) = &self.active else { return };
            let (node, phase) = (&self.workers[&slow].hello.node, usize::from(task.reduce));
            // On one machine there is no other node, and a second slot may still get past a hung attempt.
            let one_node = self
                .workers
                .values()
                .all(|worker| worker.hello.node == *node);
            let suits = |id: &u64| {
                let worker = &self.workers[id];
                let elsewhere = worker.hello.node != *node
                    || (one_node && (*id != slow || self.workers.len() == 1));
                elsewhere
                    && (!worker.slow || one_node)
                    && worker.load[phase] < worker.hello.slots
                    && self.fits(active, worker, task)
            };
            if let Some(worker) = self.free[phase].iter().map(|(.., id)| *id).find(suits) {
                self.launch(worker, task, true);
            }
        }
        self.advance();
    }
}
