//! What a plan takes on trust to save a pass over its input.
//!
//! Tasks check each assumption against all that they read. If one is refuted, the stage is planned
//! again without it. So an assumption can cost time, but never changes a result.

use serde::{Deserialize, Serialize};

use crate::halt::Halt;
use crate::scheduler::Stop;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Assumptions {
    /// No row of a CSV or JSON file spans a line end at which the file is cut, and no text file
    /// that is cut turns out to be compressed or in UTF-16.
    pub cuts_are_sound: bool,
    /// The first rows of a JSON input show all of its columns and their types.
    pub first_rows_tell_schema: bool,
}

/// Why a batch of a stage has no result.
pub(crate) enum Setback {
    /// A file was cut inside a row.
    BadCut,
    /// The first rows did not tell the schema.
    SchemaOutgrown,
    Halt(Halt),
}

impl<E: Into<Halt>> From<E> for Setback {
    fn from(cause: E) -> Self {
        Self::Halt(cause.into())
    }
}

impl Setback {
    pub fn of(stop: Stop) -> Self {
        match stop {
            Stop::BadCut => Self::BadCut,
            Stop::SchemaOutgrown => Self::SchemaOutgrown,
            Stop::Failed { failure, .. } => Self::Halt(Halt::Failed(failure)),
        }
    }
}

impl Assumptions {
    pub const ALL: Self = Self {
        cuts_are_sound: true,
        first_rows_tell_schema: true,
    };

    /// The assumptions for the next plan, if there is any use in one.
    pub fn after(self, setback: Setback) -> Result<Self, Halt> {
        match setback {
            Setback::BadCut if self.cuts_are_sound => Ok(Self {
                cuts_are_sound: false,
                ..self
            }),
            Setback::SchemaOutgrown if self.first_rows_tell_schema => Ok(Self {
                first_rows_tell_schema: false,
                ..self
            }),
            Setback::BadCut => Err(Halt::failed(
                "a file does not parse, though it is read whole",
            )),
            Setback::SchemaOutgrown => Err(Halt::failed(
                "a row does not fit the schema that all rows gave",
            )),
            Setback::Halt(halt) => Err(halt),
        }
    }
}
