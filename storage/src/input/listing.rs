//! Lists the files that a URL matches, and notes on the way which folders a job may have written.

use std::collections::BTreeSet;

use super::pattern::Pattern;
use crate::error::Result;
use crate::folder::{Folder, below};
use crate::output::layout::{CLAIM, SUCCESS, WORK, is_part};
use crate::store::{Entry, Store};

/// What one URL matches.
pub(super) struct Listing {
    /// How the URL was understood.
    pub pattern: Pattern,
    pub files: Vec<Entry>,
    /// The folders at or below the pattern's root that hold a manifest, a claim or a part.
    pub marked: BTreeSet<String>,
}

impl Listing {
    /// `input` is the whole URL, taken as a name.
    pub fn of(input: &Folder, pattern: Pattern) -> Result<Self> {
        let store = &*input.store;
        let literal = Pattern::literal(input.location.clone());
        let mut listing = Self::empty(pattern);
        let files = file_or_else(store, &input.location.path, || {
            listing.walk(store)?;
            // A folder in a bucket may have a name that looks like a glob.
            if listing.files.is_empty() && listing.pattern.root != literal.root {
                let mut as_folder = Self::empty(literal.clone());
                as_folder.walk(store)?;
                if !as_folder.files.is_empty() {
                    listing = as_folder;
                }
            }
            Ok(std::mem::take(&mut listing.files))
        })?;
        if matches!(&files[..], [file] if file.path == input.location.path) {
            listing.pattern = literal;
        }
        listing.files = files;
        Ok(listing)
    }

    fn empty(pattern: Pattern) -> Self {
        Self {
            pattern,
            files: Vec::new(),
            marked: BTreeSet::new(),
        }
    }

    fn walk(&mut self, store: &dyn Store) -> Result<()> {
        let pattern = &self.pattern;
        let enter = |name: &str| {
            let marks = [SUCCESS, WORK, CLAIM];
            match marks.into_iter().find_map(|mark| folder_with(mark, name)) {
                Some("") => true,
                Some(folder) => pattern.may_lead_to_match(folder),
                None => pattern.may_lead_to_match(name),
            }
        };
        for entry in store.list(&pattern.root.path, &enter)? {
            let name = below(&pattern.root.path, &entry.path);
            if let Some(folder) = marked_folder(name, entry.size) {
                self.marked.insert(pattern.root.join(folder).path);
            }
            if pattern.matches_name(name) {
                self.files.push(entry);
            }
        }
        Ok(())
    }
}

/// The file at this very path, or else the files that `list` finds.
pub(super) fn file_or_else(
    store: &dyn Store,
    path: &str,
    list: impl FnOnce() -> Result<Vec<Entry>>,
) -> Result<Vec<Entry>> {
    let exact = match store.head(path) {
        Ok(Some(file)) if file.size > 0 => return Ok(vec![file]),
        Err(error) if error.is_transient() => return Err(error),
        // An empty object may only stand for the folder of its name.
        // And a refused HEAD has no body, so the listing's own error would say more.
        undecided => undecided,
    };
    let files = list()?;
    if files.is_empty() {
        return Ok(exact?.into_iter().collect());
    }
    Ok(files)
}

/// The folder that this file shows to be an output of ours, or at least to look like one.
fn marked_folder(path: &str, size: u64) -> Option<&str> {
    if let Some(folder) = folder_with(SUCCESS, path) {
        let is_sparks_or_hadoops = size == 0;
        return if is_sparks_or_hadoops {
            None
        } else {
            Some(folder)
        };
    }
    // A listing takes time, so it can miss both the claim and the manifest of a job that ends.
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    if is_part(name) {
        return Some(folder);
    }
    folder_with(CLAIM, path)
}

/// The folder in which `path` has the given name, if it ends in that name.
fn folder_with<'a>(name: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_suffix(name)? {
        "" => Some(""),
        folder => folder.strip_suffix('/'),
    }
}
