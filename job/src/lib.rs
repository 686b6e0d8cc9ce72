//! What a job computes: its types, defaults and validation. Nothing here does I/O.

mod input;
pub mod limits;
mod location;
mod output;
mod progress;
mod quantity;
mod stage;
mod step;
mod validate;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use input::{
    Cache, Codec, Input, InputFormat, Locality, LocalityMode, Node, OnMissingNode, S3,
};
pub use location::Location;
pub use output::{Compression, IfExists, Output, OutputFormat};
pub use progress::{Counters, Failure, InputBytes, Progress, TaskCounts, counter};
pub use quantity::Quantity;
pub use stage::{Destination, ListingId, Source, Stage, StageInput, part_name};
pub use step::{Arg, Function, Key, Method, Order, Partition, Program, Step};
pub use validate::Problem;

/// The computation of a job, without the pods that run it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    /// What the first step reads. One key's values reach a reducer in this order, files by name.
    pub inputs: Vec<Input>,
    /// The map and reduce steps. Each reads the one before it.
    pub steps: Vec<Step>,
    /// Where the last step's parts go.
    pub output: Output,
    /// Files put in each task's working folder, executable.
    pub files: Option<Vec<File>>,
    /// A Rust program built on the mapreduce library: a `files` name or a path in the image.
    /// Its functions join the built-in ones.
    pub executable: Option<String>,
    /// How failures are handled.
    pub faults: Option<Faults>,
}

/// A file that tasks find in their working folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct File {
    /// The name in the working folder.
    pub name: String,
    /// The file's text. Give this or `url`.
    pub content: Option<String>,
    /// Where to get the file: `s3://`, `file://` or a path relative to the job file. It is read with `output.s3`.
    pub url: Option<String>,
    /// Unpacks a .zip, .jar, .tar, .tar.gz or .tgz `url` into a folder called `name`.
    pub unpack: Option<bool>,
}

/// How failures are handled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Faults {
    /// How often a task's program may fail before the job does. Lost pods do not count. Default 4.
    #[schemars(range(min = 1))]
    pub max_attempts: Option<u32>,
    /// Fails an attempt that neither reads, writes nor reports for this long. 0 is never. Default 600.
    pub task_timeout_seconds: Option<u32>,
    /// Whether a straggler gets a second attempt on another node. Default Enabled.
    pub backup_tasks: Option<Switch>,
    /// How many records that keep failing a program may be left out. Default 0.
    pub skip_bad_records: Option<u32>,
    /// How many unreadable files, such as a truncated .gz, may be left out. Default 0.
    pub skip_bad_files: Option<u32>,
}

/// On or off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "the field that uses it says what is switched")]
pub enum Switch {
    Enabled,
    Disabled,
}

/// [`Faults`] with its defaults filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields of Faults")]
pub struct FaultPolicy {
    pub max_attempts: u32,
    pub task_timeout_seconds: u32,
    pub backup_tasks: bool,
    pub skip_bad_records: u32,
    pub skip_bad_files: u32,
}

impl Job {
    /// The fault settings with their defaults.
    pub fn fault_policy(&self) -> FaultPolicy {
        let faults = self.faults.clone().unwrap_or_default();
        FaultPolicy {
            max_attempts: faults.max_attempts.unwrap_or(4),
            task_timeout_seconds: faults.task_timeout_seconds.unwrap_or(600),
            backup_tasks: faults.backup_tasks != Some(Switch::Disabled),
            skip_bad_records: faults.skip_bad_records.unwrap_or(0),
            skip_bad_files: faults.skip_bad_files.unwrap_or(0),
        }
    }

    /// The files for the working folder.
    pub fn files(&self) -> &[File] {
        self.files.as_deref().unwrap_or_default()
    }

    /// Every input, the steps' own included, with its path in the job file.
    pub fn all_inputs(&self) -> impl Iterator<Item = (String, &Input)> {
        let first = self
            .inputs
            .iter()
            .enumerate()
            .map(|(i, input)| (format!("inputs[{i}]"), input));
        let later = self.steps.iter().enumerate().flat_map(|(s, step)| {
            let own = step.inputs.iter().flatten().enumerate();
            own.map(move |(i, input)| (format!("steps[{s}].inputs[{i}]"), input))
        });
        first.chain(later)
    }

    /// Every map, combine and reduce program.
    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        let of_steps = self
            .steps
            .iter()
            .flat_map(|step| [&step.map, &step.combine, &step.reduce]);
        of_steps
            .chain(self.all_inputs().map(|(_, input)| &input.map))
            .flatten()
    }

    /// Whether any program is not built in. Only then do tasks need folders of their own.
    pub fn runs_users_code(&self) -> bool {
        self.executable.is_some() || self.programs().any(|program| program.command.is_some())
    }

    /// The `executable`'s path below the job's files, if it is one of them or lies in one.
    pub fn executable_file(&self) -> Option<&str> {
        let path = self.executable.as_deref()?.trim_start_matches("./");
        self.files()
            .iter()
            .any(|file| path.split('/').next() == Some(&file.name))
            .then_some(path)
    }

    /// Every URL in the job, for rewriting.
    pub fn urls_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let later = self
            .steps
            .iter_mut()
            .flat_map(|step| step.inputs.iter_mut().flatten());
        let inputs = self
            .inputs
            .iter_mut()
            .chain(later)
            .filter_map(|input| input.url.as_mut());
        let files = self
            .files
            .iter_mut()
            .flatten()
            .filter_map(|file| file.url.as_mut());
        inputs.chain(files).chain([&mut self.output.url])
    }
}
