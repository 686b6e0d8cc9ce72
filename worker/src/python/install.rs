//! Installs packages into a folder, with uv or pip.

use anyhow::{Result, bail};
use std::io;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::interpreter::Interpreter;

/// The installer's last lines name the cause.
const QUOTED_LINES: usize = 12;

/// What becomes of the files that the installer downloads.
#[derive(Clone, Copy)]
pub(super) enum Downloads<'a> {
    /// They go into the installer's own cache.
    Kept,
    /// They pass through this folder, as a pod has no home folder to keep them in.
    Discarded { scratch: &'a Path },
}

/// Resolves `requirements` for the interpreter, and installs them all into `folder`.
pub(super) fn install(
    python: &Interpreter,
    requirements: &[String],
    folder: &Path,
    downloads: Downloads,
) -> Result<()> {
    let run = |mut installer: Command| {
        if let Downloads::Discarded { scratch } = downloads {
            installer.env("TMPDIR", scratch);
            installer.envs([("UV_NO_CACHE", "1"), ("PIP_NO_CACHE_DIR", "1")]);
        }
        installer.args(["--quiet", "--target"]).arg(folder);
        installer.args(requirements).stdin(Stdio::null()).output()
    };
    let output = match run(uv(python)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => run(pip(python))?,
        output => output?,
    };
    if output.status.success() {
        return Ok(());
    }
    let complaint = complaint(&output);
    if complaint.ends_with("No module named pip") {
        bail!("the job has requirements, but there is neither uv nor pip; install one of them");
    }
    let (_, how) = mapreduce_process::describe_exit(output.status);
    bail!(
        "cannot install {}; check the names and versions, and that the index can be reached \
         (PIP_INDEX_URL names another, or UV_INDEX_URL for uv). The installer {how}:\n{complaint}",
        requirements.join(", ")
    )
}

fn uv(python: &Interpreter) -> Command {
    let mut command = Command::new("uv");
    command.args(["pip", "install", "--compile-bytecode", "--python"]);
    command.arg(python.program());
    command
}

fn pip(python: &Interpreter) -> Command {
    let mut command = Command::new(python.program());
    command.args(["-P", "-m", "pip", "install"]);
    command.args(["--no-input", "--disable-pip-version-check"]);
    command
}

fn complaint(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let lines: Vec<_> = text.trim().lines().collect();
    lines[lines.len().saturating_sub(QUOTED_LINES)..].join("\n")
}
