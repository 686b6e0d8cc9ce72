//! The index: which work is stored, by its name.
//!
//! Its file is a digest, and then the index in `mapreduce_protocol::wire`'s format. No other
//! release needs to read it, since none would come up with the same names.

use mapreduce_job::Counters;
use mapreduce_job::table::InputSchema;
use mapreduce_protocol::{FoundSchemas, Pack, PartCopy, Totals, wire};
use mapreduce_storage::reuse::Digest;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

use super::names::Name;

#[derive(Serialize, Deserialize)]
pub(super) struct Index {
    pub release: String,
    /// The job's `reuse.version`.
    pub version: Option<String>,
    pub entries: BTreeMap<Name, Entry>,
    /// The markers of the other runs for whose sake its run has deleted nothing.
    pub spared: BTreeSet<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Entry {
    Stage(StoredStage),
    /// The output of a map with a shuffle.
    MapOutput(PackedOutput),
    /// The part of a map with no shuffle.
    MapPart {
        copies: Vec<PartCopy>,
        counters: Counters,
    },
    /// What the planner has been told of some files.
    Schemas(FoundSchemas),
    /// A run has had these settings, or this code. It only serves to say what has changed.
    Seen,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredStage {
    pub maps: u32,
    pub reduces: u32,
    pub schemas: Vec<Option<InputSchema>>,
    pub kept_schema: Option<Vec<u8>>,
    /// The files of all of its parts, in order.
    pub copies: Vec<PartCopy>,
    pub counters: Counters,
    pub hints: Vec<String>,
    /// The work that it was made of. That is kept for the day when some of its input changes.
    pub made_of: Vec<Name>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PackedOutput {
    pub pack: Pack,
    /// Its number in the pack.
    pub member: u32,
    pub checksum: u64,
    pub counters: Counters,
}

impl Entry {
    /// The URL of each file that the entry needs. One that could not be stored has none.
    pub fn files(&self) -> Vec<Option<&str>> {
        match self {
            Self::Stage(StoredStage { copies, .. }) | Self::MapPart { copies, .. } => {
                copies.iter().map(|copy| copy.url.as_deref()).collect()
            }
            Self::MapOutput(output) => vec![Some(&output.pack.url)],
            Self::Schemas(_) | Self::Seen => Vec::new(),
        }
    }
}

/// Says why work with these totals must be done anew in each run, if it must.
pub(crate) fn check_storable(totals: &Totals) -> Result<(), String> {
    // What was bad may have been so by chance, and each run must count it against its own limits.
    if !totals.skipped.is_empty() {
        return Err("a task has skipped bad input".into());
    }
    if !totals.side_files.is_empty() {
        return Err("a task has written side files".into());
    }
    Ok(())
}

/// Why an index, or some of it, is of no use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Flaw {
    Damaged,
    OtherRelease,
    OtherVersion,
}

impl Index {
    pub fn to_bytes(&self) -> Vec<u8> {
        let content = wire::encode(self);
        [Digest::of(&content).into_bytes(), content].concat()
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Flaw> {
        match bytes.split_at_checked(Digest::CHARACTERS) {
            Some((digest, content)) if digest == Digest::of(content).as_bytes() => {
                wire::decode(content).map_err(|_| Flaw::OtherRelease)
            }
            _ => Err(Flaw::Damaged),
        }
    }
}
