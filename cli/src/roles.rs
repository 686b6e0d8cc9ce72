//! The processes that the operator's chart, the operator and `mapreduce run` start.

use anyhow::{Context, anyhow};
use mapreduce_crds::pod::{
    BRIEF_FILE, Brief, GRACE_SECONDS_VARIABLE, JOB_CREDENTIALS, OBSERVER_CREDENTIALS,
    OUTCOME_BYTES_VARIABLE, Outcome, PROGRESS_BYTES, SECRET_FOLDER,
};
use mapreduce_job::{Failure, Output, Progress};
use mapreduce_master::{End, Master, Resume, page};
use mapreduce_protocol::transport::{JOB_PORT, METRICS_PORT, OBSERVER_PORT, PAGE_PORT, Transport};
use mapreduce_protocol::{Hello, tls::Credentials};
use mapreduce_storage::Environment;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::{path::Path, time::Duration};
use tokio::signal::unix::{SignalKind, signal};
use tokio::{net::TcpListener, sync::oneshot};

use crate::args::{OperatorOptions, WorkerOptions};
use crate::exit::{CommandResult, Exit};
use crate::job_file::check_functions;
use crate::{reuse, runtime};

/// How long a master that has ended waits for its last messages to reach the workers.
const FLUSH_TIME: Duration = Duration::from_millis(20);
/// A pod's grace period, unless the operator names another.
const USUAL_GRACE_SECONDS: u32 = 30;
/// The share of its grace period that a process plans with. The rest is for leaving in order.
const DRAIN_SHARE: f64 = 0.9;

/// How long this process may go on after SIGTERM.
fn drain_time() -> anyhow::Result<Duration> {
    let seconds = match std::env::var(GRACE_SECONDS_VARIABLE) {
        Ok(seconds) => seconds.parse().context(GRACE_SECONDS_VARIABLE)?,
        Err(_) => USUAL_GRACE_SECONDS,
    };
    Ok(Duration::from_secs_f64(f64::from(seconds) * DRAIN_SHARE))
}

fn tls(credentials_name: &str) -> anyhow::Result<Transport> {
    let credentials = Credentials::load(Path::new(SECRET_FOLDER), credentials_name)?;
    Ok(Transport::Tls(credentials))
}

pub fn operator(options: OperatorOptions) -> CommandResult {
    let config = mapreduce_operator::Config {
        pods: mapreduce_operator::PodSettings {
            engine_image: options.image,
            python_image: options.python_image,
            pull_policy: options.image_pull_policy,
            pull_secrets: options.image_pull_secret,
            user: options.run_as_user,
        },
        namespace: options.watch_namespace,
        lease: options.lease,
        ca: options.ca,
        identity: options.identity,
        listen: options.listen,
    };
    runtime::single_threaded()?.block_on(async {
        let stop = runtime::stop_signal()?;
        mapreduce_operator::run(config, stop).await
    })?;
    Ok(Exit::Done)
}

/// Tells the operator how the pod ended.
fn terminate(outcome: Outcome) -> CommandResult {
    let exit = match &outcome {
        Outcome::Finished(progress) => match &progress.failure {
            Some(failure) => {
                tracing::error!(%failure, "the job failed");
                Exit::JobFailed
            }
            None => Exit::Done,
        },
        Outcome::Unfinished(why) => {
            tracing::warn!(why, "the job is not finished");
            Exit::Unknown
        }
    };
    // An operator of an earlier release, as after a rollback, does not set the variable.
    let bytes = match std::env::var(OUTCOME_BYTES_VARIABLE) {
        Ok(bytes) => bytes.parse().context(OUTCOME_BYTES_VARIABLE)?,
        Err(_) => PROGRESS_BYTES,
    };
    std::fs::write("/dev/termination-log", outcome.into_message(bytes))?;
    Ok(exit)
}

pub fn master(successor: bool) -> CommandResult {
    let brief = std::fs::read(Path::new(SECRET_FOLDER).join(BRIEF_FILE))?;
    let brief: Brief = serde_json::from_slice(&brief)?;
    let pod_ip = std::env::var("MAPREDUCE_POD_IP").context("MAPREDUCE_POD_IP")?;
    let pod_ip: IpAddr = pod_ip.parse()?;
    // A wrong function name should not have to wait for a worker.
    if let Err(problem) = check_functions(&brief.job) {
        return terminate(Outcome::Finished(Box::new(Progress {
            failure: Some(Failure::new(problem)),
            ..Progress::default()
        })));
    }
    let config = mapreduce_master::Config {
        // A master goes on from the work of its own job's id, and from no other.
        fingerprint: None,
        resume: Resume::Unasked,
        id: brief.id,
        job: brief.job,
        nodes: brief.nodes,
        workers: brief.workers,
        most_workers: brief.workers.max(brief.max_replicas.unwrap_or(0)),
        successor,
        patience: Duration::from_secs(brief.patience_seconds.into()),
        only: None,
        reuse: brief.reuse.map(reuse::in_cluster).transpose()?,
        sample: None,
    };
    let outcome = runtime::single_threaded()?.block_on(run_master(config, &brief.name, pod_ip))?;
    terminate(outcome)
}

async fn run_master(
    config: mapreduce_master::Config,
    job_name: &str,
    pod_ip: IpAddr,
) -> anyhow::Result<Outcome> {
    let address = |port| SocketAddr::new(pod_ip, port).to_string();
    let stop = runtime::stop_signal()?;
    let master = Master::listen(
        config,
        Environment::of_process(),
        &tls(JOB_CREDENTIALS)?,
        &address(JOB_PORT),
    )?;
    let handle = master.handle();
    handle.serve_operator(&tls(OBSERVER_CREDENTIALS)?, &address(OBSERVER_PORT))?;
    let page_listener = TcpListener::bind((Ipv4Addr::LOCALHOST, PAGE_PORT)).await?;
    let page = page::PageServer::start(page_listener, &handle.view, job_name);
    let metrics_listener = TcpListener::bind(address(METRICS_PORT)).await?;
    page::serve_metrics(metrics_listener, &handle.view);
    let to_notify = handle.clone();
    let drain_time = drain_time()?;
    tokio::spawn(async move {
        stop.await;
        to_notify.give_notice(drain_time);
    });

    let end = tokio::task::spawn_blocking(|| master.run()).await?;
    handle.view.end(&end);
    page.finish().await;
    tokio::time::sleep(FLUSH_TIME).await;
    let progress = handle.progress().borrow().clone();
    Ok(match end {
        End::Interrupted(why) => Outcome::Unfinished(why),
        End::Complete | End::Failed => Outcome::Finished(Box::new(progress)),
    })
}

/// Clears up after a job that was deleted or ran out of time. If its commit was decided, the job is
/// complete.
pub fn cleaner(job_id: &str, output_json: &str) -> CommandResult {
    let output: Output = serde_json::from_str(output_json)?;
    let outcome = match mapreduce_master::clean(&output, Environment::of_process(), Some(job_id)) {
        Ok(Some(progress)) => Outcome::Finished(Box::new(progress)),
        Ok(None) => Outcome::Unfinished("its work is dropped".into()),
        Err(error) => Outcome::Unfinished(format!("its work could not be dropped: {error:#}")),
    };
    terminate(outcome)
}

pub fn worker(options: WorkerOptions) -> CommandResult {
    let is_local = options.local;
    let scratch = options.scratch.clone();
    let config = worker_config(options)?;
    let runtime = runtime::with_threads(config.network_threads())?;
    let mut is_orphan = false;
    let result = runtime.block_on(async {
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        let notice = async {
            terminate.recv().await;
        };
        let stop = async {
            tokio::select! {
                _ = interrupt.recv() => {}
                () = stdin_closed(), if is_local => is_orphan = true,
            }
            anyhow!("the worker was stopped")
        };
        mapreduce_worker::run(config, notice, stop).await
    });
    runtime.shutdown_background();
    if is_orphan {
        // `mapreduce run` was killed, so it cannot remove its folder.
        let _ = remove_run_folder(&scratch);
        return Ok(Exit::Interrupted);
    }
    result?;
    // To the operator and to Kueue, a pod that succeeds is one that the job no longer needs.
    if !is_local && mapreduce_worker::was_drained(&scratch) {
        return Ok(Exit::Interrupted);
    }
    Ok(Exit::Done)
}

fn worker_config(options: WorkerOptions) -> anyhow::Result<mapreduce_worker::Config> {
    let transport = if options.local {
        Transport::Unix
    } else {
        tls(JOB_CREDENTIALS)?
    };
    let address = if options.local {
        options.address
    } else {
        SocketAddr::new(options.address.parse()?, JOB_PORT).to_string()
    };
    Ok(mapreduce_worker::Config {
        hello: Hello {
            name: options.name,
            node: options.node,
            address,
            slots: options.slots,
            ..Hello::default()
        },
        master: options.master,
        program: std::env::current_exe()?,
        transport,
        memory: options.memory,
        memory_limit: options.memory_limit,
        scratch: options.scratch,
        scratch_limit: options.scratch_limit,
        cache_root: options.cache_root,
        caches_packages: options.local,
        drain_time: drain_time()?,
    })
}

/// Resolves when stdin closes. `mapreduce run` holds its other end for as long as it lives.
async fn stdin_closed() {
    let (closed, is_closed) = oneshot::channel();
    std::thread::spawn(move || {
        let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
        let _ = closed.send(());
    });
    let _ = is_closed.await;
}

/// A local worker's scratch space lies directly in the run's folder.
fn remove_run_folder(scratch: &Path) -> std::io::Result<()> {
    std::fs::remove_dir_all(scratch)?;
    match scratch.parent() {
        Some(run_folder) => std::fs::remove_dir_all(run_folder),
        None => Ok(()),
    }
}
