//! Local paths in URLs.

use mapreduce_job::Location;
use std::path::{Component, Path, PathBuf};

/// The path that a URL names from the folder `base`, unless it lies in a bucket or is invalid.
pub fn local_path(url: &str, base: &Path) -> Option<PathBuf> {
    let location = Location::parse(url).ok()?;
    location.is_local().then(|| base.join(location.path))
}

/// A URL that means the same from any folder.
///
/// Links to folders are resolved, so that it shows when an input and the output overlap.
pub fn absolute(url: &str, base: &Path) -> String {
    let Some(given) = local_path(url, base) else {
        return url.into();
    };
    let mut path = PathBuf::new();
    for component in given.components() {
        if component == Component::ParentDir {
            path.pop();
        } else {
            path.push(component);
        }
        if path.is_symlink() && path.is_dir() {
            path = path.canonicalize().unwrap_or(path);
        }
    }
    format!("file://{}", path.display())
}

/// What follows the last `separator`, or all of `text` if there is none.
pub fn last_name(text: &str, separator: char) -> &str {
    text.rsplit_once(separator).map_or(text, |(_, last)| last)
}
