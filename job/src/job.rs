//! A whole job, and the ways to walk over its parts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::faults::{FaultPolicy, Faults};
use crate::input::Input;
use crate::output::Output;
use crate::params::Params;
use crate::program::Program;
use crate::python::Python;
use crate::reuse::Reuse;
use crate::step::Step;

/// The computation of a job, without the pods that run it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    /// Names and their default values. `${params.NAME}` expands in URLs, `args` and `where`, and
    /// commands get the variable MAPREDUCE_PARAM_NAME.
    pub params: Option<Params>,
    /// What the first step reads. One key's values reach a reducer in this order, files by name.
    pub inputs: Vec<Input>,
    /// The map and reduce steps. Each reads the one before it. By default the job only copies.
    #[serde(default = "only_copy")]
    pub steps: Vec<Step>,
    /// Where the last step's parts go.
    pub output: Output,
    /// Files put in each task's working folder, executable.
    pub files: Option<Vec<File>>,
    /// A Rust program built on the mapreduce library: a `files` name or a path in the image.
    /// Its functions join the built-in ones.
    pub executable: Option<String>,
    /// The packages that Python programs import. With this field or a `python` program, a job that
    /// names no image gets the operator's Python image.
    pub python: Option<Python>,
    /// Keeps finished work, so that the next run does only what its changed files or steps need.
    pub reuse: Option<Reuse>,
    /// How failures are handled.
    pub faults: Option<Faults>,
}

fn only_copy() -> Vec<Step> {
    vec![Step::default()]
}

/// A file that tasks find in their working folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct File {
    /// The name in the working folder, or a path below it such as `helpers/text.py`.
    pub name: String,
    /// The file's text. Give this or `url`.
    pub content: Option<String>,
    /// Where to get the file, or a whole folder: `s3://`, `file://` or a path relative to the job
    /// file. It is read with `output.s3`.
    pub url: Option<String>,
    /// Unpacks a .zip, .jar, .tar, .tar.gz or .tgz `url` into a folder called `name`.
    pub unpack: Option<bool>,
}

impl File {
    /// The permissions in the working folder. Any file may be run. Tasks share it, so none may
    /// change it.
    pub const MODE: u32 = 0o555;

    /// What the working folder itself holds of it: the file, or its outermost folder.
    pub fn top_name(&self) -> &str {
        self.name.split_once('/').map_or(&self.name, |(top, _)| top)
    }
}

impl Job {
    /// The fault settings with their defaults.
    pub fn fault_policy(&self) -> FaultPolicy {
        self.faults.clone().unwrap_or_default().policy()
    }

    /// The files for the working folder.
    pub fn files(&self) -> &[File] {
        self.files.as_deref().unwrap_or_default()
    }

    /// Every input, the steps' own included, with its path in the job file.
    pub fn all_inputs(&self) -> impl Iterator<Item = (String, &Input)> {
        let mut inputs = Vec::new();
        for (index, input) in self.inputs.iter().enumerate() {
            inputs.push((format!("inputs[{index}]"), input));
        }
        for (position, step) in self.steps.iter().enumerate() {
            for (path, input) in step.own_inputs() {
                inputs.push((format!("steps[{position}].{path}"), input));
            }
        }
        inputs.into_iter()
    }

    /// Every input, the steps' own included, for rewriting.
    pub fn inputs_mut(&mut self) -> impl Iterator<Item = &mut Input> {
        let of_steps = self.steps.iter_mut().flat_map(Step::own_inputs_mut);
        self.inputs.iter_mut().chain(of_steps)
    }

    /// Every map, combine and reduce program.
    pub fn programs(&self) -> impl Iterator<Item = &Program> {
        let of_steps = self
            .steps
            .iter()
            .flat_map(|step| [&step.map, &step.combine, &step.reduce]);
        let of_inputs = self.all_inputs().map(|(_, input)| &input.map);
        of_steps.chain(of_inputs).flatten()
    }

    /// Whether any program is not built in. Only then do tasks need folders of their own.
    pub fn runs_users_code(&self) -> bool {
        self.executable.is_some() || self.has_commands() || self.has_python_programs()
    }

    /// Whether any program is a command.
    pub fn has_commands(&self) -> bool {
        self.programs().any(|program| program.command.is_some())
    }

    /// Whether any program is a Python function. Then each slot is an interpreter.
    pub fn has_python_programs(&self) -> bool {
        self.programs().any(|program| program.python.is_some())
    }

    /// Whether workers need an interpreter, for the job's functions or for its commands.
    pub fn needs_python(&self) -> bool {
        self.python.is_some() || self.has_python_programs()
    }

    /// The Python packages that the job asks for.
    pub fn requirements(&self) -> &[String] {
        match &self.python {
            Some(Python {
                requirements: Some(requirements),
            }) => requirements,
            _ => &[],
        }
    }

    /// The `executable`'s path below the job's files, if it is one of them or lies in one.
    pub fn executable_file(&self) -> Option<&str> {
        let path = self.executable.as_deref()?.trim_start_matches("./");
        let top_name = path.split('/').next()?;
        let is_in_files = self.files().iter().any(|file| file.top_name() == top_name);
        is_in_files.then_some(path)
    }

    /// Every URL in the job, for rewriting.
    pub fn urls_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let of_steps = self.steps.iter_mut().flat_map(Step::own_inputs_mut);
        let inputs = self.inputs.iter_mut().chain(of_steps);
        let input_urls = inputs.filter_map(|input| input.url.as_mut());
        let files = self.files.iter_mut().flatten();
        let file_urls = files.filter_map(|file| file.url.as_mut());
        let reuse_url = self.reuse.as_mut().map(|reuse| &mut reuse.url);
        let written_urls = reuse_url.into_iter().chain([&mut self.output.url]);
        input_urls.chain(file_urls).chain(written_urls)
    }
}
