//! `mapreduce columns`: what a job would find in an input.

use anyhow::anyhow;
use mapreduce_job::{Input, InputFormat, Location};
use mapreduce_storage::{Stores, input};
use std::io::{self, Write};

use crate::args::{ColumnsOptions, TableFormat};
use crate::display::printable;
use crate::exit::{CommandResult, Exit, wrong_call};
use crate::paths::absolute;

pub fn print(options: &ColumnsOptions) -> CommandResult {
    Location::parse(&options.url).map_err(wrong_call)?;
    let url = absolute(&options.url, &std::env::current_dir()?);
    let files = input::list(Stores::of_process(), &url, None, None)?;
    let first = files
        .first()
        .ok_or_else(|| anyhow!("no input matches {url}"))?;
    let Some(format) = options
        .format
        .map(input_format)
        .or_else(|| InputFormat::by_suffix(&first.url))
    else {
        let advice = "add --format Csv, Json or Parquet";
        return Err(wrong_call(format!(
            "the name {} tells no format; {advice}",
            first.url
        )));
    };
    let settings = Input {
        url: Some(url.clone()),
        format: Some(format),
        delimiter: options.delimiter.clone(),
        rows_at: options.rows_at.clone(),
        ..Input::default()
    };
    settings.validate().map_err(wrong_call)?;
    let mut stdout = io::stdout().lock();
    for (name, type_name) in mapreduce::describe_columns(&url, &settings, files)? {
        writeln!(stdout, "{}\t{}", printable(&name), printable(&type_name))?;
    }
    Ok(Exit::Done)
}

fn input_format(format: TableFormat) -> InputFormat {
    match format {
        TableFormat::Csv => InputFormat::Csv,
        TableFormat::Json => InputFormat::Json,
        TableFormat::Parquet => InputFormat::Parquet,
    }
}
