//! The commands that talk to a cluster: `submit`, `status` and `ui`.

mod bring;

use anyhow::{Context, anyhow};
use futures::StreamExt;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{ListParams, PostParams};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, ResourceExt, config::KubeConfigOptions};
use mapreduce_crds::pod::{JOB_LABEL, ROLE_LABEL};
use mapreduce_crds::{MapReduceJob, MapReduceJobStatus, Phase};
use mapreduce_protocol::transport::PAGE_PORT;
use std::io::Write;
use std::time::{Duration, Instant};

use crate::args::{ClusterOptions, SubmitOptions};
use crate::display::{self, Display};
use crate::{Ended, Exit, Fatal, job_file::Loaded, wrong_call};

const REQUEST_TIME: Duration = Duration::from_secs(20);
/// How long `submit` tries to get the API server back.
const PATIENCE: Duration = Duration::from_secs(120);

async fn connect(options: &ClusterOptions) -> Result<Client, Fatal> {
    let config = match &options.context {
        Some(context) => kube::Config::from_kubeconfig(&KubeConfigOptions {
            context: Some(context.clone()),
            ..KubeConfigOptions::default()
        })
        .await
        .map_err(anyhow::Error::from),
        None => kube::Config::infer().await.map_err(anyhow::Error::from),
    };
    let mut config =
        config.map_err(|error| wrong_call(format!("no cluster to talk to: {error}")))?;
    config.default_namespace = options
        .namespace
        .clone()
        .unwrap_or(config.default_namespace);
    Client::try_from(config).map_err(wrong_call)
}

/// One request. A refusal is the caller's mistake; anything else leaves the outcome unknown.
async fn request<T>(call: impl Future<Output = kube::Result<T>>) -> Result<T, Fatal> {
    match tokio::time::timeout(REQUEST_TIME, call).await {
        Ok(Ok(reply)) => Ok(reply),
        Ok(Err(kube::Error::Api(status)))
            if status.code == 404 && !status.message.contains('"') =>
        {
            Err(wrong_call(
                "the cluster does not know MapReduceJob; install the operator's chart",
            ))
        }
        Ok(Err(kube::Error::Api(status))) if status.reason == "AlreadyExists" => Err(wrong_call(
            format!("{}; delete it, or pass --generate-name", status.message),
        )),
        Ok(Err(kube::Error::Api(status))) if status.code < 500 => Err(wrong_call(&status.message)),
        Ok(Err(error)) => Err(Fatal(
            Exit::Unknown,
            anyhow!(
                "cannot reach the cluster: {}",
                anyhow::Error::from(error).root_cause()
            ),
        )),
        Err(_) => Err(Fatal(
            Exit::Unknown,
            anyhow!(
                "the cluster did not answer within {} s",
                REQUEST_TIME.as_secs()
            ),
        )),
    }
}

pub fn get(name: &str, options: &ClusterOptions) -> Result<MapReduceJob, Fatal> {
    crate::runtime()?.block_on(async {
        request(Api::default_namespaced(connect(options).await?).get(name)).await
    })
}

pub fn status(name: &str, json: bool, options: &ClusterOptions) -> Ended {
    let job = get(name, options)?;
    let status = job.status.unwrap_or_default();
    if json {
        display::print_json(&status)?;
    } else {
        write!(
            std::io::stdout(),
            "{}",
            display::describe(&status, &status.summary.duration, &job.spec.job.output.url)
        )?;
    }
    Ok(if status.phase == Phase::Failed {
        Exit::JobFailed
    } else {
        Exit::Done
    })
}

pub fn submit(mut loaded: Loaded, options: &SubmitOptions) -> Ended {
    let uploads = bring::local_files(&mut loaded)?;
    loaded
        .resource
        .spec
        .validate_for_cluster()
        .map_err(|problem| loaded.mistake(&problem))?;
    let mut job = loaded.resource.clone();
    let metadata = &mut job.metadata;
    metadata.name = options.name.clone().or(metadata.name.take());
    if let Some(prefix) = &options.generate_name {
        let stem = Some(prefix.clone())
            .filter(|prefix| !prefix.is_empty())
            .or(metadata.name.take())
            .unwrap_or("job".into());
        (metadata.name, metadata.generate_name) =
            (None, Some(format!("{}-", stem.trim_end_matches('-'))));
    } else if metadata.name.is_none() && metadata.generate_name.is_none() {
        return Err(wrong_call(format!(
            "{}: the job has no name; set metadata.name, or pass --name",
            loaded.shown
        )));
    }
    let cluster = ClusterOptions {
        namespace: options
            .cluster
            .namespace
            .clone()
            .or(metadata.namespace.take()),
        ..options.cluster.clone()
    };
    metadata.namespace = None;

    let runtime = crate::runtime()?;
    let jobs = Api::<MapReduceJob>::default_namespaced(runtime.block_on(connect(&cluster))?);
    if !uploads.is_empty() {
        // So that a job that would be refused leaves no files behind.
        runtime.block_on(request(jobs.create(
            &PostParams {
                dry_run: true,
                ..PostParams::default()
            },
            &job,
        )))?;
        bring::upload(&uploads, &job.spec.job.output)?;
    }
    let job = runtime.block_on(request(jobs.create(&PostParams::default(), &job)))?;
    let name = job.name_any();
    if options.detach {
        writeln!(
            std::io::stdout(),
            "{}",
            if options.json {
                serde_json::json!({"name": name, "namespace": job.namespace()}).to_string()
            } else {
                name
            }
        )?;
        return Ok(Exit::Done);
    }
    eprintln!("created {name}; Ctrl-C leaves it running");
    let mut display = Display::new(true);
    let followed = runtime.block_on(async {
        tokio::select! {
            status = follow(jobs, &job, &mut display) => status,
            () = crate::stop_signal()? => Err(Fatal(Exit::Unknown, anyhow!("detached; the job goes on, see: mapreduce status {name}"))),
        }
    });
    display.clear();
    let mut status = followed?;
    // A job that came from standard input is only in the cluster now.
    if loaded.shown != "-" {
        status.offer_replay(&loaded.run_command);
    }
    display.summarize(&status, &job.spec.job.output.url);
    display::conclude(&status, options.json)
}

async fn follow(
    jobs: Api<MapReduceJob>,
    job: &MapReduceJob,
    display: &mut Display,
) -> Result<MapReduceJobStatus, Fatal> {
    let (name, mut last) = (job.name_any(), MapReduceJobStatus::default());
    // The first and the latest error of this outage. A watch that is back says nothing until the job changes.
    let mut outage = None::<(Instant, Instant)>;
    let mut changes = std::pin::pin!(watcher::watch_object(jobs, &name).default_backoff());
    last.summary.message = "waiting for the operator".into();
    loop {
        match tokio::time::timeout(Duration::from_secs(1), changes.next())
            .await
            .ok()
            .flatten()
        {
            Some(Ok(Some(seen))) if seen.uid() == job.uid() => {
                outage = None;
                last = seen
                    .status
                    .filter(|status| !status.conditions.is_empty())
                    .unwrap_or(last);
            }
            Some(Ok(_)) => {
                return Err(anyhow!("the job {name} was deleted before it finished").into());
            }
            Some(Err(error)) => {
                let first = outage
                    .filter(|(_, latest)| latest.elapsed() < PATIENCE)
                    .map_or_else(Instant::now, |(first, _)| first);
                outage = Some((first, Instant::now()));
                if first.elapsed() > PATIENCE {
                    let lost = anyhow!(
                        "lost contact with the cluster: {error}; see: mapreduce status {name}"
                    );
                    return Err(Fatal(Exit::Unknown, lost));
                }
            }
            None => {}
        }
        if last.is_finished() {
            return Ok(last);
        }
        display.show(&last.progress, Some(&last.summary.message));
    }
}

pub fn ui(name: &str, port: Option<u16>, options: &ClusterOptions) -> Ended {
    crate::runtime()?.block_on(async {
        let pods = Api::<Pod>::default_namespaced(connect(options).await?);
        let selector = ListParams::default()
            .labels(&format!("{JOB_LABEL}={name},{ROLE_LABEL}=master"))
            .fields("status.phase=Running");
        // Looked up for each connection, so that the page follows a new master.
        let master = async || {
            Ok::<_, Fatal>(
                request(pods.list(&selector))
                    .await?
                    .items
                    .pop()
                    .with_context(|| format!("the job {name} has no running master"))?
                    .name_any(),
            )
        };
        // A missing job or a missing right is said at once.
        request(pods.portforward(&master().await?, &[PAGE_PORT]))
            .await?
            .abort();
        let listener = tokio::net::TcpListener::bind(("127.0.0.1", port.unwrap_or(0))).await?;
        display::announce_page(listener.local_addr()?);
        let serve = async {
            loop {
                let (mut browser, _) = listener.accept().await?;
                // Between two masters the browser's request fails, and the page asks again.
                let Ok(master) = master().await else { continue };
                let Ok(mut forward) = request(pods.portforward(&master, &[PAGE_PORT])).await else {
                    continue;
                };
                let mut page = forward
                    .take_stream(PAGE_PORT)
                    .context("the port was not forwarded")?;
                tokio::spawn(async move {
                    tokio::io::copy_bidirectional(&mut browser, &mut page).await
                });
            }
        };
        tokio::select! {
            ended = serve => ended,
            () = crate::stop_signal()? => Ok(Exit::Done),
        }
    })
}
