//! `--sample` and `--until`: a run that prints its result and leaves nothing behind.

use mapreduce_job::Job;
use tokio::sync::oneshot;

use crate::args::RunOptions;
use crate::display::shell_command;
use crate::exit::{Exit, Fatal, wrong_call};
use crate::{outputs, runtime};

pub(super) fn is_asked_for(options: &RunOptions) -> bool {
    options.sample.is_some() || options.until.is_some()
}

/// What of the job is to run.
pub(super) fn narrow(mut job: Job, options: &RunOptions) -> Result<Job, Fatal> {
    if is_asked_for(options) {
        // It neither stores work nor clears away what a full run has stored.
        job.reuse = None;
    }
    if let Some(step) = &options.until {
        let unknown = |why| wrong_call(format!("--until {step}: {why}"));
        job = job.until(step).map_err(unknown)?;
    }
    Ok(job)
}

/// The flags with which a replay gets the same tasks, each after a space.
pub(super) fn flags(options: &RunOptions) -> String {
    let mut flags = String::new();
    if let Some(records) = options.sample {
        flags += &format!(" --sample {records}");
    }
    if let Some(step) = &options.until {
        flags += &format!(" --until={}", shell_command([step.as_str()]));
    }
    flags
}

/// Prints the result that lies at `url`.
pub(super) fn print(url: String) -> Result<(), Fatal> {
    // The run has taken over Ctrl-C, which must still end a long printout.
    runtime::single_threaded()?.block_on(async {
        let stop = runtime::stop_signal()?;
        let (send_end, printed) = oneshot::channel();
        std::thread::spawn(move || send_end.send(outputs::cat(&url)));
        tokio::select! {
            printed = printed => printed?.map(drop),
            () = stop => Err(Fatal::new(Exit::Interrupted, "the printing was interrupted")),
        }
    })
}
