//! Finds the records that break a program, by bisection. It works alike for errors, crashes and commands.

use mapreduce_protocol::{Fault, Task, TaskError, Window};

use crate::attempt::{Ran, Runner};
use crate::slot::Log;

/// Runs the task. If it may, it leaves out bad records and runs it again from the start, so none of their output stays.
pub(crate) async fn run_past_bad_records(
    runner: &Runner<'_>,
    task: &Task,
    log: &mut Log,
) -> Result<Ran, TaskError> {
    let mut bad: Vec<(u64, TaskError)> = Vec::new();
    loop {
        let skip: Vec<_> = bad.iter().map(|(number, _)| *number).collect();
        let error = match runner.run(&skip, None, log).await {
            Ok(mut ran) => {
                let skipped = ran
                    .success
                    .tally
                    .iter_mut()
                    .flat_map(|tally| &mut tally.skipped);
                skipped
                    .zip(bad)
                    .for_each(|(skipped, (_, error))| skipped.error = error.message);
                return Ok(ran);
            }
            Err(error)
                if error.fault() != Fault::Program || (task.may_skip == 0 && !task.locate) =>
            {
                return Err(error);
            }
            Err(error) => error,
        };
        let Some((number, cause)) = find(runner, &skip).await? else {
            return Err(error);
        };
        if task.locate {
            let probe = runner
                .run(
                    &[number],
                    Some(Window {
                        from: number,
                        to: number + 1,
                    }),
                    &mut Log::default(),
                )
                .await?;
            let Some(record) = probe.success.tally.unwrap_or_default().skipped.pop() else {
                return Err(error);
            };
            let message = format!(
                "{}, on the record {:?}",
                cause.message,
                String::from_utf8_lossy(&record.record[..record.record.len().min(1000)])
            );
            return Err(TaskError {
                message,
                input: record.offset.map(|_| record.source),
                offset: record.offset,
                ..cause
            });
        } else if bad.len() == task.may_skip as usize {
            let message = format!(
                "more records are bad than faults.skipBadRecords allows: {}",
                cause.message
            );
            return Err(TaskError {
                message,
                fault: Fault::Permanent.into(),
                ..cause
            });
        }
        bad.insert(
            bad.partition_point(|(other, _)| *other < number),
            (number, cause),
        );
    }
}

/// The first record that fails alone, twice over.
async fn find(runner: &Runner<'_>, skip: &[u64]) -> Result<Option<(u64, TaskError)>, TaskError> {
    let probe = async |from, to| match runner
        .run(skip, Some(Window { from, to }), &mut Log::default())
        .await
    {
        Err(error) if error.fault() != Fault::Program => Err(error),
        result => Ok(result),
    };
    // A program that fails with no input is broken, whatever the records are.
    let Ok(counted) = probe(0, 0).await? else {
        return Ok(None);
    };
    let (mut from, mut to) = (skip.last().map_or(0, |last| last + 1), counted.done.records);
    while to > from + 1 {
        let middle = from + (to - from) / 2;
        if probe(from, middle).await?.is_err() {
            to = middle
        } else {
            from = middle
        }
    }
    if from >= to || probe(from, to).await?.is_ok() {
        return Ok(None);
    }
    Ok(probe(from, to).await?.err().map(|error| (from, error)))
}
