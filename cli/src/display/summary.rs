//! A job's state as a few lines, as JSON, and as an exit status.

use mapreduce_crds::{MapReduceJobStatus, Phase};
use mapreduce_job::Failure;
use std::io::Write;

use super::steps::describe_steps;
use super::text::{printable, size, without_file_scheme};
use crate::exit::{CommandResult, Exit};

/// A job's state in a few lines.
pub fn describe(status: &MapReduceJobStatus, duration: &str, output: &str) -> String {
    let text = match &status.progress.failure {
        Some(failure) => describe_failure(failure, status.summary.replay.as_deref()),
        None => describe_work(status, duration, output),
    };
    printable(&text)
}

fn describe_failure(failure: &Failure, replay_command: Option<&str>) -> String {
    let mut text = format!("error: {failure}\n");
    if let Some(command) = replay_command {
        if failure.exit_code.is_some() && failure.offset.is_some() {
            text += "For a command, the offset is where its input began.\n";
        }
        text += &format!("To replay the task and find its record: {command}\n");
    }
    text
}

fn describe_work(status: &MapReduceJobStatus, duration: &str, output: &str) -> String {
    let summary = &status.summary;
    let mut text = match status.phase {
        Phase::Complete => format!("Complete in {duration}: {}\n", without_file_scheme(output)),
        phase => format!("{phase:?}: {}\n", summary.message),
    };
    let read = size(status.progress.input_bytes);
    text += &format!(
        "  maps {}, reduces {}, {read} read\n",
        summary.maps, summary.reduces
    );
    text += &describe_steps(&status.progress);
    for (name, count) in &status.progress.counters {
        text += &format!("  {name}: {count}\n");
    }
    for hint in &status.progress.hints {
        text += &format!("hint: {hint}\n");
    }
    text
}

pub fn print_json(status: &MapReduceJobStatus) -> anyhow::Result<()> {
    let mut value = serde_json::to_value(status)?;
    mapreduce_crds::prune_nulls(&mut value);
    writeln!(std::io::stdout(), "{value:#}")?;
    Ok(())
}

/// Ends a command whose job has ended: prints the status if `json` is set, and gives the exit.
pub fn conclude(status: &MapReduceJobStatus, json: bool) -> CommandResult {
    let printed = if json { print_json(status) } else { Ok(()) };
    if status.phase == Phase::Complete {
        printed?;
        return Ok(Exit::Done);
    }
    // An error in printing is dropped here, or a closed pipe would turn the failure into a success.
    if status.reason() == mapreduce_operator::INVALID_SPEC {
        Ok(Exit::WrongCall)
    } else {
        Ok(Exit::JobFailed)
    }
}
