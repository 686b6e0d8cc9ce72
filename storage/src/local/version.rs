//! What pins a local file: `inode-mtime.size+links+ctime`.
//!
//! A program can set a file's mtime back, but not its ctime. A version that is cut short pins less.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

pub(super) fn version(metadata: &Metadata) -> String {
    format!(
        "{:x}-{:x}.{:x}.{:x}+{:x}+{:x}.{:x}",
        metadata.ino(),
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.len(),
        metadata.nlink(),
        metadata.ctime(),
        metadata.ctime_nsec(),
    )
}

/// The version that pins a node's own file, which may grow but must stay the same file.
pub fn growing_version(version: &str) -> &str {
    version.split_inclusive('-').next().unwrap_or(version)
}

/// Whether an open file still has the content that was pinned.
pub(super) fn is_unchanged(pinned: &str, metadata: &Metadata) -> bool {
    let current = version(metadata);
    current.starts_with(pinned) || is_only_relinked(pinned, &current)
}

/// The ctime also moves when a file gains or loses a name, as when a backup makes a hard link.
fn is_only_relinked(pinned: &str, current: &str) -> bool {
    let pinned: Vec<_> = pinned.split('+').collect();
    let current: Vec<_> = current.split('+').collect();
    match (&pinned[..], &current[..]) {
        ([content, links, _], [content_now, links_now, _]) => {
            content == content_now && links != links_now
        }
        _ => false,
    }
}
