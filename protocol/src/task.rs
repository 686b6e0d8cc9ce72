//! What the master asks of a worker.

use serde::{Deserialize, Serialize};

use crate::id::{AttemptId, TaskId};
use crate::result::Skipped;
use crate::reuse::PartCopy;
use crate::split::{Piece, Split};

/// One attempt at a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    /// The attempt.
    pub attempt: AttemptId,
    /// The task.
    pub id: TaskId,
    /// What to do.
    pub work: Work,
    /// Files to leave out.
    pub skip_files: Vec<Skipped>,
    /// How many bad records the worker may search for and leave out.
    pub may_skip: u32,
    /// If the program fails, find the record that it fails on and report that.
    pub locate: bool,
}

/// What a task does. An `input` is a position among the stage's inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Work {
    /// Map a split. Gives `Product::MapOutput`, or `Product::Parts` if there is no shuffle.
    Map(Split),
    /// Fetch, merge and reduce one part. Gives `Product::Parts`.
    Reduce,
    /// Make one task's part from stored copies. Gives `Product::Parts`, which end before the first
    /// copy that is damaged or missing.
    Restore(Vec<PartCopy>),
    /// Check the job's functions, and say what they can do. Gives `Product::Traits`.
    Describe,
    /// Resolve the job's Python packages, for all workers. Gives `Product::Packages`.
    ResolvePackages,
    /// List a `PerNode` or `Replicated` input on one node. Gives `Product::Files`.
    ListNode {
        /// What to list.
        input: usize,
        /// Where.
        node: String,
    },
    /// List the cache of a `Cached` input on one node. Gives `Product::CachedNames`.
    ListCache {
        /// Whose cache to list.
        input: usize,
        /// Where.
        node: String,
    },
    /// Ask a custom reader for its splits. Gives `Product::CustomSplits`.
    ListSplits {
        /// Whose reader to ask.
        input: usize,
    },
    /// Map a little of an input and return keys. Gives `Product::Samples`.
    Sample {
        /// What to sample.
        input: usize,
        /// Where.
        windows: Vec<SampleWindow>,
    },
    /// Parse a split of a CSV input and run no program. Gives `Product::CutsChecked`, or fails with
    /// `Fault::BadCut` just where a map of the split would if its program never failed.
    CheckCuts(Split),
    /// Find the schemas of some pieces of an input that is read as rows. Gives `Product::Schemas`.
    Inspect {
        /// The pieces.
        split: Split,
        /// How closely to look.
        inspection: Inspection,
    },
}

/// How closely [`Work::Inspect`] looks. A file that states its schema is never read further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Inspection {
    /// At the needed columns of each piece's first rows.
    FirstRows,
    /// At the needed columns of all rows.
    AllRows,
    /// At all columns of the first rows, for a message about one that is missing.
    AllColumns,
}

impl Work {
    /// The pieces of input that the task reads.
    pub fn pieces(&self) -> Vec<&Piece> {
        match self {
            Self::Map(split) | Self::CheckCuts(split) | Self::Inspect { split, .. } => {
                split.pieces.iter().collect()
            }
            Self::Sample { windows, .. } => windows.iter().map(|window| &window.piece).collect(),
            Self::Reduce
            | Self::Restore(_)
            | Self::Describe
            | Self::ResolvePackages
            | Self::ListNode { .. }
            | Self::ListCache { .. }
            | Self::ListSplits { .. } => Vec::new(),
        }
    }

    /// The size of those pieces.
    pub fn bytes(&self) -> u64 {
        self.pieces().into_iter().map(Piece::bytes).sum()
    }

    /// The node that the task must run on, if it cannot run elsewhere.
    pub fn node(&self) -> Option<&String> {
        match self {
            Self::ListNode { node, .. } | Self::ListCache { node, .. } => Some(node),
            _ => None,
        }
    }
}

/// A small piece of a map task's input, read to learn its keys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SampleWindow {
    /// What to read.
    pub piece: Piece,
    /// The map task whose split it lies in.
    pub map: u32,
}
