//! Finds the records that break a task's program, to skip them or to name one.
//!
//! A record is bad only if the program succeeds on empty input and fails twice on it alone.
//! The slot can find all records on which a function returns an error in one pass. Records that
//! crash the slot, hang it or fail a command are found by bisection, one at a time.

use mapreduce_protocol::slot::Probe;
use mapreduce_protocol::{BadRecord, Fault, Product, Task, TaskError};
use std::{collections::BTreeMap, ops::Range};

use crate::log::Log;
use crate::runner::{Ran, Runner};

/// How much of a bad record an error's message shows.
const SHOWN_BYTES: usize = 1000;

/// Runs the task. If it may, it leaves out bad records and runs the task again from the start, so
/// that none of their output stays.
pub(crate) async fn run_past_bad_records(
    runner: &Runner<'_>,
    task: &Task,
    log: &mut Log,
) -> Result<Ran, TaskError> {
    let mut search = Search {
        runner,
        bad: BTreeMap::new(),
        bisect_from: 0,
    };
    loop {
        let error = match runner.run(&search.numbers(), None, log).await {
            Ok(ran) => return Ok(search.explain_skipped(ran)),
            Err(error) => error,
        };
        let may_search = task.may_skip > 0 || task.locate;
        if error.fault != Fault::Program || !may_search {
            return Err(error);
        }
        // A program that fails with no input is broken, whatever the records are.
        let Ok(counted) = search.probe(Probe::Window(0..0)).await? else {
            return Err(error);
        };
        if task.locate {
            return Err(search.locate(counted.records).await?.unwrap_or(error));
        }
        if !search.find_more(counted.records, task.may_skip).await? {
            return Err(error);
        }
        if let Some(cause) = search.bad.values().nth(task.may_skip as usize) {
            return Err(too_many(cause.clone()));
        }
    }
}

fn too_many(cause: TaskError) -> TaskError {
    let limit = "more records are bad than faults.skipBadRecords allows";
    TaskError {
        fault: Fault::Permanent,
        message: format!("{limit}: {}", cause.message),
        ..cause
    }
}

struct Search<'a> {
    runner: &'a Runner<'a>,
    /// The bad records so far, by their number in the task's input.
    bad: BTreeMap<u64, TaskError>,
    /// Bisection finds the first bad record, so the next one need not look before this.
    bisect_from: u64,
}

impl Search<'_> {
    fn numbers(&self) -> Vec<u64> {
        self.bad.keys().copied().collect()
    }

    /// Gives each record that the slot has left out its error.
    fn explain_skipped(self, mut ran: Ran) -> Ran {
        let skipped = &mut ran.success.totals.skipped;
        for (record, error) in skipped.iter_mut().zip(self.bad.into_values()) {
            record.error = error.message;
        }
        ran
    }

    /// The inner error is the program's. The outer one is any other, and ends the search.
    async fn probe(&self, probe: Probe) -> Result<Result<Ran, TaskError>, TaskError> {
        let skip = self.numbers();
        match self
            .runner
            .run(&skip, Some(probe), &mut Log::default())
            .await
        {
            Err(error) if error.fault != Fault::Program => Err(error),
            result => Ok(result),
        }
    }

    /// How the program fails on these records, if it does.
    async fn failure_on(&self, window: Range<u64>) -> Result<Option<TaskError>, TaskError> {
        Ok(self.probe(Probe::Window(window)).await?.err())
    }

    /// Adds bad records, and says whether there were any. It stops at one more than `may_skip`.
    async fn find_more(&mut self, records: u64, may_skip: u32) -> Result<bool, TaskError> {
        let most = may_skip as usize + 1 - self.bad.len();
        let mut found = Vec::new();
        if let Ok(ran) = self.probe(Probe::Sweep { most }).await?
            && let Product::BadRecords(swept) = ran.success.product
        {
            found = swept;
        }
        if found.is_empty() {
            let Some(record) = self.bisect(records).await? else {
                return Ok(false);
            };
            self.bisect_from = record.number + 1;
            found.push(record);
        }
        for record in found {
            self.bad.insert(record.number, record.error);
        }
        Ok(true)
    }

    /// The first record that fails alone, twice over.
    async fn bisect(&self, records: u64) -> Result<Option<BadRecord>, TaskError> {
        let mut window = self.bisect_from..records;
        while window.start + 1 < window.end {
            let middle = window.start.midpoint(window.end);
            if self.failure_on(window.start..middle).await?.is_some() {
                window.end = middle;
            } else {
                window.start = middle;
            }
        }
        if window.is_empty() || self.failure_on(window.clone()).await?.is_none() {
            return Ok(None);
        }
        let number = window.start;
        let second_failure = self.failure_on(window).await?;
        Ok(second_failure.map(|error| BadRecord { number, error }))
    }

    /// The error of the first bad record, with that record in its message.
    async fn locate(&self, records: u64) -> Result<Option<TaskError>, TaskError> {
        let Some(BadRecord { number, error }) = self.bisect(records).await? else {
            return Ok(None);
        };
        // A slot reports the bytes of each record that it skips.
        let window = Some(Probe::Window(number..number + 1));
        let mut ran = self
            .runner
            .run(&[number], window, &mut Log::default())
            .await?;
        let Some(skipped) = ran.success.totals.skipped.pop() else {
            return Ok(None);
        };
        let shown = &skipped.record[..skipped.record.len().min(SHOWN_BYTES)];
        let shown = String::from_utf8_lossy(shown);
        // A Python function's error shows the record already, as the function got it.
        let message = if error.message.contains(" on the record ") {
            error.message
        } else {
            format!("{}, on the record {shown:?}", error.message)
        };
        Ok(Some(TaskError {
            message,
            // A reduce's record has no offset, and comes from no file.
            input: skipped.offset.map(|_| skipped.source),
            offset: skipped.offset,
            ..error
        }))
    }
}
