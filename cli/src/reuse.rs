//! Tells a master whose stored work it uses, and what that work was computed with.

use anyhow::Context;
use mapreduce_crds::ReuseContext;
use mapreduce_job::Job;
use mapreduce_master::ReuseSetup;
use std::collections::BTreeMap;
use std::hash::Hasher;
use std::io::Read;
use std::path::Path;
use twox_hash::XxHash3_64;

use crate::job_file::LoadedJob;

const BUFFER_BYTES: usize = 256 << 10;

pub fn in_cluster(context: ReuseContext) -> anyhow::Result<ReuseSetup> {
    Ok(ReuseSetup {
        namespace: context.namespace,
        name: context.name,
        release: release()?,
        environment: Ok(context.environment),
    })
}

/// `job` has absolute paths, and `variables` are its literal `env`.
pub fn on_this_machine(
    loaded: &LoadedJob,
    job: &Job,
    variables: &BTreeMap<String, String>,
) -> anyhow::Result<ReuseSetup> {
    let name = match loaded.resource.reuse_name() {
        Some(name) => name.to_owned(),
        None => path_of_job_file(loaded),
    };
    let is_searched = |path: &String| job.executable_file().is_none() && !path.starts_with('/');
    let environment = if job.executable.as_ref().is_some_and(is_searched) {
        Err("the executable is left to a search of the PATH; give its path".into())
    } else {
        Ok(format!("{variables:?}"))
    };
    Ok(ReuseSetup {
        namespace: loaded.resource.reuse_namespace().into(),
        name,
        release: release()?,
        environment,
    })
}

/// The same from whichever folder the job is run.
fn path_of_job_file(loaded: &LoadedJob) -> String {
    let origin = &loaded.origin;
    let folder = origin.folder.canonicalize();
    let mut path = folder.unwrap_or_else(|_| origin.folder.clone());
    if let Some(name) = Path::new(&origin.name).file_name() {
        path.push(name);
    }
    path.display().to_string()
}

/// Builds between two releases share a version number, so this program's own bytes count too.
/// Nobody chooses them to collide, and a fast hash keeps a rerun's start short.
fn release() -> anyhow::Result<String> {
    let unreadable = "cannot read this program's own file";
    let mut program = std::fs::File::open("/proc/self/exe").context(unreadable)?;
    let mut hasher = XxHash3_64::new();
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        match program.read(&mut buffer).context(unreadable)? {
            0 => break,
            count => hasher.write(&buffer[..count]),
        }
    }
    let version = env!("CARGO_PKG_VERSION");
    Ok(format!("{version}+{:016x}", hasher.finish()))
}
