//! `mapreduce run`: the master in this process, and workers as its children.

mod resolve;
mod workers;

use anyhow::Context;
use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use mapreduce_crds::MapReduceJobStatus;
use mapreduce_job::{Node, Progress};
use mapreduce_master::{Config, End, Master, page};
use mapreduce_protocol::{TaskId, transport::Transport};
use std::time::Duration;

use crate::display::{self, Display};
use crate::{Ended, Exit, Fatal, args::RunOptions, job_file::Loaded, wrong_call};
use workers::Workers;

const NODE: &str = "localhost";
/// How long an interrupted master may take to let go of its output.
const LAST_WORDS: Duration = Duration::from_secs(10);

pub fn run(loaded: Loaded, options: &RunOptions) -> Ended {
    let (spec, name) = (
        &loaded.resource.spec,
        loaded
            .resource
            .metadata
            .name
            .as_deref()
            .unwrap_or(&loaded.shown),
    );
    let is_known = |(stage, _): &(u32, TaskId)| u64::from(*stage) < spec.job.stage_count();
    let only = options.task.as_ref().map(|task| {
        TaskId::parse(task).filter(is_known).ok_or_else(|| {
            wrong_call(format!(
                "--task {task}: the job has no such task; a name looks like s1-map-7"
            ))
        })
    });
    let only = only.transpose()?;
    resolve::apply_environment(spec);
    let workers = Workers::plan(spec, options)?;
    let mut job = resolve::job(&loaded);
    if only.is_some() {
        job.output.url = format!("file://{}", workers.folder().join("replay").display());
    }
    let (output, id) = (
        job.output.url.clone(),
        format!("{:032x}", fastrand::u128(..)),
    );
    let config = Config {
        fingerprint: resolve::fingerprint(&job, spec).unwrap_or_else(|| id.clone()),
        id,
        job,
        nodes: vec![Node {
            name: NODE.into(),
            ready: true,
            ..Node::default()
        }],
        workers: workers.count(),
        successor: false,
        patience: Duration::from_secs(spec.start_deadline().into()),
        only,
    };

    let (started, mut signalled) = (Timestamp::now(), false);
    let mut display = Display::new(only.is_none());
    let (end, handle) = crate::runtime()?.block_on(async {
        let stop = crate::stop_signal()?;
        let master = Master::listen(config, &Transport::Unix, &workers.master_address())?;
        let handle = master.handle();
        if options.ui {
            let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
            display::announce_page(listener.local_addr()?);
            page::serve_page(listener, &handle.view, name);
        }
        let (ended, mut end) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || ended.send(master.run()));
        let deadline = async {
            tokio::time::sleep(Duration::from_secs(
                spec.active_deadline_seconds.unwrap_or(u32::MAX).into(),
            ))
            .await;
            handle.fail(mapreduce_job::Failure::new(
                "the job ran longer than activeDeadlineSeconds",
            ));
            std::future::pending().await
        };
        let interruption = async {
            stop.await;
            signalled = true;
            handle.interrupt("it was interrupted");
            tokio::time::sleep(LAST_WORDS).await;
        };
        let end = tokio::select! {
            end = &mut end => end.context("the master crashed")?,
            () = interruption => End::Interrupted("it was interrupted".into()),
            never = deadline => never,
            never = workers.keep_running(&handle) => never,
            never = display.follow(handle.progress()) => never,
        };
        anyhow::Ok((end, handle))
    })?;
    drop(workers);

    let progress = handle.progress().borrow().clone();
    display.clear();
    if let Some(path) = &options.report {
        std::fs::write(path, page::render(&handle.view, name, false))
            .with_context(|| format!("cannot save the report as {}", path.display()))?;
    }
    if let End::Interrupted(why) = end {
        let message = anyhow::anyhow!(
            "the job did not finish: {why}\nRun it again to go on, or drop its work with: mapreduce clean {}",
            display::shell_word(&output)
        );
        return Err(Fatal(
            if signalled {
                Exit::Interrupted
            } else {
                Exit::Unknown
            },
            message,
        ));
    }
    let mut status = final_status(progress, started);
    if only.is_none() {
        status.offer_replay(&loaded.run_command);
    }
    if let Some(task) = options.task.as_ref().filter(|_| end == End::Complete) {
        eprintln!("{task} succeeded; a replay keeps no output");
    } else {
        display.summarize(&status, &output);
    }
    display::conclude(&status, options.json)
}

/// The status that the job would have in a cluster.
fn final_status(progress: Progress, started: Timestamp) -> MapReduceJobStatus {
    let mut status = MapReduceJobStatus {
        start_time: Some(Time(started)),
        ..MapReduceJobStatus::default()
    };
    status.finish(progress, None, Timestamp::now());
    status.stamp(Timestamp::now());
    status
}
