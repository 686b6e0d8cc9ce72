//! `mapreduce status`: one look at a cluster job.

use kube::Api;
use mapreduce_crds::{MapReduceJob, Phase};
use std::io::Write;

use super::api::{connect, request};
use crate::args::ClusterOptions;
use crate::exit::{CommandResult, Exit, Fatal};
use crate::{display, runtime};

pub fn get(name: &str, options: &ClusterOptions) -> Result<MapReduceJob, Fatal> {
    runtime::single_threaded()?.block_on(async {
        let jobs = Api::<MapReduceJob>::default_namespaced(connect(options).await?);
        Ok(request(jobs.get(name)).await?.with_params_expanded())
    })
}

pub fn status(name: &str, json: bool, options: &ClusterOptions) -> CommandResult {
    let job = get(name, options)?;
    // A job has no status until the operator has seen it.
    let status = job.status.unwrap_or_default();
    if json {
        display::print_json(&status)?;
    } else {
        for notice in &status.progress.notices {
            writeln!(std::io::stdout(), "{}", display::notice_line(notice))?;
        }
        let text = display::describe(&status, &status.summary.duration, &job.spec.job.output.url);
        write!(std::io::stdout(), "{text}")?;
    }
    match status.phase {
        Phase::Failed => Ok(Exit::JobFailed),
        _ => Ok(Exit::Done),
    }
}
