//! Files that are made from the types and the command line.

use clap::CommandFactory;
use std::io::Write;

use crate::args::{Cli, Generated};
use crate::exit::{CommandResult, Exit};

pub fn print(what: Generated) -> CommandResult {
    let text = match what {
        Generated::Crds => crds_as_yaml()?,
        Generated::Schema => format!("{:#}\n", mapreduce_crds::json_schema()),
        Generated::Fields => mapreduce_crds::reference(),
    };
    std::io::stdout().write_all(text.as_bytes())?;
    Ok(Exit::Done)
}

fn crds_as_yaml() -> anyhow::Result<String> {
    let mut documents = String::new();
    for crd in mapreduce_crds::definitions() {
        documents += "---\n";
        documents += &serde_saphyr::to_string(&crd)?;
    }
    Ok(documents)
}

pub fn completions(shell: clap_complete::Shell) -> CommandResult {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "mapreduce", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(Exit::Done)
}
