//! The rules for URLs, sizes and programs, which several parts of a job have.

use crate::input::S3;
use crate::location::Location;
use crate::problem::{Checked, Problem};
use crate::program::Program;
use crate::quantity::Quantity;

pub(super) fn check_url(url: &str, s3: Option<&S3>) -> Checked<Location> {
    let location = Location::parse(url).map_err(|message| Problem::new("url", message))?;
    if let Some(s3) = s3 {
        let is_http =
            |endpoint: &String| endpoint.starts_with("http://") || endpoint.starts_with("https://");
        Problem::unless(
            s3.endpoint.as_ref().is_none_or(is_http),
            "s3.endpoint",
            "must start with https:// or http://",
        )?;
        Problem::unless(
            s3.anonymous != Some(true) || s3.node_role != Some(true),
            "s3.nodeRole",
            "cannot go with anonymous",
        )?;
    }
    Ok(location)
}

pub(super) fn check_program(path: &str, program: Option<&Program>) -> Checked {
    let Some(program) = program else {
        return Ok(());
    };
    let kinds = [
        program.function.is_some(),
        program.command.is_some(),
        program.python.is_some(),
    ];
    Problem::unless(
        kinds.iter().filter(|is_given| **is_given).count() == 1,
        path,
        "needs exactly one of function, command and python",
    )?;
    if let Some(python) = &program.python {
        return Problem::unless(
            is_module_and_name(python),
            &format!("{path}.python"),
            "must be module:name, such as words:split for the function split in words.py",
        );
    }
    let Some(command) = &program.command else {
        return Ok(());
    };
    Problem::unless(
        program.args.is_none(),
        path,
        "args is for functions; put a command's arguments in its list",
    )?;
    Problem::unless(
        command.first().is_some_and(|name| !name.is_empty()),
        path,
        "the command is empty",
    )
}

fn is_module_and_name(text: &str) -> bool {
    text.split_once(':').is_some_and(|(module, name)| {
        !module.is_empty() && !module.ends_with(".py") && !name.is_empty()
    })
}

pub(super) fn check_size(path: &str, size: &Quantity) -> Checked<u64> {
    size.bytes().map_err(|message| Problem::new(path, message))
}
