//! `mapreduce validate`: checks a job file and runs nothing.

use mapreduce_crds::{CronMapReduceJob, MapReduceJob, MapReduceJobSpec, file::JobFile};
use mapreduce_job::Problem;
use std::path::Path;

use crate::exit::{CommandResult, Exit, mistake_in};
use crate::job_file::{self, check_spec};

pub fn validate(path: &Path, base: Option<&Path>, for_cluster: bool) -> CommandResult {
    let file = job_file::read_with_base(path, base, &[])?;
    let checked = if file.is_cron_job() {
        check_cron_job(&file)
    } else {
        check_job(&file, for_cluster)
    };
    checked.map_err(|message| mistake_in(path.display(), message))?;
    eprintln!("{} is valid", path.display());
    Ok(Exit::Done)
}

fn check_job(file: &JobFile, for_cluster: bool) -> Result<(), String> {
    let job: MapReduceJob = file.resource()?;
    let check = if for_cluster {
        check_for_cluster
    } else {
        check_spec
    };
    check(&job.spec).map_err(|problem| file.explain("spec", &problem))
}

/// A scheduled job can only run in a cluster.
fn check_cron_job(file: &JobFile) -> Result<(), String> {
    let cron: CronMapReduceJob = file.resource()?;
    let spec = mapreduce_operator::check_schedule(&cron.spec)
        .map_err(|problem| file.explain("spec", &problem))?;
    check_for_cluster(&spec).map_err(|problem| file.explain("spec.jobTemplate.spec", &problem))
}

fn check_for_cluster(spec: &MapReduceJobSpec) -> Result<(), Problem> {
    check_spec(spec)?;
    spec.validate_for_cluster()
}
