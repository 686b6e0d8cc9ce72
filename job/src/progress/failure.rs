//! Why a job failed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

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
    /// The program's stderr. Of a long one it has the start and the end.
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
    pub(super) fn halve_longest_text(&mut self) -> bool {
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
            Keep::End => text.replace_range(..middle, "…"),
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
