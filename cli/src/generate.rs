//! Files that are made from the types and the command line.

use clap::CommandFactory;
use std::io::Write;

use crate::args::{Cli, Generated};
use crate::{Ended, Exit};

pub fn print(what: Generated) -> Ended {
    let text = match what {
        Generated::Crds => mapreduce_crds::definitions()
            .iter()
            .map(|crd| Ok(format!("---\n{}", serde_saphyr::to_string(crd)?)))
            .collect::<anyhow::Result<_>>()?,
        Generated::Schema => format!("{:#}\n", mapreduce_crds::json_schema()),
        Generated::Fields => mapreduce_crds::reference(),
    };
    std::io::stdout().write_all(text.as_bytes())?;
    Ok(Exit::Done)
}

pub fn completions(shell: clap_complete::Shell) -> Ended {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "mapreduce", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(Exit::Done)
}
