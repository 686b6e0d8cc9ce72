//! Names the Python code that changes with no new version: editable installs, and `PYTHONPATH`.

use mapreduce_storage::reuse::Digest;
use mapreduce_storage::{Folder, Result, Stores};
use percent_encoding::percent_decode_str;
use serde_json::Value;

const CODE_SUFFIXES: [&str; 2] = [".py", ".so"];

/// The digest of a package's code, if its `direct_url.json` says that it is editable.
pub(super) fn of_editable(origin: &str) -> Option<String> {
    let origin: Value = serde_json::from_str(origin).ok()?;
    if origin["dir_info"]["editable"] != true {
        return None;
    }
    let url = percent_decode_str(origin["url"].as_str()?);
    Some(digest_of(&url.decode_utf8_lossy()))
}

/// The digest of each folder of `PYTHONPATH`. A relative one lies among the job's own files.
pub(super) fn on_python_path() -> Vec<String> {
    let Ok(path) = std::env::var("PYTHONPATH") else {
        return Vec::new();
    };
    let folders = path.split(':').filter(|folder| folder.starts_with('/'));
    folders.map(digest_of).collect()
}

/// Code that cannot be read gets a name that never comes up again, so its work is not reused.
fn digest_of(folder: &str) -> String {
    read_code(folder).unwrap_or_else(|error| {
        tracing::warn!(%error, "cannot tell whether Python code has changed");
        format!("{:?}", std::time::SystemTime::now())
    })
}

fn read_code(url: &str) -> Result<String> {
    let folder = Folder::open(Stores::of_process(), url, None)?;
    let mut digest = Digest::default();
    for file in folder.list_where("", &may_lead_to_code)? {
        if is_code(&file.path)
            && let Some(content) = folder.read(&file.path)?
        {
            digest.update(format!("{} {}\n", file.path, Digest::of(&content.bytes)).as_bytes());
        }
    }
    Ok(digest.finish())
}

fn is_code(name: &str) -> bool {
    CODE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// No module lies in a folder with a dot in its name. A project's own environment has versions.
fn may_lead_to_code(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    is_code(name) || !(name.contains('.') || name == "site-packages")
}
