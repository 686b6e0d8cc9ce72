//! Holds the interpreter to a script's `requires-python`.

use anyhow::{Result, bail, ensure};
use mapreduce_worker::python::Interpreter;
use pep440_rs::{Version, VersionSpecifiers};
use serde::Deserialize;

/// What `mapreduce._identify` prints.
#[derive(Deserialize)]
struct Identity {
    program: String,
    version: Version,
}

pub(super) fn check(python: &Interpreter, required: &str) -> Result<()> {
    let Ok(versions) = required.parse::<VersionSpecifiers>() else {
        bail!("requires-python must compare versions, as \">=3.12\" does, and not be {required:?}");
    };
    let Identity { program, version } = identify(python)?;
    ensure!(
        versions.contains(&version),
        "its requires-python is {required:?}, but {program} is Python {version}; \
         install mapreduce-operator for a Python that fits, and use the mapreduce command that \
         it brings, or change requires-python"
    );
    Ok(())
}

fn identify(python: &Interpreter) -> Result<Identity> {
    let output = python.run_module("mapreduce._identify", &[]).output();
    let output = output.map_err(|error| python.cannot_start(&error))?;
    let printed = String::from_utf8_lossy(&output.stdout);
    // A `sitecustomize` module may have printed something first.
    if let Some(last_line) = printed.lines().last()
        && let Ok(identity) = serde_json::from_str(last_line)
    {
        return Ok(identity);
    }
    python.examine()?;
    let said = String::from_utf8_lossy(&output.stderr);
    bail!("Python did not tell its version\n{}", said.trim_end())
}
