//! What a job reports: the same in a terminal, in `--json` and in a resource's status.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt};

/// Counts by name. A program's own are called `group.name`.
pub type Counters = BTreeMap<String, i64>;

/// The names of the counters that the engine keeps.
#[expect(missing_docs, reason = "docs/jobs.md explains them to users")]
pub mod counter {
    pub const MAP_INPUT_RECORDS: &str = "mapInputRecords";
    pub const MAP_OUTPUT_RECORDS: &str = "mapOutputRecords";
    pub const REDUCE_INPUT_GROUPS: &str = "reduceInputGroups";
    pub const REDUCE_OUTPUT_RECORDS: &str = "reduceOutputRecords";
    pub const SKIPPED_RECORDS: &str = "skippedRecords";
    pub const SKIPPED_FILES: &str = "skippedFiles";
}

/// How far a job is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Progress {
    /// The step that runs now, or ran last.
    pub step: String,
    /// Map tasks of the steps planned so far.
    pub maps: TaskCounts,
    /// Reduce tasks of the steps planned so far.
    pub reduces: TaskCounts,
    /// Workers in contact with the master.
    pub workers: u32,
    /// Task attempts started, retries and backups included.
    pub attempts: u64,
    /// The engine's and the programs' counters, from each task's winning attempt.
    pub counters: Counters,
    /// Input read by finished maps.
    pub input_bytes: InputBytes,
    /// Map output read by finished reduces.
    pub shuffle_bytes: InputBytes,
    /// What the job waits for, if it cannot go on.
    pub waiting: Option<String>,
    /// What would make the job faster, such as splitting one huge gzip file.
    pub hints: Vec<String>,
    /// What the job did about an earlier run, such as resuming from its work.
    pub notices: Vec<String>,
    /// Why the job failed.
    pub failure: Option<Failure>,
}

impl Progress {
    /// Shortens the report until its JSON fits in `bytes`, giving up the least useful parts first.
    pub fn trimmed(mut self, bytes: usize) -> Self {
        // Each turn of the loop writes out all that is left, so what cannot fit goes beforehand.
        self.drop_program_counters_past(bytes);
        while serde_json::to_string(&self).is_ok_and(|json| json.len() > bytes) {
            if !self.shorten() {
                break;
            }
        }
        self
    }

    fn drop_program_counters_past(&mut self, bytes: usize) {
        const LEAST_JSON_AROUND_NAME: usize = r#""":0,"#.len();
        let mut used = 0;
        self.counters.retain(|name, _| {
            used += name.len() + LEAST_JSON_AROUND_NAME;
            used <= bytes || !is_program_counter(name)
        });
    }

    /// Gives up one thing, and says whether there was any left.
    fn shorten(&mut self) -> bool {
        if self.hints.pop().is_some() {
            return true;
        }
        let last_of_programs = self.counters.keys().rfind(|name| is_program_counter(name));
        if let Some(name) = last_of_programs.cloned() {
            self.counters.remove(&name);
            return true;
        }
        if self.notices.pop().is_some() {
            return true;
        }
        if let Some(failure) = &mut self.failure
            && failure.halve_longest_text()
        {
            return true;
        }
        self.counters.pop_last().is_some()
    }
}

fn is_program_counter(name: &str) -> bool {
    name.contains('.')
}

/// Finished tasks, of how many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TaskCounts {
    /// All tasks.
    pub total: u64,
    /// Tasks that have finished.
    pub completed: u64,
}

/// Bytes by where they came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct InputBytes {
    /// From the reader's own node.
    pub local: u64,
    /// From S3 or from another worker.
    pub remote: u64,
}

/// Why a job failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Failure {
    /// The cause.
    pub message: String,
    /// The step that failed.
    pub step: Option<String>,
    /// The task that failed, as `mapreduce run --task` takes it.
    pub task: Option<String>,
    /// The file that the task was reading.
    pub input: Option<String>,
    /// The record's byte offset in that file; for a command, where its input began.
    pub offset: Option<u64>,
    /// The program's exit status, or 128 plus the signal that ended it.
    pub exit_code: Option<i32>,
    /// The end of the program's stderr.
    pub stderr_tail: Option<String>,
}

impl Failure {
    /// A failure that belongs to no task.
    pub fn new(message: impl fmt::Display) -> Self {
        Self {
            message: message.to_string(),
            ..Self::default()
        }
    }

    /// Cuts the longest text in half, and says whether any was long enough for that.
    fn halve_longest_text(&mut self) -> bool {
        const SHORT_ENOUGH: usize = 64;
        enum Keep {
            Start,
            End,
        }
        let texts = [
            (Some(&mut self.message), Keep::Start),
            (self.stderr_tail.as_mut(), Keep::End),
            (self.input.as_mut(), Keep::End),
            (self.step.as_mut(), Keep::Start),
        ];
        let longest = texts
            .into_iter()
            .filter_map(|(text, keep)| Some((text?, keep)))
            .filter(|(text, _)| text.len() > SHORT_ENOUGH)
            .max_by_key(|(text, _)| text.len());
        let Some((text, keep)) = longest else {
            return false;
        };
        let middle = text.floor_char_boundary(text.len() / 2);
        match keep {
            Keep::Start => text.truncate(middle),
            Keep::End => text.replace_range(..middle, ""),
        }
        true
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)?;
        let offset = self.offset.map(|offset| offset.to_string());
        for (name, value) in [
            ("step", &self.step),
            ("task", &self.task),
            ("input", &self.input),
            ("offset", &offset),
        ] {
            if let Some(value) = value {
                write!(f, "\n  {name}: {value}")?;
            }
        }
        if let Some(tail) = &self.stderr_tail {
            f.write_str("\n  stderr:")?;
            for line in tail.lines() {
                write!(f, "\n    {line}")?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for Failure {}
