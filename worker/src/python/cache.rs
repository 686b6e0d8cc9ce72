//! Keeps installed packages between the runs on one machine.

use anyhow::{Context, Result};
use std::path::PathBuf;
use std::{env, fs};
use twox_hash::XxHash3_64;

use super::install::{Downloads, install};
use super::interpreter::Interpreter;

/// The folder that holds these packages. The first call for an interpreter installs them there.
pub fn packages(python: &Interpreter, requirements: &[String]) -> Result<PathBuf> {
    let identity = python.identity()?;
    let key = serde_json::json!([identity.version, identity.platform, requirements]);
    let root = root()?;
    let hash = XxHash3_64::oneshot(key.to_string().as_bytes());
    let folder = root.join(format!("{hash:016x}"));
    if folder.is_dir() {
        return Ok(folder);
    }

    let unusable = || {
        format!(
            "cannot keep packages in {}; set XDG_CACHE_HOME",
            root.display()
        )
    };
    fs::create_dir_all(&root).with_context(unusable)?;
    let unfinished = tempfile::tempdir_in(&root).with_context(unusable)?;
    eprintln!("installing {}", requirements.join(", "));
    install(python, requirements, unfinished.path(), Downloads::Kept)?;
    match fs::rename(unfinished.path(), &folder) {
        // Another process was faster, and all must use the same versions.
        Err(_) if folder.is_dir() => {}
        renamed => renamed.with_context(unusable)?,
    }
    Ok(folder)
}

fn root() -> Result<PathBuf> {
    let cache = match env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty()) {
        Some(cache) => PathBuf::from(cache),
        None => {
            let home = env::var_os("HOME").context("to keep packages, set HOME")?;
            PathBuf::from(home).join(".cache")
        }
    };
    Ok(std::path::absolute(cache)?.join("mapreduce/packages"))
}
