//! Reads the journals of release 0.1.0, whose entries are protobuf messages.
//!
//! A commit that such a journal has decided is finished. Any other work in it is dropped.

use mapreduce_protocol::Staged;
use mapreduce_storage::output::layout::{CAUSE, FAILED_PLAN, SKIPPED, SUCCESS};
use prost::{DecodeError, Message};

use super::entry::{Commit, Decision, OldFile};

#[derive(Message)]
struct OldEntry {
    #[prost(message, optional, tag = "5")]
    commit: Option<OldCommit>,
}

#[derive(Message)]
struct OldCommit {
    #[prost(message, repeated, tag = "1")]
    files: Vec<OldStaged>,
    #[prost(string, repeated, tag = "2")]
    surplus: Vec<String>,
    #[prost(string, tag = "3")]
    manifest: String,
    #[prost(string, tag = "4")]
    skipped: String,
}

#[derive(Message)]
struct OldStaged {
    #[prost(string, tag = "1")]
    url: String,
    #[prost(string, tag = "2")]
    upload: String,
    #[prost(string, repeated, tag = "3")]
    chunks: Vec<String>,
    #[prost(uint64, tag = "4")]
    size: u64,
    #[prost(fixed64, tag = "5")]
    attempt: u64,
}

/// What to do about a journal with these entries.
pub(super) fn decision(entries: &[Vec<u8>]) -> Result<Decision, DecodeError> {
    for entry in entries {
        if let Some(commit) = OldEntry::decode(entry.as_slice())?.commit {
            return Ok(Decision::Commit(convert(commit)));
        }
    }
    Ok(Decision::Abort)
}

fn convert(old: OldCommit) -> Commit {
    let any_version = |name| OldFile {
        name,
        version: None,
    };
    let staged = |file: OldStaged| Staged {
        url: file.url,
        upload: file.upload,
        chunks: file.chunks,
        size: file.size,
        attempt: file.attempt,
    };
    // That release deleted these without naming them in its decision.
    let reports = [SKIPPED, CAUSE, FAILED_PLAN].map(String::from);
    Commit {
        old_manifest: Some(any_version(SUCCESS.into())),
        files: old.files.into_iter().map(staged).collect(),
        surplus: old
            .surplus
            .into_iter()
            .chain(reports)
            .map(any_version)
            .collect(),
        earlier_parts: Vec::new(),
        skipped: old.skipped,
        manifest: old.manifest,
    }
}
