//! What a job that has ended leaves for people and for later jobs to read.

use mapreduce_job::{Counters, Location, Progress, StepProgress, TaskCounts};
use serde::{Deserialize, Serialize};

use super::layout::{CAUSE, SUCCESS};
use super::table::Table;
use crate::error::{Error, Kind, Result};
use crate::folder::Folder;

/// The content of `_SUCCESS`. Users store it, so every later release must read it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    /// The format's version.
    pub version: u32,
    /// The id of the job that wrote the output.
    pub job: String,
    /// How the rows are stored, if the parts hold rows with known columns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<Table>,
    /// The parts, in order.
    pub parts: Vec<ManifestFile>,
    /// What tasks left in their side folders.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub side_files: Vec<ManifestFile>,
    /// The map tasks of all steps.
    pub maps: u64,
    /// The reduce tasks of all steps.
    pub reduces: u64,
    /// The job's counters.
    pub counters: Counters,
    /// The figures of each step. The first release wrote none.
    #[serde(default)]
    pub steps: Vec<StepProgress>,
}

/// A file of an output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ManifestFile {
    /// Its name below the output.
    pub name: String,
    /// Its bytes.
    pub size: u64,
}

/// Whole folders of an output with `partitionBy`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Partitions {
    /// How their rows are stored.
    pub table: Table,
    /// Their files.
    pub parts: Vec<ManifestFile>,
}

impl Manifest {
    /// The version that this release writes.
    pub const VERSION: u32 = 1;

    /// Reads an output's `_SUCCESS`, if it has one.
    pub fn read(folder: &Folder) -> Result<Option<Self>> {
        let found = folder.read(SUCCESS)?;
        found
            .map(|object| Self::parse(&folder.location, &object.bytes))
            .transpose()
    }

    /// Reads the bytes of the `_SUCCESS` of the output at `location`.
    pub fn parse(location: &Location, bytes: &[u8]) -> Result<Self> {
        serde_json::from_slice(bytes).map_err(|_| {
            let message =
                format!("the output {location} holds a {SUCCESS} that no mapreduce job wrote");
            Error::new(Kind::Invalid, message)
        })
    }

    /// The parts, and then the side files.
    pub fn files(&self) -> impl Iterator<Item = &ManifestFile> {
        self.parts.iter().chain(&self.side_files)
    }

    /// The final figures of the job that wrote the output.
    pub fn into_progress(self) -> Progress {
        let all = |total| TaskCounts {
            total,
            completed: total,
        };
        Progress {
            maps: all(self.maps),
            reduces: all(self.reduces),
            counters: self.counters,
            steps: self.steps,
            ..Progress::default()
        }
    }
}

/// The content of `_failed/cause.json`: how a job failed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cause {
    /// The job's id.
    pub job: String,
    /// Its last figures, with the failure.
    #[serde(flatten)]
    pub progress: Progress,
}

impl Cause {
    /// Reads what the last job at an output left, if it failed.
    pub fn read(folder: &Folder) -> Result<Option<Self>> {
        let found = folder.read(CAUSE)?;
        Ok(found.and_then(|object| serde_json::from_slice(&object.bytes).ok()))
    }
}
