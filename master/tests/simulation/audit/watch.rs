//! Follows every change to the store, and panics at the first that breaks a promise.

use mapreduce_storage::output::layout::{CLAIM, SUCCESS, WORK, is_hidden};
use mapreduce_storage::output::{Claim, Manifest};
use std::collections::{BTreeMap, BTreeSet};
use std::{rc::Rc, time::Duration};

use super::content::{self, Visible};
use super::landings::{Landing, Landings};
use crate::scenario::reference::Expected;
use crate::store::state::{Effect, Store};

/// Who has acted on the store.
#[derive(Clone, Copy)]
pub enum Actor<'a> {
    Master { process: &'a str, started: Duration },
    Worker { job: &'a str },
}

#[derive(Default)]
pub struct Watch {
    /// The output's path, with a slash at its end.
    output: String,
    /// The right output for each job id, where records flow.
    pub expected: BTreeMap<String, Rc<Expected>>,
    /// The paths of the files and the ids of the uploads that no job has made.
    pub foreign: BTreeSet<String>,
    /// The claim as it is stored.
    pub claim: Claim,
    /// The job of each `_SUCCESS` that was ever written, in order.
    pub commits: Vec<String>,
    /// The job whose commit has proved impossible, if none has succeeded since.
    pub lost_commit: Option<String>,
    /// Whether a fault has ruined an upload too late for any task to run again.
    pub has_late_loss: bool,
    /// The bytes of all pages of journals that were ever written.
    pub journal_bytes: u64,
    /// The process that last removed a `_SUCCESS`.
    manifest_remover: Option<String>,
    /// The last version of each visible file.
    versions: BTreeMap<String, String>,
    /// The uploads that a master has found to be there.
    checked: BTreeSet<String>,
    dropped_at: BTreeMap<String, Duration>,
    /// Whether a master has begun to look for what the claim's job has left.
    is_sweeping: bool,
    /// The files and uploads that came too late for their job's clean-up to see them.
    strays: BTreeSet<String>,
}

impl Watch {
    pub fn new(output_path: &str) -> Self {
        Self {
            output: format!("{output_path}/"),
            ..Self::default()
        }
    }

    /// The path of a name in the output.
    pub fn path(&self, name: &str) -> String {
        format!("{}{name}", self.output)
    }

    pub fn manifest(&self, store: &Store) -> Option<Manifest> {
        let file = store.files.get(&self.path(SUCCESS))?;
        Some(serde_json::from_slice(&file.bytes).unwrap())
    }

    /// The files that jobs have made visible in the output.
    pub fn visible<'a>(&self, store: &'a Store) -> Visible<'a> {
        let mut visible = Visible::new();
        for (path, file) in &store.files {
            if let Some(name) = path.strip_prefix(&self.output)
                && !is_hidden(name)
                && !self.foreign.contains(path)
            {
                visible.insert(name, &file.bytes);
            }
        }
        visible
    }

    /// Whether the journal's job has written its `_SUCCESS`, so that only its clean-up is left.
    pub fn is_past_commit(&self) -> bool {
        self.commits.last() == Some(&self.claim.job)
    }

    /// A lifecycle rule has aborted an upload.
    pub fn note_dropped(&mut self, upload: String, now: Duration) {
        self.has_late_loss |= self.checked.contains(&upload);
        self.dropped_at.insert(upload, now);
    }

    /// Judges the effects of one request, which changes at most one name that readers see.
    pub fn review(&mut self, store: &mut Store, actor: Actor, landings: &mut Landings) {
        let mut output_has_changed = false;
        for effect in std::mem::take(&mut store.effects) {
            match effect {
                Effect::Wrote(path) => {
                    output_has_changed |= self.concerns_readers(&path);
                    self.review_write(store, path, actor, landings);
                }
                Effect::Removed(path) => {
                    output_has_changed |= self.concerns_readers(&path);
                    self.review_removal(store, &path, actor, landings);
                }
                Effect::Opened { upload } => self.note_if_stray(upload, actor),
                Effect::Checked { upload } => {
                    self.checked.insert(upload);
                }
                Effect::CouldNotPublish { upload } => {
                    self.review_lost_commit(store, &upload, actor);
                    landings.note(Landing::CommitLost);
                }
                Effect::Listed(folder) => self.is_sweeping |= folder == self.path(WORK),
                Effect::ListedUploads => self.is_sweeping = true,
                Effect::RefusedFence => landings.note(Landing::FenceRefused),
                Effect::AcceptedFence => {}
            }
        }
        if output_has_changed {
            self.check_output(store);
        }
    }

    /// Where `_SUCCESS` exists, the visible files are the whole output of the job that it names.
    pub fn check_output(&self, store: &Store) {
        let Some(manifest) = self.manifest(store) else {
            return;
        };
        let visible = self.visible(store);
        content::check_files(&manifest, &visible);
        if let Some(expected) = self.expected.get(&manifest.job) {
            content::check_records(&manifest, &visible, expected);
        }
    }

    /// Nothing is left under `_work/` but the claim, and no upload is open.
    pub fn check_tidy(&self, store: &Store) {
        let work = store.list(&self.path(WORK)).into_iter();
        let mut left: Vec<_> = work.map(|entry| entry.path).collect();
        left.extend(store.uploads.keys().cloned());
        left.retain(|name| {
            *name != self.path(CLAIM) && !self.foreign.contains(name) && !self.strays.contains(name)
        });
        assert!(left.is_empty(), "a clean end has left {left:?}");
        assert!(!self.claim.has_work(), "a clean end has left a journal");
    }

    fn concerns_readers(&self, path: &str) -> bool {
        let name = path.strip_prefix(&self.output);
        name.is_some_and(|name| name == SUCCESS || !is_hidden(name))
    }

    fn review_write(&mut self, store: &Store, path: String, actor: Actor, landings: &mut Landings) {
        assert!(!self.foreign.contains(&path), "{path} was overwritten");
        let name = path.strip_prefix(&self.output);
        let name = name.expect("a job writes only below its output");
        let file = &store.files[&path];
        if name == CLAIM {
            self.set_claim(Claim::parse(&file.bytes).unwrap());
        } else if name == SUCCESS {
            self.commits.push(self.manifest(store).unwrap().job);
            if self.lost_commit.take().is_some() {
                landings.note(Landing::LostCommitReplaced);
            }
        } else if !is_hidden(name) {
            let before = self.versions.insert(path, file.version.clone());
            if before.as_ref() == Some(&file.version) {
                landings.note(Landing::SameBytesWrittenAgain);
            }
        } else if name.starts_with(WORK) {
            if let Actor::Master { .. } = actor {
                landings.note(Landing::JournalPageWritten);
                self.journal_bytes += file.bytes.len() as u64;
            }
            self.note_if_stray(path, actor);
        }
    }

    fn review_removal(&mut self, store: &Store, path: &str, actor: Actor, landings: &mut Landings) {
        assert!(!self.foreign.contains(path), "{path} was deleted");
        if path == self.path(CLAIM) {
            self.set_claim(Claim::default());
        } else if path == self.path(SUCCESS) {
            assert!(
                self.journal_has_commit(store) && !self.is_past_commit(),
                "a whole output has lost its {SUCCESS}, though no commit replaces it"
            );
            if let Actor::Master { process, .. } = actor {
                self.manifest_remover = Some(process.into());
            }
        } else if self.concerns_readers(path) {
            assert!(
                self.lost_commit.as_ref() != Some(&self.claim.job),
                "{path} was deleted because an upload is missing"
            );
            landings.note(Landing::SurplusPartRemoved);
        }
    }

    fn review_lost_commit(&mut self, store: &Store, upload: &str, actor: Actor) {
        self.lost_commit = Some(self.claim.job.clone());
        let is_spoilt = store.uploads.contains_key(upload);
        if is_spoilt {
            self.has_late_loss = true;
            return;
        }
        let dropped_at = self.dropped_at.get(upload);
        let dropped_at = *dropped_at.expect("no master discards what a commit needs");
        assert!(
            self.checked.contains(upload),
            "a commit began with no look at its staged files"
        );
        if let Actor::Master { process, started } = actor {
            assert!(
                started < dropped_at || self.manifest_remover.as_deref() != Some(process),
                "a master gave up the old output for files that were gone before it started"
            );
        }
    }

    /// A decision to commit holds the text of the new manifest.
    fn journal_has_commit(&self, store: &Store) -> bool {
        let pages = self.claim.pages.iter();
        let pages = pages.map(|name| &store.files[&self.path(name)].bytes);
        let mut journal = self.claim.entries.iter().chain(pages);
        journal.any(|bytes| String::from_utf8_lossy(bytes).contains("\"parts\": ["))
    }

    fn set_claim(&mut self, claim: Claim) {
        if claim.job != self.claim.job {
            self.is_sweeping = false;
        }
        self.claim = claim;
    }

    fn note_if_stray(&mut self, name: String, actor: Actor) {
        let is_in_charge = match actor {
            Actor::Master { process, .. } => process == self.claim.process && self.claim.has_work(),
            Actor::Worker { job } => job == self.claim.job,
        };
        if self.is_sweeping || !is_in_charge {
            self.strays.insert(name);
        }
    }
}
