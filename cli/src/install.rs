//! `mapreduce install`: copies the engine into a pod whose image has nothing of ours.

use anyhow::Context;
use mapreduce_worker::python::Interpreter;
use std::{fs, io, path::Path};

use crate::exit::{CommandResult, Exit};

/// Copies this program to `to`. With `python`, our Python package goes beside it.
pub fn install(to: &Path, python: bool) -> CommandResult {
    let program = std::env::current_exe()?;
    fs::copy(&program, to).with_context(|| format!("cannot write {}", to.display()))?;
    if python {
        let package = program.with_file_name(Interpreter::PACKAGE_FOLDER);
        copy_folder(&package, &to.with_file_name(Interpreter::PACKAGE_FOLDER))
            .with_context(|| format!("cannot copy {}", package.display()))?;
    }
    Ok(Exit::Done)
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let copy = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &copy)?;
        } else {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}
