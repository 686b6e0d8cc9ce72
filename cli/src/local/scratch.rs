//! The private folder of a local run, which holds the workers' scratch space and the sockets.

use anyhow::Context;
use std::fs;
use std::os::{fd::AsRawFd, unix::fs::PermissionsExt};
use std::path::{Path, PathBuf};

const PREFIX: &str = "mapreduce-";
const OWNER_ONLY: u32 = 0o700;

/// The folder is removed when this is dropped.
pub(super) struct ScratchFolder {
    /// Sockets are reached through this, since the folder's own path may be too long for one.
    descriptor: fs::File,
    folder: tempfile::TempDir,
}

impl ScratchFolder {
    pub fn create() -> anyhow::Result<Self> {
        let parent = parent_folder();
        Self::create_in(&parent).with_context(|| {
            let parent = parent.display();
            format!("cannot make a scratch folder in {parent}; set TMPDIR")
        })
    }

    fn create_in(parent: &Path) -> std::io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(fs::Permissions::from_mode(OWNER_ONLY))
            .tempdir_in(parent)?;
        Ok(Self {
            descriptor: fs::File::open(folder.path())?,
            folder,
        })
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The address of the socket that the process called `name` listens on.
    pub fn socket(&self, name: &str) -> String {
        let process = std::process::id();
        let descriptor = self.descriptor.as_raw_fd();
        format!("/proc/{process}/fd/{descriptor}/{name}.socket")
    }

    pub fn master_socket(&self) -> String {
        self.socket("master")
    }
}

fn parent_folder() -> PathBuf {
    if let Some(chosen) = std::env::var_os("TMPDIR") {
        return chosen.into();
    }
    // /tmp is often memory, and map output can be as large as the input.
    let usual = ["/var/tmp", "/tmp"]
        .into_iter()
        .find(|path| Path::new(path).is_dir());
    usual.unwrap_or(".").into()
}
