//! One job's stored work, as one run sees it: read at its start, added to after each stage, and
//! cleared up once it has succeeded.
//!
//! Nothing is locked. A run adds an index of its own after each stage, and never changes a file.
//! At its end it replaces all indexes by one, and deletes what it has not used.
//!
//! Runs of one job may overlap, so each has a *marker* while it lasts. A run that finds another's
//! at its end leaves the clearing up to a later one. A killed run's marker stays, so a marker
//! counts only until a run has spared it and a further one has begun. Should its run still be alive
//! then, it loses stored work and computes that again.
//!
//! No error here ends the job, and no request waits for an outage to pass.

use mapreduce_job::{Job, Reuse, S3};
use mapreduce_protocol::Staged;
use mapreduce_storage::reuse::layout::{
    index_name, is_index, is_marker, is_ours, marker_name, owner_folder,
};
use mapreduce_storage::{Folder, Result, locate};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::index::{Entry, Flaw, Index};
use super::names::Name;
use super::setup::ReuseSetup;
use crate::io::Io;

pub(crate) struct StoredWork {
    io: Io,
    /// The URL of the owner's folder.
    url: String,
    settings: Option<S3>,
    /// The run's id, which names its own folder in that one.
    run: String,
    release: String,
    version: Option<String>,
    /// The name of those two.
    pub edition: Name,
    /// The markers whose runs are taken to be over.
    stale_markers: BTreeSet<String>,
    /// This run's own.
    marker: String,
    /// What was wrong with the stored work.
    pub(super) flaw: Option<Flaw>,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    entries: BTreeMap<Name, Entry>,
    /// The names that this run has found or added.
    used: BTreeSet<Name>,
    /// Those that it has added, and that no index has yet.
    unsaved: BTreeSet<Name>,
    /// Those that the running stage has found or added.
    recent: BTreeSet<Name>,
}

impl StoredWork {
    /// It makes one listing, and reads each index. A run that has succeeded leaves only one.
    pub async fn open(
        io: &Io,
        job: &Job,
        reuse: &Reuse,
        setup: &ReuseSetup,
        run: &str,
    ) -> Result<Self> {
        let folder = owner_folder(&setup.namespace, &setup.name);
        let version = reuse.version.as_ref().map(ToString::to_string);
        let marker = marker_name(&job.output.url);
        let mut work = Self {
            io: io.clone(),
            url: locate(&reuse.url)?.join(&folder).to_string(),
            settings: job.output.s3.clone(),
            run: run.into(),
            release: setup.release.clone(),
            edition: Name::of(&(&setup.release, &version)),
            version,
            stale_markers: BTreeSet::new(),
            marker: format!("{run}/{marker}"),
            flaw: None,
            state: RefCell::default(),
        };
        work.set_marker().await;
        let names = work.request(our_files).await?;
        let urls = names.iter().map(|name| work.url_of(name)).collect();
        // This run holds the claim of its output, so no other is at work there.
        let of_same_output = names.iter().filter(|name| name.ends_with(&marker));
        work.stale_markers = of_same_output.cloned().collect();
        let indexes = work.request(|folder| read_indexes(folder, names)).await?;
        for index in indexes {
            if let Err(flaw) = index.and_then(|index| work.adopt(index, &urls)) {
                work.flaw = Some(flaw);
            }
        }
        Ok(work)
    }

    /// Work that can only be read is still of use, and each stage says if it cannot store its own.
    async fn set_marker(&self) {
        let marker = self.marker.clone();
        let written = self.request(move |folder| folder.write_new(&marker, &[]));
        if let Err(error) = written.await {
            tracing::warn!(%error, "cannot write to reuse.url");
        }
    }

    /// For a run that does not succeed. It deletes no work.
    pub async fn remove_marker(&self) -> Result<()> {
        let marker = self.marker.clone();
        self.request(|folder| folder.delete(&[marker])).await
    }

    /// Takes those of an index's entries whose files are all among these `urls`.
    fn adopt(&mut self, index: Index, urls: &BTreeSet<String>) -> std::result::Result<(), Flaw> {
        self.stale_markers.extend(index.spared);
        if index.release != self.release {
            return Err(Flaw::OtherRelease);
        }
        if index.version != self.version {
            return Err(Flaw::OtherVersion);
        }
        let exists = |file: &Option<&str>| file.is_some_and(|url| urls.contains(url));
        let mut outcome = Ok(());
        for (name, entry) in index.entries {
            if entry.files().iter().all(exists) {
                self.state.get_mut().entries.insert(name, entry);
            } else {
                outcome = Err(Flaw::Damaged);
            }
        }
        outcome
    }

    /// The URL of the folder in which this run stores its work.
    pub fn own_folder(&self) -> String {
        self.url_of(&self.run)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.state.borrow().entries.is_empty()
    }

    /// The work of this name. It is kept for the next run.
    pub fn find(&self, name: &Name) -> Option<Entry> {
        let mut state = self.state.borrow_mut();
        let entry = state.entries.get(name)?.clone();
        state.used.insert(name.clone());
        state.recent.insert(name.clone());
        if let Entry::Stage(stage) = &entry {
            state.used.extend(stage.made_of.iter().cloned());
        }
        Some(entry)
    }

    /// It fails if one of the entry's files could not be stored.
    pub fn add(&self, name: &Name, entry: Entry) -> std::result::Result<(), String> {
        if entry.files().contains(&None) {
            return Err("a task could not write to reuse.url".into());
        }
        self.insert(name, entry);
        Ok(())
    }

    /// Returns whether the name is new.
    pub fn note_seen(&self, name: &Name) -> bool {
        let is_new = self.find(name).is_none();
        if is_new {
            self.insert(name, Entry::Seen);
        }
        is_new
    }

    pub(super) fn insert(&self, name: &Name, entry: Entry) {
        let mut state = self.state.borrow_mut();
        state.entries.insert(name.clone(), entry);
        state.used.insert(name.clone());
        state.unsaved.insert(name.clone());
        state.recent.insert(name.clone());
    }

    /// The names that were found or added since the last call.
    pub fn take_recent(&self) -> Vec<Name> {
        let recent = std::mem::take(&mut self.state.borrow_mut().recent);
        recent.into_iter().collect()
    }

    /// Drops work that has turned out to be damaged.
    pub fn forget(&self, name: &Name) {
        self.state.borrow_mut().entries.remove(name);
    }

    /// Lets the next run find what has been added, however this one ends.
    pub async fn save(&self) -> Result<()> {
        let unsaved = std::mem::take(&mut self.state.borrow_mut().unsaved);
        if unsaved.is_empty() {
            return Ok(());
        }
        self.write(&self.index_of(&unsaved)).await
    }

    /// Leaves one index, and only the files that it names, unless another run may need more.
    pub async fn clean_up(&self) -> Result<()> {
        // In this order, so that each of these uploads is of a run whose marker is listed.
        let uploads = self.request(|folder| Ok(open_uploads(folder))).await?;
        let names = self.request(our_files).await?;
        let mut index = self.index_of(&self.state.borrow().used);
        let is_of_other_run = |name: &&String| {
            is_marker(name) && **name != self.marker && !self.stale_markers.contains(*name)
        };
        index.spared = names.iter().filter(is_of_other_run).cloned().collect();
        self.write(&index).await?;
        if !index.spared.is_empty() {
            return self.remove_marker().await;
        }

        let entries = index.entries.values();
        let kept: BTreeSet<_> = entries.flat_map(Entry::files).flatten().collect();
        let mut unused = names;
        unused.retain(|name| !kept.contains(self.url_of(name).as_str()));
        // Indexes go first, so that a run that is killed here leaves none that names a lost file.
        let (indexes, files): (Vec<_>, Vec<_>) =
            unused.into_iter().partition(|name| is_index(name));
        self.request(move |folder| {
            folder.delete(&indexes)?;
            folder.delete(&files)?;
            for upload in &uploads {
                folder.store.discard(upload)?;
            }
            Ok(())
        })
        .await
    }

    fn index_of(&self, names: &BTreeSet<Name>) -> Index {
        let state = self.state.borrow();
        let named = |name: &Name| Some((name.clone(), state.entries.get(name)?.clone()));
        Index {
            release: self.release.clone(),
            version: self.version.clone(),
            entries: names.iter().filter_map(named).collect(),
            spared: BTreeSet::new(),
        }
    }

    async fn write(&self, index: &Index) -> Result<()> {
        let name = format!("{}/{}", self.run, index_name(self.io.random()));
        let bytes = index.to_bytes();
        self.request(move |folder| folder.write_new(&name, &bytes))
            .await
    }

    fn url_of(&self, name: &str) -> String {
        format!("{}/{name}", self.url)
    }

    /// Makes a call on the owner's folder.
    async fn request<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Folder) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let url = self.url.clone();
        let settings = self.settings.clone();
        self.io
            .request(move |stores| call(&Folder::open(stores, &url, settings.as_ref())?))
            .await
    }
}

/// Their names below the owner's folder.
fn our_files(owner: &Folder) -> Result<Vec<String>> {
    let listed = owner.list("")?.into_iter().map(|file| file.path);
    Ok(listed.filter(|name| is_ours(name)).collect())
}

/// Those that killed runs and lost attempts have left.
fn open_uploads(owner: &Folder) -> Vec<Staged> {
    let listed = owner.store.open_uploads(&owner.location.path);
    let mut uploads = listed.unwrap_or_else(|error| {
        tracing::warn!(%error, "uploads of killed runs may stay open at reuse.url");
        Vec::new()
    });
    uploads.retain(|upload| {
        let location = locate(&upload.url);
        location.is_ok_and(|file| owner.location.relative(&file).is_some_and(is_ours))
    });
    uploads
}

fn read_indexes(
    owner: &Folder,
    names: Vec<String>,
) -> Result<Vec<std::result::Result<Index, Flaw>>> {
    let mut indexes = Vec::new();
    for name in names.iter().filter(|name| is_index(name)) {
        indexes.push(match owner.read(name) {
            Ok(Some(file)) => Index::parse(&file.bytes),
            Err(error) if error.is_transient() => return Err(error),
            Ok(None) | Err(_) => Err(Flaw::Damaged),
        });
    }
    Ok(indexes)
}
