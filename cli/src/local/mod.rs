//! `mapreduce run`: the master in this process, and workers as its children.

mod resolve;
mod scratch;
mod supervise;
mod workers;

use anyhow::Context;
use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use mapreduce_crds::MapReduceJobStatus;
use mapreduce_job::{Job, Node, Progress};
use mapreduce_master::{Config, End, page};
use mapreduce_protocol::TaskId;
use std::time::Duration;

use crate::args::RunOptions;
use crate::display::{self, ProgressDisplay};
use crate::exit::{CommandResult, Exit, Fatal, wrong_call};
use crate::job_file::LoadedJob;
use crate::runtime;
pub use scratch::remove_abandoned_folders;
use supervise::Supervisor;
use workers::{NODE, Workers};

pub fn run(loaded: LoadedJob, options: &RunOptions) -> CommandResult {
    let spec = &loaded.resource.spec;
    let name = loaded
        .resource
        .metadata
        .name
        .as_ref()
        .unwrap_or(&loaded.origin.name);
    let replay = options
        .task
        .as_ref()
        .map(|task| find_task(&spec.job, task))
        .transpose()?;
    resolve::apply_environment(spec);
    let workers = Workers::prepare(spec, options)?;
    let config = master_config(&loaded, &workers, replay);
    let output = config.job.output.url.clone();

    let started = Timestamp::now();
    let mut display = match replay {
        // A replay shows the task's stderr as it comes, which would tear the bars.
        Some(_) => ProgressDisplay::without_bars(),
        None => ProgressDisplay::new(),
    };
    let supervisor = Supervisor {
        workers: &workers,
        display: &mut display,
        page_title: options.ui.then_some(name.as_str()),
        deadline_seconds: spec.active_deadline_seconds,
    };
    let ended = runtime::single_threaded()?.block_on(supervisor.run(config))?;
    drop(workers);
    let progress = ended.master.progress().borrow().clone();
    display.clear();

    if let Some(path) = &options.report {
        std::fs::write(path, page::render(&ended.master.view, name, false))
            .with_context(|| format!("cannot save the report as {}", path.display()))?;
    }
    if let End::Interrupted(why) = &ended.end {
        let exit = if ended.by_signal {
            Exit::Interrupted
        } else {
            Exit::Unknown
        };
        return Err(Fatal::new(exit, interruption_message(why, &output)));
    }
    let mut status = final_status(progress, started);
    if replay.is_none() {
        status.offer_replay(&loaded.origin.run_command);
    }
    match &options.task {
        Some(task) if ended.end == End::Complete => {
            eprintln!("{task} succeeded; a replay keeps no output");
        }
        _ => display.summarize(&status, &output),
    }
    display::conclude(&status, options.json)
}

/// The stage and the task that `--task` names.
fn find_task(job: &Job, name: &str) -> Result<(u32, TaskId), Fatal> {
    match TaskId::parse(name) {
        Some((stage, task)) if u64::from(stage) < job.stage_count() => Ok((stage, task)),
        _ => Err(wrong_call(format!(
            "--task {name}: the job has no such task; a name looks like s1-map-7"
        ))),
    }
}

fn master_config(loaded: &LoadedJob, workers: &Workers, replay: Option<(u32, TaskId)>) -> Config {
    let spec = &loaded.resource.spec;
    let mut job = resolve::job(loaded);
    if replay.is_some() {
        job.output.url = format!("file://{}", workers.scratch.join("replay").display());
    }
    let id = format!("{:032x}", fastrand::u128(..));
    let this_machine = Node {
        name: NODE.into(),
        ready: true,
        ..Node::default()
    };
    Config {
        // No other run has this id, so a job with no fingerprint never resumes.
        fingerprint: resolve::fingerprint(&job, spec).unwrap_or_else(|| id.clone()),
        id,
        job,
        nodes: vec![this_machine],
        workers: workers.count,
        successor: false,
        patience: Duration::from_secs(spec.start_deadline().into()),
        only: replay,
    }
}

fn interruption_message(why: &str, output: &str) -> String {
    let output = display::shell_word(output);
    format!(
        "the job did not finish: {why}\n\
         Run it again to go on, or drop its work with: mapreduce clean {output}"
    )
}

/// The status that the job would have in a cluster.
fn final_status(progress: Progress, started: Timestamp) -> MapReduceJobStatus {
    let mut status = MapReduceJobStatus {
        start_time: Some(Time(started)),
        ..MapReduceJobStatus::default()
    };
    status.finish(progress, None, Timestamp::now());
    status
}
