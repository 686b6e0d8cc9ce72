//! `mapreduce submit`: creates a job in a cluster, and follows it to its end.

use kube::api::{ObjectMeta, PostParams};
use kube::{Api, ResourceExt};
use mapreduce_crds::{MapReduceJob, MapReduceJobStatus};
use std::io::Write;

use super::api::{connect, request};
use super::follow::follow;
use super::local_files::{self, Upload};
use crate::args::SubmitOptions;
use crate::display::{self, ProgressDisplay};
use crate::exit::{CommandResult, Exit, Fatal, mistake_in, wrong_call};
use crate::job_file::{LoadedJob, STDIN};
use crate::{runtime, script};

pub fn submit(loaded: LoadedJob, options: &SubmitOptions) -> CommandResult {
    let mut job = loaded.resource.clone();
    let uploads = local_files::bring_along(&mut job.spec, &loaded.origin.folder)?;
    job.spec
        .validate_for_cluster()
        .map_err(|problem| loaded.mistake(&problem))?;
    choose_name(&mut job.metadata, options)
        .map_err(|message| mistake_in(&loaded.origin.name, message))?;
    if script::is_script(loaded.origin.name.as_ref()) {
        note_data_files(&job);
    }
    if options.print {
        return print(job, &uploads, options);
    }
    let mut cluster = options.cluster.clone();
    cluster.namespace = cluster.namespace.or(job.metadata.namespace.take());

    let runtime = runtime::single_threaded()?;
    let jobs = Api::<MapReduceJob>::default_namespaced(runtime.block_on(connect(&cluster))?);
    let create = |dry_run| {
        let parameters = PostParams {
            dry_run,
            ..PostParams::default()
        };
        runtime.block_on(request(jobs.create(&parameters, &job)))
    };
    if !uploads.is_empty() {
        // A dry run comes first, so that a job that is refused leaves no files behind.
        create(true)?;
        local_files::upload(&uploads, &job.spec.job.output)?;
    }
    let job = create(false)?;
    if options.detach {
        print_name(&job, options.json)?;
        return Ok(Exit::Done);
    }

    eprintln!("created {}; Ctrl-C leaves it running", job.name_any());
    let mut display = ProgressDisplay::new();
    let followed = runtime.block_on(follow_until_stopped(jobs, &job, &mut display));
    display.clear();
    let mut status = followed?;
    display.print_notices(&status.progress);
    // A job from standard input has no file to replay. The operator's command takes it from the
    // cluster.
    if loaded.origin.name != STDIN {
        status.offer_replay(&loaded.origin.run_command);
    }
    display.summarize(&status, &job.spec.job.output.url);
    display::conclude(&status, options.json)
}

/// A script's packages come along unasked, and others may be able to read the job.
fn note_data_files(job: &MapReduceJob) {
    let names = job.spec.job.files().iter().map(|file| file.name.as_str());
    let names: Vec<_> = names.filter(|name| !name.ends_with(".py")).collect();
    if !names.is_empty() {
        let notice = format!("beside its source, the job brings {}", names.join(", "));
        eprintln!("{}", display::notice_line(&notice));
    }
}

fn print(mut job: MapReduceJob, uploads: &[Upload], options: &SubmitOptions) -> CommandResult {
    if let Some(upload) = uploads.first() {
        return Err(wrong_call(format!(
            "{} is binary or large, so a printed job cannot hold it; \
             put it in S3 and give that url in files, or submit without --print",
            upload.source.display()
        )));
    }
    if options.cluster.namespace.is_some() {
        job.metadata.namespace = options.cluster.namespace.clone();
    }
    let mut resource = serde_json::to_value(job)?;
    mapreduce_crds::prune_nulls(&mut resource);
    let yaml = serde_saphyr::to_string(&resource)?;
    std::io::stdout().write_all(yaml.as_bytes())?;
    Ok(Exit::Done)
}

fn choose_name(metadata: &mut ObjectMeta, options: &SubmitOptions) -> Result<(), &'static str> {
    if options.name.is_some() {
        metadata.name = options.name.clone();
    }
    if let Some(prefix) = &options.generate_name {
        let name = metadata.name.take();
        let stem = match prefix.as_str() {
            "" => name.as_deref().unwrap_or("job"),
            given => given,
        };
        metadata.generate_name = Some(format!("{}-", stem.trim_end_matches('-')));
    }
    if metadata.name.is_none() && metadata.generate_name.is_none() {
        return Err("the job has no name; set metadata.name, or pass --name");
    }
    Ok(())
}

fn print_name(job: &MapReduceJob, json: bool) -> std::io::Result<()> {
    let mut stdout = std::io::stdout();
    if json {
        let place = serde_json::json!({"name": job.name_any(), "namespace": job.namespace()});
        writeln!(stdout, "{place}")
    } else {
        writeln!(stdout, "{}", job.name_any())
    }
}

async fn follow_until_stopped(
    jobs: Api<MapReduceJob>,
    job: &MapReduceJob,
    display: &mut ProgressDisplay,
) -> Result<MapReduceJobStatus, Fatal> {
    let stop = runtime::stop_signal()?;
    tokio::select! {
        status = follow(jobs, job, display) => status,
        () = stop => {
            let name = job.name_any();
            let message = format!("detached; the job goes on, see: mapreduce status {name}");
            Err(Fatal::new(Exit::Unknown, message))
        }
    }
}
