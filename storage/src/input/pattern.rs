//! Which files an input URL stands for.

use globset::{GlobBuilder, GlobMatcher};
use mapreduce_job::Location;
use std::path::Path;

use crate::error::{Error, Result};
use crate::folder::locate;
use crate::output::layout;
use crate::store::Store;

const SPECIAL: [char; 4] = ['*', '?', '[', '{'];

/// A file, a folder or a glob.
#[derive(Clone)]
pub struct Pattern {
    /// The longest leading part that is no glob.
    pub(super) root: Location,
    /// The rest, which a file or one of its folders must match.
    glob: Option<GlobMatcher>,
    /// The rest's leading names one by one, for not entering folders that cannot match.
    levels: Vec<GlobMatcher>,
}

/// Whether a path is hidden, or lies in a hidden folder. So is any path that leads up by `..`.
pub(super) fn is_hidden(path: &str) -> bool {
    path.split('/').any(is_hidden_name)
}

/// As for Spark, `_day=2` is a partition's folder. `hadoop fs -put` marks a copy until it is whole.
fn is_hidden_name(name: &str) -> bool {
    let is_partition = name.starts_with('_') && name.contains('=');
    (layout::is_hidden(name) && !is_partition) || name.ends_with("._COPYING_")
}

fn compile(glob: &str) -> std::result::Result<GlobMatcher, globset::Error> {
    Ok(GlobBuilder::new(glob)
        .literal_separator(true)
        .build()?
        .compile_matcher())
}

/// The longest leading part of a path that is no glob.
fn literal_prefix(location: &Location) -> &str {
    let path = location.path.as_str();
    // A local name that exists is itself, so a job may live in a folder such as "data [old]".
    let is_literal = |prefix: &&str| {
        !prefix.contains(SPECIAL) || (location.is_local() && Path::new(prefix).exists())
    };
    let folders = path.match_indices('/').map(|(end, _)| &path[..end.max(1)]);
    let top_of_bucket = "";
    folders
        .chain([path])
        .rfind(is_literal)
        .unwrap_or(top_of_bucket)
}

impl Pattern {
    /// Reads an absolute URL.
    pub fn new(url: &str) -> Result<Self> {
        let whole = locate(url)?;
        let root = Location {
            bucket: whole.bucket.clone(),
            path: literal_prefix(&whole).into(),
        };
        let rest = whole.path[root.path.len()..].trim_start_matches('/');
        if rest.is_empty() {
            return Ok(Self::literal(root));
        }
        let glob = compile(rest).map_err(|error| Error::invalid(format!("{url}: {error}")))?;
        let levels = rest
            .split('/')
            .take_while(|name| !name.is_empty() && !name.contains("**"))
            .map_while(|name| compile(name).ok());
        Ok(Self {
            root,
            glob: Some(glob),
            levels: levels.collect(),
        })
    }

    /// A file or a folder, whatever signs its name has.
    pub(super) fn literal(root: Location) -> Self {
        Self {
            root,
            glob: None,
            levels: Vec::new(),
        }
    }

    /// Whether a file at `location` would be part of this input.
    pub fn matches(&self, location: &Location) -> bool {
        let name = self.root.relative(location);
        name.is_some_and(|name| self.matches_name(name))
    }

    /// As [`Self::matches`], for a path below the root.
    pub(super) fn matches_name(&self, name: &str) -> bool {
        if is_hidden(name) {
            return false;
        }
        let Some(glob) = &self.glob else {
            return true;
        };
        let folders = name.match_indices('/').map(|(end, _)| &name[..end]);
        folders.chain([name]).any(|path| glob.is_match(path))
    }

    /// Whether a path below the root may match, or hold a file that does.
    pub(super) fn may_lead_to_match(&self, name: &str) -> bool {
        let mut levels = self.levels.iter().zip(name.split('/'));
        !is_hidden(name) && levels.all(|(level, name)| level.is_match(name))
    }

    /// The same pattern, with the symbolic links in its root followed.
    pub(super) fn resolved(&self, store: &dyn Store) -> Self {
        let mut resolved = self.clone();
        resolved.root.path = store.resolve(&self.root.path);
        resolved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_outside_the_input_matches() {
        let pattern = Pattern::new("/mnt/logs").unwrap();
        let matches = |path| pattern.matches(&Location::parse(path).unwrap());
        assert!(matches("/mnt/logs/a/b"));
        for outside in ["/mnt/logs/../secret", "/mnt/logs2/a", "/mnt/logs/.key"] {
            assert!(!matches(outside), "{outside}");
        }
    }
}
