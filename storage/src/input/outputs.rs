//! The reader's half of a commit: of a job's output, read only what its `_SUCCESS` lists.
//!
//! Manifests are read after the listing. If an output is replaced in between, then a listed file is
//! missing or has changed, and a task refuses a file that has changed.

use mapreduce_job::Location;
use mapreduce_process::map_on_threads;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::listing::Listing;
use super::pattern::is_hidden;
use crate::error::{Error, Kind, Result};
use crate::folder::{Folder, below};
use crate::output::layout::{CLAIM, SUCCESS};
use crate::output::{Claim, Manifest};
use crate::store::{Entry, Store};

/// How many folders are looked at at once.
const PARALLEL: usize = 16;
/// So many local folders are worth a thread.
const LOCAL_SHARE: usize = 32;

/// What a folder is.
enum State {
    /// No output of ours.
    Plain,
    /// A whole output.
    Committed(Box<Manifest>),
    /// An output whose job still runs, or has died. Its visible files may be half a commit.
    Unfinished,
}

/// A folder that may be an output.
struct Candidate {
    folder: Folder,
    /// Whether the listing saw our files in it. It sees nothing above its root.
    is_marked: bool,
}

/// The files of an input that may be read.
pub(super) struct Committed {
    pub files: Vec<Entry>,
    /// As in [`mapreduce_protocol::InputFile::table_folders`], by path.
    pub table_folders: HashMap<String, usize>,
}

/// The listed files, less those that lie in an output and are no part of it.
/// Refuses an output that is not whole.
pub(super) fn committed_files(store: &Arc<dyn Store>, listing: Listing) -> Result<Committed> {
    let root = &listing.pattern.root;
    let mut manifests = Vec::new();
    let mut unfinished = Vec::new();
    let candidates = candidates(store, &listing);
    for (candidate, state) in candidates.iter().zip(states(root, &candidates)?) {
        let location = &candidate.folder.location;
        match state {
            State::Plain => {}
            State::Committed(manifest) if concerns(location, &manifest, root) => {
                manifests.push((location, *manifest));
            }
            State::Committed(_) => {}
            State::Unfinished => unfinished.push(location),
        }
    }
    check_finished(&unfinished, &listing)?;
    if manifests.is_empty() {
        return Ok(Committed {
            files: listing.files,
            table_folders: HashMap::new(),
        });
    }
    let committed = check_whole(&manifests, &listing)?;
    let outputs = paths(manifests.iter().map(|(location, _)| *location));
    let mut files = listing.files;
    files.retain(|file| {
        let is_in_output = folders_above(&file.path).any(|folder| outputs.contains(folder));
        !is_in_output || committed.contains(&file.path)
    });
    Ok(Committed {
        files,
        table_folders: table_folders(&manifests),
    })
}

fn table_folders(manifests: &[(&Location, Manifest)]) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    for (output, manifest) in manifests {
        if manifest.table.is_some() {
            for part in &manifest.parts {
                counts.insert(output.join(&part.name).path, part.name.matches('/').count());
            }
        }
    }
    counts
}

fn candidates(store: &Arc<dyn Store>, listing: &Listing) -> Vec<Candidate> {
    let root = &listing.pattern.root;
    let candidate = |path: &str, is_marked| {
        let location = Location {
            bucket: root.bucket.clone(),
            path: path.into(),
        };
        let store = store.clone();
        let folder = Folder { store, location };
        Candidate { folder, is_marked }
    };
    let marked = listing.marked.iter().map(|path| candidate(path, true));
    // A hidden folder, such as `_logs`, is no part of the output that it lies in.
    let above = folders_above(&root.path)
        .take_while(|folder| !is_hidden(below(folder, &root.path)))
        .map(|path| candidate(path, false));
    marked.chain(above).collect()
}

fn states(root: &Location, candidates: &[Candidate]) -> Result<Vec<State>> {
    // A look at a local folder takes less time than the start of a thread.
    let least_share = if root.is_local() { LOCAL_SHARE } else { 1 };
    let states = map_on_threads(candidates, PARALLEL, least_share, Candidate::state);
    states.into_iter().collect()
}

impl Candidate {
    fn state(&self) -> Result<State> {
        if !self.is_marked && !self.has_claim_or_manifest()? {
            return Ok(State::Plain);
        }
        if let Some(state) = self.state_by_manifest()? {
            return Ok(state);
        }
        if let Some(claim) = self.folder.read(CLAIM)?
            && Claim::parse(&claim.bytes).is_ok_and(|claim| claim.may_be_mid_commit())
        {
            return Ok(State::Unfinished);
        }
        // The commit may have ended between the two reads.
        Ok(self.state_by_manifest()?.unwrap_or(State::Plain))
    }

    /// None if there is no `_SUCCESS`.
    fn state_by_manifest(&self) -> Result<Option<State>> {
        let Some(success) = self.folder.read(SUCCESS)? else {
            return Ok(None);
        };
        match Manifest::parse(&self.folder.location, &success.bytes) {
            Ok(manifest) => Ok(Some(State::Committed(manifest.into()))),
            Err(_) => Ok(Some(State::Plain)),
        }
    }

    fn has_claim_or_manifest(&self) -> Result<bool> {
        // In this order, because a job writes its manifest before its claim goes.
        for name in [CLAIM, SUCCESS] {
            match self.folder.store.head(&self.folder.path(name)) {
                Ok(Some(_)) => return Ok(true),
                Ok(None) => {}
                // Credentials may reach no further up than the input itself.
                Err(error) if error.kind == Kind::Invalid => {}
                Err(error) => return Err(error),
            }
        }
        Ok(false)
    }
}

/// False if the URL names something within the output that its job did not write.
fn concerns(output: &Location, manifest: &Manifest, root: &Location) -> bool {
    let is_in_root = |location: &Location| root.relative(location).is_some();
    is_in_root(output)
        || manifest
            .files()
            .any(|file| is_in_root(&output.join(&file.name)))
}

/// An unfinished output that shows no file is left out, like one whose job has yet to start.
/// But it is refused if the URL names it, or if there is nothing else to read.
fn check_finished(unfinished: &[&Location], listing: &Listing) -> Result<()> {
    if unfinished.is_empty() {
        return Ok(());
    }
    let files = listing.files.iter();
    let with_files: HashSet<_> = files.flat_map(|file| folders_above(&file.path)).collect();
    for output in unfinished {
        let is_named = output.relative(&listing.pattern.root).is_some();
        if is_named || with_files.is_empty() || with_files.contains(output.path.as_str()) {
            return Err(Error::invalid(format!(
                "the input {output} is the output of a job that has not finished its commit, \
                 so it has no {SUCCESS}; wait for that job, or run it again"
            )));
        }
    }
    Ok(())
}

/// The paths of the files that the manifests list and the pattern matches. All must be there.
fn check_whole(manifests: &[(&Location, Manifest)], listing: &Listing) -> Result<HashSet<String>> {
    let files = listing.files.iter();
    let sizes: HashMap<_, _> = files.map(|file| (&file.path, file.size)).collect();
    let mut committed = HashSet::new();
    for (output, manifest) in manifests {
        for file in manifest.files() {
            let location = output.join(&file.name);
            if !listing.pattern.matches(&location) {
                continue;
            }
            let flaw = match sizes.get(&location.path) {
                Some(&size) if size == file.size => {
                    committed.insert(location.path);
                    continue;
                }
                Some(size) => format!("has {size} bytes in place of {}", file.size),
                None => "is missing".into(),
            };
            return Err(Error::invalid(format!(
                "the input {output} is damaged, or was replaced just now: \
                 its {SUCCESS} lists {}, which {flaw}",
                file.name
            )));
        }
    }
    Ok(committed)
}

fn paths<'a>(locations: impl Iterator<Item = &'a Location>) -> HashSet<&'a str> {
    locations.map(|location| location.path.as_str()).collect()
}

/// The folders that a path lies in, nearest first. The last is the top of its store.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    fn parent<'a>(path: &&'a str) -> Option<&'a str> {
        match path.rsplit_once('/') {
            _ if matches!(*path, "" | "/") => None,
            Some(("", _)) => Some("/"),
            Some((folder, _)) => Some(folder),
            None => Some(""),
        }
    }
    std::iter::successors(parent(&path), parent)
}
