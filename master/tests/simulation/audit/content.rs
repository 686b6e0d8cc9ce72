//! Compares an output with the reference.

use mapreduce_storage::output::{Manifest, ManifestFile};
use std::collections::BTreeMap;

use crate::programs::{MAPPED, SALT_READ, SALT_WRITTEN, TASKS};
use crate::scenario::{recipe::Shuffle, reference::Expected};

/// The bytes of each file that a reader sees in the output, by name.
pub type Visible<'a> = BTreeMap<&'a str, &'a [u8]>;

/// The visible files must be just those that the manifest lists.
pub fn check_files(manifest: &Manifest, visible: &Visible) {
    let listed: BTreeMap<_, _> = manifest
        .files()
        .map(|file| (file.name.as_str(), file.size))
        .collect();
    let found: BTreeMap<_, _> = visible
        .iter()
        .map(|(name, bytes)| (*name, bytes.len() as u64))
        .collect();
    assert_eq!(found, listed, "the files differ from the manifest");
}

pub fn check_records(manifest: &Manifest, visible: &Visible, expected: &Expected) {
    let mut records = read(&manifest.parts, visible);
    if let Shuffle::Hash(parts) | Shuffle::Range(parts) = expected.last_shuffle {
        assert_eq!(manifest.parts.len(), parts as usize);
    }
    // The ranges must be in order as they are.
    if !matches!(expected.last_shuffle, Shuffle::Range(_)) {
        records.sort();
    }
    assert_eq!(records, expected.records, "the parts are wrong");

    let mut side_records = read(&manifest.side_files, visible);
    side_records.sort();
    assert_eq!(
        side_records, expected.side_records,
        "the side files are wrong"
    );

    let count = |name| manifest.counters.get(name).copied().unwrap_or(0);
    assert_eq!(count(MAPPED), expected.mapped as i64);
    assert_eq!(
        count(TASKS),
        (manifest.maps + manifest.reduces) as i64,
        "each task must count once"
    );
    assert_eq!(
        count(SALT_WRITTEN),
        count(SALT_READ),
        "the counters are of other attempts than the parts"
    );
}

fn read<'a>(files: &[ManifestFile], visible: &Visible<'a>) -> Vec<&'a str> {
    let text = |file: &ManifestFile| str::from_utf8(visible[file.name.as_str()]).unwrap();
    files.iter().map(text).flat_map(str::lines).collect()
}
