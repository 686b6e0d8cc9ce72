//! Locking a local output, and publishing into it.

use mapreduce_storage::output::layout::{LOCK, WORK};
use mapreduce_storage::{Environment, Folder, Kind, Lock, Retries, Staging, Stores};
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

fn open(path: &Path) -> Folder {
    let stores = Stores::new(Environment::default(), Retries::Brief);
    Folder::open(&stores, path.to_str().unwrap(), None).unwrap()
}

fn try_lock(path: &Path) -> Lock {
    let folder = open(path);
    folder.store.try_lock(&folder.location.path).unwrap()
}

#[test]
fn a_lock_excludes_others_and_leaves_nothing() {
    let output = tempfile::tempdir().unwrap();
    let output = output.path();
    let held = try_lock(output);
    assert!(matches!(held, Lock::Held(_)));
    assert!(matches!(try_lock(output), Lock::Busy));
    assert!(File::open(output.join(LOCK)).unwrap().try_lock().is_err());
    drop(held);
    assert_eq!(fs::read_dir(output).unwrap().count(), 0);
}

#[test]
fn either_the_lock_file_or_the_folder_keeps_a_master_out() {
    let output = tempfile::tempdir().unwrap();
    let output = output.path();
    fs::create_dir(output.join(WORK)).unwrap();
    // The first is all that reaches another node over NFS, and the second is release 0.1's lock.
    for rival in [File::create(output.join(LOCK)), File::open(output)] {
        let rival = rival.unwrap();
        rival.lock().unwrap();
        assert!(matches!(try_lock(output), Lock::Busy));
    }
    assert!(matches!(try_lock(output), Lock::Held(_)));
}

#[test]
fn masters_that_come_and_go_never_hold_the_lock_together() {
    let output = tempfile::tempdir().unwrap();
    let holders = AtomicUsize::new(0);
    let compete = || {
        let mut turns = 0;
        while turns < 50 {
            if let Lock::Held(_guard) = try_lock(output.path()) {
                assert_eq!(holders.fetch_add(1, SeqCst), 0);
                std::thread::yield_now();
                holders.fetch_sub(1, SeqCst);
                turns += 1;
            }
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(compete);
        compete();
    });
}

#[test]
fn publishing_can_be_repeated_but_an_older_part_of_the_same_size_does_not_pass_for_it() {
    let output = tempfile::tempdir().unwrap();
    let folder = open(output.path());
    let stage = |content: &[u8]| {
        let staging = Staging {
            attempt: 1,
            temporary: &folder.path(WORK),
            reread: false,
        };
        let mut upload = folder.store.stage(&folder.path("part"), &staging).unwrap();
        upload.write_all(content).unwrap();
        upload.finish().unwrap()
    };
    let old = stage(b"old");
    folder.store.publish(&old, None).unwrap();
    folder.store.publish(&old, None).unwrap();
    let lost = stage(b"new");
    folder.store.discard(&lost).unwrap();
    let error = folder.store.publish(&lost, None).unwrap_err();
    assert_eq!(error.kind, Kind::NotFound);
}
