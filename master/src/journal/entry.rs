//! The journal's entries.

use mapreduce_job::ListingId;
use mapreduce_protocol::{
    Batch, FileRange, InputFile, Packages, Part, Split, Staged, Success, Totals,
};
use serde::{Deserialize, Serialize};

use crate::assumptions::Assumptions;
use crate::scheduler::StoredPack;
use crate::stage_result::StageResult;

/// How this release encodes entries: each is an [`Entry`] in `mapreduce_protocol::wire`'s format.
///
/// A release that changes it must still read the [`Decision`] of this one, as `format_0.rs` does
/// for the one before. A commit that has begun must be finished by whoever comes next.
pub(super) const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Entry {
    /// The files of an input. Each input is listed once, so all rounds and masters read the same.
    Listing {
        id: ListingId,
        files: Vec<FileRange>,
    },
    /// The job's `files` that are not local, as all workers must get them.
    JobFiles(Vec<InputFile>),
    /// The job's Python packages, as all workers must get them.
    Packages(Packages),
    /// With `reuse`, the name that the first master found for users' code, if it found one.
    CodeNamed(Option<String>),
    /// A stage's tasks. A second plan for a stage starts it over.
    Plan(Plan),
    /// What a stage's maps add up to when their outputs have this digest.
    /// A finished map itself is journaled only once its output can outlive its worker.
    MapsDone {
        stage: u32,
        digest: u64,
        totals: Totals,
    },
    /// Some maps' output lies in a store.
    MapsStored { stage: u32, stored: StoredPack },
    /// A task has written its part.
    PartDone {
        stage: u32,
        part: u32,
        success: Success,
    },
    /// A stage other than the last is done.
    StageDone { stage: u32, result: StageResult },
    /// A worker that the next master should wait for.
    WorkerJoined(String),
    /// A worker that it need not wait for.
    WorkerLeft(String),
    /// How the job ends. From here on no master runs a task of it.
    Decision(Decision),
}

/// A stage's tasks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub batch: Batch,
    /// Each map's input.
    pub splits: Vec<Split>,
    /// As in [`crate::Replay::slots`].
    pub slots: Option<u32>,
    pub assumptions: Assumptions,
    /// What would make the step faster.
    pub hints: Vec<String>,
}

/// How a job ends. Whichever master holds the claim carries it out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Decision {
    /// Replace the output.
    Commit(Commit),
    /// Say why the job failed, and drop its work.
    Fail(FailureReport),
    /// Only drop its work.
    Abort,
}

/// All that a commit does.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Commit {
    /// The earlier output's `_SUCCESS`, which goes first.
    pub old_manifest: Option<OldFile>,
    /// The parts and side files to publish.
    pub files: Vec<Staged>,
    /// What earlier jobs have left that the new files do not replace.
    pub surplus: Vec<OldFile>,
    /// With `ReplacePartitions`, all earlier parts. Should the commit never be finished, they show
    /// which folders it has not touched.
    #[serde(default)]
    pub earlier_parts: Vec<OldFile>,
    /// The content of `_skipped/records.jsonl`, if anything was skipped.
    pub skipped: String,
    /// The content of `_SUCCESS`, which comes last.
    pub manifest: String,
}

/// A file that was there before a commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct OldFile {
    /// Its name below the output.
    pub name: String,
    /// The version that the decision saw. A decision of format 0 has noted none.
    pub version: Option<String>,
}

/// The content of the files under `_failed/`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FailureReport {
    pub cause: String,
    pub plan: String,
}

impl Entry {
    /// The staged files that the entry is the first to name.
    pub(super) fn new_staged(&self) -> Vec<Staged> {
        match self {
            Self::PartDone { success, .. } => success.staged().cloned().collect(),
            Self::MapsDone { totals, .. } => totals.side_files.clone(),
            Self::MapsStored { stored, .. } => {
                let maps = stored.maps.iter();
                maps.flat_map(|map| map.totals.side_files.clone()).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The intermediate files that the entry is the first to name.
    pub(super) fn new_intermediates(&self) -> impl Iterator<Item = &InputFile> {
        let parts = match self {
            Self::PartDone { success, .. } => success.parts(),
            _ => &[],
        };
        let archive = match self {
            Self::Packages(packages) => packages.archive.as_ref(),
            _ => None,
        };
        parts.iter().filter_map(Part::intermediate).chain(archive)
    }
}
