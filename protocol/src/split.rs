//! What a map task reads.

use serde::{Deserialize, Serialize};
use std::{ops::Range, sync::Arc};

/// A file as it was listed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputFile {
    /// Where it is.
    pub url: String,
    /// Pins the content: an ETag, or a local file's identity and times.
    /// It is empty where nothing pins it, as for a replica or a file that never changes.
    pub version: String,
    /// Its bytes.
    pub size: u64,
    /// If a `_SUCCESS` lists it as a part of a table: how many of its folders hold columns of that.
    #[serde(default)]
    pub table_folders: Option<usize>,
}

/// Which nodes have an input's bytes on their disks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Placement {
    /// None. Every worker can read the bytes from their store.
    #[default]
    Store,
    /// These nodes have a copy in their caches. The store has the bytes too.
    Cached(Vec<String>),
    /// Only these nodes have the bytes. Other workers read them through a worker there.
    Nodes(Vec<String>),
}

impl Placement {
    /// The nodes that have the bytes.
    pub fn holders(&self) -> &[String] {
        match self {
            Self::Store => &[],
            Self::Cached(nodes) | Self::Nodes(nodes) => nodes,
        }
    }
}

/// The records of a file that begin in `start..end`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileRange {
    /// The file.
    pub file: InputFile,
    /// The first byte.
    pub start: u64,
    /// The byte after the last.
    pub end: u64,
    /// Where the bytes lie.
    pub placement: Placement,
}

impl FileRange {
    /// All of a file, read from its store.
    pub fn whole(file: InputFile) -> Self {
        Self {
            start: 0,
            end: file.size,
            file,
            placement: Placement::Store,
        }
    }
}

/// A stretch of one input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Piece {
    /// Bytes of a file.
    File(FileRange),
    /// Numbers of a `Range` input.
    Numbers(Range<u64>),
    /// A split that a custom reader has named.
    Custom(String),
}

impl Piece {
    /// Its size in bytes. A number counts as one, and a custom split has no known size.
    pub fn bytes(&self) -> u64 {
        match self {
            Self::File(range) => range.end - range.start,
            Self::Numbers(numbers) => numbers.end - numbers.start,
            Self::Custom(_) => 0,
        }
    }

    /// The bytes of a file that it stands for, if it is of that kind.
    pub fn file_range(&self) -> Option<&FileRange> {
        match self {
            Self::File(range) => Some(range),
            Self::Numbers(_) | Self::Custom(_) => None,
        }
    }
}

/// A map task's input: pieces of one of the stage's inputs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Split {
    /// The input's position among the stage's.
    pub input: usize,
    /// What to read, in order. A stage with no input at all has one split with no pieces.
    /// They are shared, since the master has each split in its plan and in its schedule.
    pub pieces: Arc<[Piece]>,
}

impl Split {
    /// The size of its pieces.
    pub fn bytes(&self) -> u64 {
        self.pieces.iter().map(Piece::bytes).sum()
    }

    /// Those of its pieces that are bytes of files.
    pub fn file_ranges(&self) -> impl Iterator<Item = &FileRange> {
        self.pieces.iter().filter_map(Piece::file_range)
    }
}

/// Asks the worker on another node for bytes of an input that lies there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReadRequest {
    /// The input's position among the stage's.
    pub input: usize,
    /// The piece that the bytes are read for.
    pub range: FileRange,
    /// The first byte to read.
    pub offset: u64,
    /// How many to read. Fewer come back only at the end of the file or of the cached copy.
    pub length: u64,
}
