//! Which files an input URL stands for.

use globset::{GlobBuilder, GlobMatcher};
use mapreduce_job::{Location, S3, limits};
use mapreduce_protocol::InputFile;
use std::path::Path;

use crate::{Connect, Error, Kind, Result};

const SPECIAL: [char; 4] = ['*', '?', '[', '{'];

/// A file, a folder or a glob.
pub struct Pattern {
    whole: Location,
    /// The longest leading part that is no glob.
    root: Location,
    /// The rest, which a file or one of its folders must match.
    glob: Option<GlobMatcher>,
    /// The rest's leading names one by one, for not entering folders that cannot match.
    levels: Vec<GlobMatcher>,
}

fn is_hidden(below_root: &str) -> bool {
    below_root
        .split('/')
        .any(|name| name.starts_with(['_', '.']))
}

fn compile(glob: &str) -> std::result::Result<GlobMatcher, globset::Error> {
    Ok(GlobBuilder::new(glob)
        .literal_separator(true)
        .build()?
        .compile_matcher())
}

impl Pattern {
    /// Reads an absolute URL.
    pub fn new(url: &str) -> Result<Self> {
        let whole = crate::locate(url)?;
        // A local name that exists is itself, so a job may live in a folder such as "data [old]".
        let is_literal = |prefix: &&str| match whole.bucket {
            None => !prefix.contains(SPECIAL) || Path::new(prefix).exists(),
            Some(_) => !prefix.contains(SPECIAL),
        };
        let prefixes = whole
            .path
            .match_indices('/')
            .map(|(end, _)| &whole.path[..end.max(1)]);
        let root = prefixes
            .chain([whole.path.as_str()])
            .rfind(is_literal)
            .unwrap_or_default();
        let rest = whole.path[root.len()..].trim_start_matches('/');
        let glob = (!rest.is_empty()).then(|| compile(rest)).transpose();
        let glob = glob.map_err(|error| Error::new(Kind::Invalid, format!("{url}: {error}")))?;
        let names = rest
            .split('/')
            .take_while(|name| !name.is_empty() && !name.contains("**"));
        let levels = names.map_while(|name| compile(name).ok()).collect();
        Ok(Self {
            root: Location {
                bucket: whole.bucket.clone(),
                path: root.into(),
            },
            glob,
            levels,
            whole,
        })
    }

    /// Whether a file at `location` would be part of this input.
    pub fn matches(&self, location: &Location) -> bool {
        let Some(name) = self.root.relative(location).filter(|name| !is_hidden(name)) else {
            return false;
        };
        let plain = !name.split('/').any(|part| part == "..");
        let mut folders = name
            .match_indices('/')
            .map(|(end, _)| &name[..end])
            .chain([name]);
        plain
            && self
                .glob
                .as_ref()
                .is_none_or(|glob| folders.any(|path| glob.is_match(path)))
    }

    /// The matching files by name, each as one piece. There may be none.
    pub fn expand(&self, stores: &dyn Connect, settings: Option<&S3>) -> Result<Vec<InputFile>> {
        let store = stores.open(&self.whole, settings)?;
        // A HEAD's refusal has no body, so the listing's own error says more.
        let exact = store.head(&self.whole.path);
        if let Ok(Some(entry)) = exact {
            return Ok(vec![entry.into_file(&self.whole)]);
        }
        let enter = |name: &str| {
            !is_hidden(name)
                && self
                    .levels
                    .iter()
                    .zip(name.split('/'))
                    .all(|(level, name)| level.is_match(name))
        };
        let mut entries = store.list(&self.root.path, &enter)?;
        if self.glob.is_some() {
            entries.retain(|entry| {
                self.matches(&Location {
                    bucket: self.root.bucket.clone(),
                    path: entry.path.clone(),
                })
            });
            if entries.is_empty() {
                entries = store.list(&self.whole.path, &|name| !is_hidden(name))?;
            }
        }
        if entries.is_empty() {
            exact?;
        }
        entries.sort();
        Ok(entries
            .into_iter()
            .map(|entry| entry.into_file(&self.whole))
            .collect())
    }
}

/// Stops a listing that has grown past the limit.
pub(crate) fn check_count(folder: &str, files: usize) -> Result<()> {
    if files <= limits::INPUT_FILES {
        return Ok(());
    }
    Err(Error::new(
        Kind::Invalid,
        format!(
            "{folder} holds more than the limit of {} files",
            limits::INPUT_FILES
        ),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_a_file_a_folder_or_a_glob() {
        let temporary = tempfile::tempdir().unwrap();
        let root = temporary.path().join("data [old]");
        for name in [
            "a.txt",
            "b.log",
            "_SUCCESS",
            ".x.txt",
            "d/c.txt",
            "d/_logs/e.txt",
            "d/f/g.txt",
            "[1].txt",
        ] {
            std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            std::fs::write(root.join(name), "x").unwrap();
        }
        let prefix = format!("file://{}/", root.display());
        let found = |glob: &str| {
            let pieces = Pattern::new(&format!("{prefix}{glob}"))
                .unwrap()
                .expand(crate::Stores::of_process(), None)
                .unwrap();
            pieces
                .iter()
                .map(|piece| &piece.url[prefix.len()..])
                .collect::<Vec<_>>()
                .join(" ")
        };
        assert_eq!(found(""), "[1].txt a.txt b.log d/c.txt d/f/g.txt");
        assert_eq!(found("*.txt"), "[1].txt a.txt");
        assert_eq!(found("[1].txt"), "[1].txt");
        assert_eq!(found("{d,e}"), "d/c.txt d/f/g.txt");
        assert_eq!(found("**/g.txt"), "d/f/g.txt");
        assert_eq!(found("{d/f,z}/*"), "d/f/g.txt");
        assert_eq!(found("d/_logs"), "d/_logs/e.txt");
        assert_eq!(found("none/*"), "");
    }

    #[test]
    fn nothing_outside_the_input_matches() {
        let pattern = Pattern::new("/mnt/logs").unwrap();
        let matches = |path| pattern.matches(&Location::parse(path).unwrap());
        assert!(matches("/mnt/logs/a/b"));
        assert!(
            !matches("/mnt/logs/../secret")
                && !matches("/mnt/logs2/a")
                && !matches("/mnt/logs/.key")
        );
    }
}
