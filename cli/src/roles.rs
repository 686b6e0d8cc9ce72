//! The processes that the operator's chart, the operator and `mapreduce run` start.

use anyhow::{Context, anyhow};
use mapreduce_crds::pod::{
    BRIEF_FILE, Brief, JOB_CREDENTIALS, OBSERVER_CREDENTIALS, Outcome, PROGRESS_BYTES,
    SECRET_FOLDER,
};
use mapreduce_master::{End, Master, page};
use mapreduce_protocol::transport::{JOB_PORT, METRICS_PORT, OBSERVER_PORT, PAGE_PORT, Transport};
use mapreduce_protocol::{Hello, tls::Credentials};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::{path::Path, time::Duration};
use tokio::net::TcpListener;

use crate::args::{OperatorOptions, WorkerOptions};
use crate::{Ended, Exit};

fn tls(name: &str) -> anyhow::Result<Transport> {
    Ok(Transport::Tls(Credentials::load(
        Path::new(SECRET_FOLDER),
        name,
    )?))
}

pub fn operator(options: OperatorOptions) -> Ended {
    let OperatorOptions {
        image,
        image_pull_policy,
        image_pull_secret,
        watch_namespace,
        lease,
        ca,
        identity,
        listen,
    } = options;
    let images = mapreduce_operator::Images {
        engine: image,
        pull_policy: image_pull_policy,
        pull_secrets: image_pull_secret,
    };
    let config = mapreduce_operator::Config {
        images,
        namespace: watch_namespace,
        lease,
        ca,
        identity,
        listen,
    };
    crate::runtime()?
        .block_on(async { mapreduce_operator::run(config, crate::stop_signal()?).await })?;
    Ok(Exit::Done)
}

/// Tells the operator how the pod ended.
fn terminate(outcome: Outcome) -> Ended {
    let (outcome, exit) = match outcome {
        Outcome::Finished(progress) => {
            let exit = progress
                .failure
                .as_ref()
                .inspect(|failure| tracing::error!(%failure, "the job failed"))
                .map_or(Exit::Done, |_| Exit::JobFailed);
            (
                Outcome::Finished(Box::new(progress.trimmed(PROGRESS_BYTES))),
                exit,
            )
        }
        Outcome::Unfinished(why) => {
            tracing::warn!(why, "the job is not finished");
            (
                Outcome::Unfinished(why.chars().take(500).collect()),
                Exit::Unknown,
            )
        }
    };
    std::fs::write("/dev/termination-log", serde_json::to_vec(&outcome)?)?;
    Ok(exit)
}

pub fn master(successor: bool) -> Ended {
    let brief: Brief =
        serde_json::from_slice(&std::fs::read(Path::new(SECRET_FOLDER).join(BRIEF_FILE))?)?;
    let ip: IpAddr = std::env::var("MAPREDUCE_POD_IP")
        .context("MAPREDUCE_POD_IP")?
        .parse()?;
    // A wrong function name should not have to wait for a worker.
    if let Some(problem) = brief
        .job
        .executable
        .is_none()
        .then(|| mapreduce::Functions::new().check(&brief.job).err())
        .flatten()
    {
        return terminate(Outcome::Finished(Box::new(mapreduce_job::Progress {
            failure: Some(mapreduce_job::Failure::new(problem)),
            ..Default::default()
        })));
    }
    let (patience, at) = (Duration::from_secs(brief.patience_seconds.into()), |port| {
        SocketAddr::new(ip, port).to_string()
    });
    let config = mapreduce_master::Config {
        fingerprint: brief.id.clone(),
        id: brief.id,
        job: brief.job,
        nodes: brief.nodes,
        workers: brief.workers,
        successor,
        patience,
        only: None,
    };
    let outcome = crate::runtime()?.block_on(async {
        let stop = crate::stop_signal()?;
        let master = Master::listen(config, &tls(JOB_CREDENTIALS)?, &at(JOB_PORT))?;
        let handle = master.handle();
        handle.serve_operator(&tls(OBSERVER_CREDENTIALS)?, &at(OBSERVER_PORT))?;
        page::serve_page(
            TcpListener::bind((Ipv4Addr::LOCALHOST, PAGE_PORT)).await?,
            &handle.view,
            &brief.name,
        );
        page::serve_metrics(TcpListener::bind(at(METRICS_PORT)).await?, &handle.view);
        let interrupted = handle.clone();
        tokio::spawn(async move {
            stop.await;
            interrupted.interrupt("its master's pod was stopped");
        });
        let end = tokio::task::spawn_blocking(|| master.run()).await?;
        // Lets the last words to the workers get out.
        tokio::time::sleep(Duration::from_millis(20)).await;
        anyhow::Ok(match end {
            End::Interrupted(why) => Outcome::Unfinished(why),
            End::Complete | End::Failed => {
                Outcome::Finished(Box::new(handle.progress().borrow().clone()))
            }
        })
    })?;
    terminate(outcome)
}

/// Clears up after a job that was deleted or ran out of time. If its commit was decided, the job is complete.
pub fn cleaner(job: &str, output: &str) -> Ended {
    let output: mapreduce_job::Output = serde_json::from_str(output)?;
    terminate(
        match mapreduce_master::clean(&output.url, output.s3.as_ref(), Some(job)) {
            Ok(Some(progress)) => Outcome::Finished(Box::new(progress)),
            Ok(None) => Outcome::Unfinished("its work is dropped".into()),
            Err(error) => Outcome::Unfinished(format!("its work could not be dropped: {error:#}")),
        },
    )
}

pub fn worker(options: WorkerOptions) -> Ended {
    let (transport, address) = match options.local {
        true => (Transport::Unix, options.address),
        false => (
            tls(JOB_CREDENTIALS)?,
            SocketAddr::new(options.address.parse()?, JOB_PORT).to_string(),
        ),
    };
    let config = mapreduce_worker::Config {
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
        scratch: options.scratch.clone(),
        scratch_limit: options.scratch_limit,
        cache_root: options.cache_root,
    };
    let (orphaned, lifeline) = tokio::sync::oneshot::channel();
    if options.local {
        std::thread::spawn(move || {
            orphaned.send(std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).is_ok())
        });
    }
    let (runtime, mut is_orphan) = (crate::runtime()?, false);
    let result = runtime.block_on(async {
        let signal = crate::stop_signal()?;
        let stop = async {
            tokio::select! {
                () = signal => {}
                _ = lifeline, if options.local => is_orphan = true,
            }
            anyhow!("the worker was stopped")
        };
        mapreduce_worker::run(config, stop).await
    });
    runtime.shutdown_background();
    if is_orphan {
        // Nobody else is left to remove the run's folder.
        let _ = std::fs::remove_dir_all(&options.scratch).and_then(|()| {
            std::fs::remove_dir_all(options.scratch.parent().unwrap_or(&options.scratch))
        });
        return Ok(Exit::Interrupted);
    }
    Ok(result.map(|()| Exit::Done)?)
}

/// Copies this program into a pod whose image has nothing of ours.
pub fn install(to: &Path) -> Ended {
    std::fs::copy(std::env::current_exe()?, to)
        .with_context(|| format!("cannot write {}", to.display()))?;
    Ok(Exit::Done)
}
