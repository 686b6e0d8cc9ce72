//! Turns Hadoop's flags and properties into a job.

use anyhow::{Context, Result, bail, ensure};
use mapreduce_job::{
    Compression, Faults, File, Input, Job, Output, Partition, Program, Quantity, Step, Switch,
};
use std::collections::BTreeMap;

use super::environment::{self, PhaseVariables};
use super::flags::Flags;
use super::properties::{
    CODEC, COMPRESS, MAX_SPLIT_SIZE, MIN_SPLIT_SIZE, Properties, REDUCES, TASK_TIMEOUT,
};
use super::{keys, unsupported};
use crate::paths::last_name;

const NEEDS_INPUT_AND_OUTPUT: &str = "-input and -output are needed";
/// Hadoop's default block size, which is the size of a split unless a property says otherwise.
const BLOCK_BYTES: u64 = 128 << 20;

pub(super) struct Translation {
    pub job: Job,
    /// The job's `env`.
    pub variables: BTreeMap<String, String>,
    /// Hadoop's properties that cannot change the result, and have no effect here.
    pub unused_properties: Vec<String>,
}

/// `base_files` are the names of the files that the job has apart from those in the flags.
pub(super) fn translate(mut flags: Flags, base_files: &[&str]) -> Result<Translation> {
    ensure!(!flags.inputs.is_empty(), NEEDS_INPUT_AND_OUTPUT);
    let output_url = flags.output.take().context(NEEDS_INPUT_AND_OUTPUT)?;
    let mut variables = flags.properties.as_variables();
    variables.extend(flags.variables.clone());

    let step = take_step(&mut flags, base_files)?;
    let mut properties = flags.properties;
    let split_size = take_split_size(&mut properties)?;
    let input = |url| Input {
        url: Some(url),
        split_size: split_size.clone(),
        ..Input::default()
    };
    let job = Job {
        inputs: flags.inputs.into_iter().map(input).collect(),
        steps: vec![step],
        output: Output {
            url: output_url,
            compression: take_compression(&mut properties)?,
            ..Output::default()
        },
        files: Some(flags.files).filter(|files| !files.is_empty()),
        faults: Some(take_faults(&mut properties)?).filter(|faults| *faults != Faults::default()),
        ..Job::default()
    };
    Ok(Translation {
        job,
        variables,
        unused_properties: unsupported::check(properties.into_remaining())?,
    })
}

fn take_step(flags: &mut Flags, base_files: &[&str]) -> Result<Step> {
    let reducers = flags.properties.take_parsed(REDUCES)?.unwrap_or(1);
    let keys = keys::take(&mut flags.properties, reducers > 0)?;
    let variables = PhaseVariables::take(&mut flags.properties, &flags.variables)?;
    let mut shipped = base_files.to_vec();
    shipped.extend(flags.files.iter().map(|file| file.name.as_str()));
    let prepare = |program: Option<Program>, assignments| {
        let mut program = program?;
        use_shipped_names(&mut program, &flags.files);
        environment::set_for(&mut program, assignments, &shipped);
        Some(program)
    };

    let mut step = Step {
        map: prepare(flags.mapper.take(), &variables.map),
        key: Some(keys.key),
        ..Step::default()
    };
    if reducers > 0 {
        // A combiner runs in the map task.
        step.combine = prepare(flags.combiner.take(), &variables.map);
        let reducer = prepare(flags.reducer.take(), &variables.reduce);
        step.reduce = Some(reducer.unwrap_or(Program::function("identity")));
        step.partition = Some(Partition {
            count: Some(reducers),
            fields: keys.partition_fields,
            ..Partition::default()
        });
    }
    Ok(step)
}

/// A command may name a shipped file by its path here. A task finds it by its name.
fn use_shipped_names(program: &mut Program, files: &[File]) {
    for word in program.command.iter_mut().flatten() {
        if let Some(file) = files.iter().find(|file| file.url.as_ref() == Some(word)) {
            *word = file.name.clone();
        }
    }
}

fn take_split_size(properties: &mut Properties) -> Result<Option<Quantity>> {
    let maximum = properties
        .take(MAX_SPLIT_SIZE)
        .map(|size| Quantity::new(&size));
    // Hadoop's default is 0 or 1, depending on its version.
    let minimum = properties.take_parsed::<u64>(MIN_SPLIT_SIZE)?;
    let Some(minimum) = minimum.filter(|bytes| *bytes > 1) else {
        return Ok(maximum);
    };
    let otherwise = match maximum {
        Some(size) => size.bytes().map_err(anyhow::Error::msg)?,
        None => BLOCK_BYTES,
    };
    Ok(Some(Quantity::new(&minimum.max(otherwise).to_string())))
}

fn take_compression(properties: &mut Properties) -> Result<Option<Compression>> {
    let codec = properties.take(CODEC).unwrap_or("DefaultCodec".into());
    if properties.take_parsed(COMPRESS)? != Some(true) {
        return Ok(None);
    }
    match last_name(&codec, '.') {
        "GzipCodec" => Ok(Some(Compression::Gzip)),
        "ZStandardCodec" => Ok(Some(Compression::Zstd)),
        _ => bail!("{CODEC}={codec} is not supported; use GzipCodec or ZStandardCodec"),
    }
}

/// Hadoop has each setting for maps and for reduces, and a job has one for both.
fn take_faults(properties: &mut Properties) -> Result<Faults> {
    let mut faults = Faults::default();
    if let Some(milliseconds) = properties.take_parsed::<u64>(TASK_TIMEOUT)? {
        let seconds = u32::try_from(milliseconds.div_ceil(1000)).unwrap_or(u32::MAX);
        faults.task_timeout_seconds = Some(seconds);
    }
    for phase in ["map", "reduce"] {
        let attempts = properties.take_parsed(&format!("mapreduce.{phase}.maxattempts"))?;
        faults.max_attempts = faults.max_attempts.max(attempts);
        if properties.take_parsed(&format!("mapreduce.{phase}.speculative"))? == Some(false) {
            faults.backup_tasks = Some(Switch::Disabled);
        }
    }
    Ok(faults)
}
