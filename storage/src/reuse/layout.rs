//! The names below a `reuse.url`: `_reuse/OWNER/RUN/FILE`.
//!
//! The top folder is hidden, so a `reuse.url` may lie in an input or in the output. No name is ever
//! used twice, so a late write or a late delete cannot replace what another run has stored.

use mapreduce_protocol::AttemptId;

use super::digest::Digest;
use crate::output::layout::{PARTIAL_SUFFIX, is_id};

const TOP: &str = "_reuse";
const INDEX: &str = "index-";
const MARKER: &str = "running-";
const PART: &str = "part-";
const PACK: &str = "maps-";
/// How much of a job's name its folder shows, and how much of a digest tells folders apart.
const SHOWN_CHARACTERS: usize = 63;
const DIGEST_CHARACTERS: usize = 32;

/// The folder of all work of one job's runs.
pub fn owner_folder(namespace: &str, name: &str) -> String {
    let digest = Digest::of(format!("{namespace}/{name}").as_bytes());
    let last_name = name.rsplit('/').next().unwrap_or(name);
    let is_plain = |character: &char| character.is_ascii_alphanumeric() || *character == '-';
    let plain = last_name.chars().filter(is_plain);
    let shown: String = plain.take(SHOWN_CHARACTERS).collect();
    format!("{TOP}/{shown}-{}", &digest[..DIGEST_CHARACTERS])
}

/// Whether a path leads through the top folder of some `reuse.url`.
pub fn is_stored_work(path: &str) -> bool {
    path.split('/').any(|name| name == TOP)
}

/// An index, in its run's folder. `serial` is random.
pub fn index_name(serial: u64) -> String {
    format!("{INDEX}{serial:016x}")
}

/// The empty file in a run's folder that shows it to be under way, and at which output.
pub fn marker_name(output_url: &str) -> String {
    let digest = Digest::of(output_url.as_bytes());
    format!("{MARKER}{}", &digest[..DIGEST_CHARACTERS])
}

/// Whether a name below an owner's folder is that of a marker.
pub fn is_marker(name: &str) -> bool {
    is_of_kind(name, MARKER)
}

/// A copy of the file that an attempt has begun as its `serial`th, in its run's folder.
pub fn copy_name(attempt: AttemptId, serial: usize) -> String {
    format!("{PART}{attempt:016x}-{serial}")
}

/// Whether a name below an owner's folder is that of a whole index.
pub fn is_index(name: &str) -> bool {
    is_of_kind(name, INDEX)
}

/// Whether a name below an owner's folder is one that we give. No other file is ever deleted.
pub fn is_ours(name: &str) -> bool {
    let Some(file) = file_of_run(name) else {
        return false;
    };
    let file = file.strip_suffix(PARTIAL_SUFFIX).unwrap_or(file);
    let mut kinds = [INDEX, MARKER, PART, PACK].into_iter();
    // On a file system, a staged file's name has only the numbers.
    let numbers = kinds.find_map(|kind| file.strip_prefix(kind));
    is_id(numbers.unwrap_or(file))
}

fn is_of_kind(name: &str, kind: &str) -> bool {
    let number = file_of_run(name).and_then(|file| file.strip_prefix(kind));
    number.is_some_and(is_id)
}

fn file_of_run(name: &str) -> Option<&str> {
    let (run, file) = name.split_once('/')?;
    if is_id(run) { Some(file) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::layout::pack_name;

    const RUN: &str = "0123abcd-77";

    #[test]
    fn each_name_that_we_make_is_recognised_and_no_other() {
        let index = format!("{RUN}/{}", index_name(7));
        assert!(is_index(&index) && is_ours(&index));
        let partial = format!("{index}{PARTIAL_SUFFIX}");
        assert!(!is_index(&partial) && is_ours(&partial));
        assert!(is_ours(&format!("{RUN}/{}", copy_name(0xfeed_beef, 0))));
        assert!(is_ours(&format!("{RUN}/{}", pack_name(7))));
        let marker = format!("{RUN}/{}", marker_name("s3://b/out"));
        assert!(is_marker(&marker) && is_ours(&marker) && !is_marker(&index));
        for foreign in ["notes.txt", "part-00000", "mine/index-0123456789abcdef"] {
            assert!(!is_ours(foreign), "{foreign}");
            assert!(!is_ours(&format!("{RUN}/{foreign}")), "{foreign}");
        }
    }

    #[test]
    fn owners_whose_names_look_alike_have_folders_of_their_own() {
        assert_ne!(owner_folder("a", "job"), owner_folder("b", "job"));
        assert_ne!(owner_folder("a", "x.y"), owner_folder("a", "xy"));
        assert_eq!(owner_folder("a", "../../up").split('/').count(), 2);
    }
}
