//! `mapreduce run`: the master in this process, and workers as its children.

mod environment;
mod fingerprint;
mod preview;
mod report;
mod rerun;
mod resolve;
mod supervise;
mod workers;

use anyhow::Context;
use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use mapreduce_crds::MapReduceJobStatus;
use mapreduce_job::{Job, Node, Progress};
use mapreduce_master::{Config, End, Replay, Resume};
use mapreduce_protocol::{TaskId, parse_numbered_label};
use std::time::Duration;

use crate::args::RunOptions;
use crate::display::{self, ProgressDisplay};
use crate::exit::{CommandResult, Exit, Fatal, wrong_call};
use crate::job_file::LoadedJob;
use crate::{reuse, runtime};
use environment::JobVariables;
use fingerprint::fingerprint;
use supervise::Supervisor;
use workers::{DEFAULT_WORKERS, NODE, Workers};

pub fn run(loaded: LoadedJob, options: &RunOptions) -> CommandResult {
    let spec = &loaded.resource.spec;
    let metadata = &loaded.resource.metadata;
    let name = metadata.name.as_ref().unwrap_or(&loaded.origin.name);
    let variables = JobVariables::of(spec);
    environment::note_unused_settings(spec, &variables);
    let mut config = master_config(&loaded, &variables, options)?;
    let storage_environment = variables.for_storage();
    let workers = Workers::prepare(spec, options, variables)?;
    // Work that lies in the scratch folder goes with it, so there is nothing to resume or clean.
    let mut rerun_advice = Vec::new();
    if writes_output(options) {
        rerun_advice = rerun::advice(&config);
    } else {
        config.job.output.url = format!("file://{}", workers.scratch.join("output").display());
    }
    let output = config.job.output.url.clone();

    let started = Timestamp::now();
    let mut display = match options.task {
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
    let ended =
        runtime::single_threaded()?.block_on(supervisor.run(config, storage_environment))?;
    let progress = ended.master.progress().borrow().clone();
    display.clear();
    display.print_notices(&progress);
    if let Some(path) = &options.report {
        report::save(&ended.master.view, name, path);
    }
    let is_complete = ended.end == End::Complete;
    if is_complete && options.task.is_none() && preview::is_asked_for(options) {
        preview::print(output.clone())?;
    }
    drop(workers);

    if let End::Interrupted(why) = &ended.end {
        return Err(unfinished(why, ended.by_signal, &rerun_advice));
    }
    let mut status = final_status(progress, started);
    if options.task.is_none() {
        status.offer_replay(&(loaded.origin.run_command.clone() + &preview::flags(options)));
    }
    match &options.task {
        Some(task) if is_complete => eprintln!("{task} succeeded; a replay keeps no output"),
        _ if writes_output(options) => display.summarize(&status, &output),
        _ => display.summarize(&status, "no output was written"),
    }
    display::conclude(&status, options.json)
}

fn writes_output(options: &RunOptions) -> bool {
    options.task.is_none() && !preview::is_asked_for(options)
}

fn unfinished(why: &str, by_signal: bool, advice: &[String]) -> Fatal {
    let exit = if by_signal {
        Exit::Interrupted
    } else {
        Exit::Unknown
    };
    let mut lines = vec![format!("the job did not finish: {why}")];
    lines.extend_from_slice(advice);
    Fatal::new(exit, lines.join("\n"))
}

/// The stage and the task that `--task` names.
fn find_task(job: &Job, name: &str) -> Result<Replay, Fatal> {
    let stages = job.stages();
    let unknown = || {
        let example = TaskId::map(7).name(&stages[0].label);
        wrong_call(format!(
            "--task {name}: the job has no such task; a name looks like {example}"
        ))
    };
    let (plain, slots) = Replay::split_name(name);
    let (label, task) = TaskId::parse(plain).ok_or_else(unknown)?;
    let by_label = stages.iter().find(|stage| stage.label == label);
    let by_number = parse_numbered_label(label).and_then(|index| stages.get(index as usize));
    let stage = by_label.or(by_number).ok_or_else(unknown)?;
    Ok(Replay {
        stage: stage.index,
        task,
        slots,
    })
}

fn master_config(
    loaded: &LoadedJob,
    variables: &JobVariables,
    options: &RunOptions,
) -> Result<Config, Fatal> {
    let job = preview::narrow(resolve::job(loaded), options)?;
    let task = options.task.as_ref();
    let replay = task.map(|task| find_task(&job, task)).transpose()?;
    let fingerprint = if !writes_output(options) {
        None
    } else if options.resume {
        // Running on with no fingerprint would drop the very work that the user wants to keep.
        fingerprint(&job, variables).context("cannot tell whether the job has changed")?
    } else {
        // If a file stays out of reach, the job itself fails and says so.
        fingerprint(&job, variables).unwrap_or(None)
    };
    let mut reuse = None;
    if job.reuse.is_some() && replay.is_none() {
        reuse = Some(reuse::on_this_machine(loaded, &job, &variables.values)?);
    }
    let this_machine = Node {
        name: NODE.into(),
        ready: true,
        ..Node::default()
    };
    let workers = options.workers.unwrap_or(DEFAULT_WORKERS);
    Ok(Config {
        id: format!("{:032x}", fastrand::u128(..)),
        fingerprint,
        resume: if options.resume {
            Resume::Asked
        } else {
            Resume::Unasked
        },
        job,
        nodes: vec![this_machine],
        workers,
        most_workers: workers,
        successor: false,
        patience: Duration::from_secs(loaded.resource.spec.start_deadline().into()),
        only: replay,
        reuse,
        sample: options.sample,
    })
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
