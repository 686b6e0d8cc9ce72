//! Groups files into maps so that a file that comes or goes leaves the other maps alone.
//!
//! Filling one map after another would not do, since one new file then moves every later cut.
//! Here each file draws a lot from its own name and size, and a low lot begins a group.

use mapreduce_job::{Job, Quantity, Source, Stage, StageInput};
use mapreduce_protocol::InputFile;
use mapreduce_storage::reuse::{Digest, path_below};
use std::collections::BTreeMap;
use std::ops::Range;

use super::essentials::has_users_programs;

/// The number of parts where the job names none. It cannot follow the input's size, since a stored
/// map's output is already cut into parts.
pub(crate) const DEFAULT_PARTS: u32 = 8;

const BUILT_IN_SPLIT_SIZE: &str = "64Mi";
/// Users' programs are slower, so a task of theirs gets less.
const PROGRAM_SPLIT_SIZE: &str = "8Mi";
/// On average a group weighs this fraction of a split, so few groups outgrow one.
const GROUPS_IN_SPLIT: u64 = 4;
/// The files with this many lowest lots always begin a group. So with few files each has a map of
/// its own, and with very many small ones a rerun does not make a request for each.
const LEAST_GROUPS: usize = 128;
/// What opening a file costs, in bytes read.
const FILE_COST: u64 = 4 << 10;

/// A file, as far as grouping looks at it.
pub(crate) struct Candidate<'a> {
    /// The same in every run that reads the file.
    pub key: &'a str,
    pub weight: u64,
}

/// What a file draws its lot from. An earlier stage's part has a new URL in each run, so it draws
/// from its entry in `digests`.
pub(crate) fn key_of<'a>(
    input: &StageInput,
    file: &'a InputFile,
    digests: &'a BTreeMap<String, String>,
) -> &'a str {
    match &input.source {
        Source::Files { url, .. } | Source::NodeFiles { url, .. } => path_below(url, &file.url),
        _ => &digests[&file.url],
    }
}

/// The size of a split where the job names none. It does not follow the input's total size.
pub(crate) fn default_split_size(job: &Job, stage: &Stage) -> Quantity {
    if has_users_programs(job, stage) {
        Quantity::new(PROGRAM_SPLIT_SIZE)
    } else {
        Quantity::new(BUILT_IN_SPLIT_SIZE)
    }
}

/// The positions of each group's files. A group may still be too large for one map.
pub(crate) fn groups(files: &[Candidate], split_bytes: u64) -> Vec<Range<usize>> {
    let lots: Vec<_> = files.iter().map(lot).collect();
    let mut lowest = lots.clone();
    lowest.sort_by(f64::total_cmp);
    let last_forced = lowest.get(LEAST_GROUPS - 1).unwrap_or(&f64::INFINITY);
    let threshold = last_forced.max(GROUPS_IN_SPLIT as f64 / split_bytes as f64);

    let mut groups: Vec<Range<usize>> = Vec::new();
    for (position, lot) in lots.into_iter().enumerate() {
        match groups.last_mut() {
            Some(group) if lot > threshold => group.end += 1,
            _ => groups.push(position..position + 1),
        }
    }
    groups
}

/// A number below 1 divided by the weight, so that the chance to begin a group grows with the size.
fn lot(file: &Candidate) -> f64 {
    const DIGITS: usize = 8;
    let digest = Digest::of(file.key.as_bytes());
    let drawn = u32::from_str_radix(&digest[..DIGITS], 16).expect("a digest is hexadecimal");
    let fraction = f64::from(drawn) / f64::from(u32::MAX);
    fraction / (file.weight + FILE_COST) as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    fn grouped(names: &[String], weight: u64) -> BTreeSet<Vec<String>> {
        let files: Vec<_> = names.iter().map(|key| Candidate { key, weight }).collect();
        let groups = groups(&files, 64 << 20).into_iter();
        groups.map(|group| names[group].to_vec()).collect()
    }

    fn names(count: usize) -> Vec<String> {
        (0..count).map(|day| format!("{day:05}.log")).collect()
    }

    #[test]
    fn few_or_large_files_are_alone_and_many_small_ones_share() {
        assert_eq!(grouped(&names(LEAST_GROUPS), 10).len(), LEAST_GROUPS);
        assert_eq!(grouped(&names(1000), 16 << 20).len(), 1000);
        assert!(grouped(&names(10_000), 10).len() <= LEAST_GROUPS + 1);
    }

    #[test]
    fn one_more_file_changes_at_most_three_groups() {
        let mut rng = fastrand::Rng::with_seed(15);
        for _ in 0..100 {
            let mut names = names(rng.usize(1..400));
            let weight = 1 << rng.u32(..26);
            let with = grouped(&names, weight);
            assert_eq!(with.iter().flatten().cloned().collect::<Vec<_>>(), names);
            names.remove(rng.usize(..names.len()));
            let without = grouped(&names, weight);
            assert!(with.difference(&without).count() <= 3);
            assert!(without.difference(&with).count() <= 3);
        }
    }
}
