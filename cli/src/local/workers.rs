//! The worker processes of a local run, and the private folder that they share.

use anyhow::Context;
use mapreduce_crds::MapReduceJobSpec;
use mapreduce_job::Failure;
use mapreduce_master::Handle;
use std::os::{fd::AsRawFd, unix::fs::PermissionsExt};
use std::{fs, path::Path, process::Stdio};
use tokio::process::Command;

use crate::{Fatal, args::RunOptions, wrong_call};

/// The memory of this process, which is the master.
const MASTER_MEMORY: u64 = 20 << 20;
/// What a slot plans for when there is no limit.
const SLOT_MEMORY: u64 = 768 << 20;
const MOST_RESTARTS: u32 = 50;

pub(super) struct Workers {
    count: u32,
    arguments: Vec<String>,
    /// Sockets are reached through this, since the folder's own path may be too long for one.
    open_folder: fs::File,
    folder: tempfile::TempDir,
}

impl Workers {
    pub fn plan(spec: &MapReduceJobSpec, options: &RunOptions) -> Result<Self, Fatal> {
        let (count, cores) = (
            options.workers.unwrap_or(1),
            std::thread::available_parallelism()?.get() as u32,
        );
        let slots = spec.workers.slots.unwrap_or(cores.div_ceil(count));
        let least = MASTER_MEMORY + u64::from(count) * mapreduce_worker::MINIMUM_MEMORY;
        if options.memory.is_some_and(|memory| memory < least) {
            return Err(wrong_call(format!(
                "--memory must be at least {}Mi for {count} worker(s)",
                least >> 20
            )));
        }
        let limit = options
            .memory
            .map(|memory| (memory - MASTER_MEMORY) / u64::from(count));
        let memory = limit.unwrap_or(
            (SLOT_MEMORY * u64::from(slots))
                .min(mapreduce_process::machine_memory() / 2 / u64::from(count)),
        );
        let scratch_limit = spec
            .workers
            .scratch_size
            .as_ref()
            .and_then(|size| size.bytes().ok());
        let flags = [
            ("slots", Some(slots.into())),
            ("memory", Some(memory)),
            ("memory-limit", limit),
            ("scratch-limit", scratch_limit),
        ];
        let arguments = flags
            .into_iter()
            .filter_map(|(name, value)| Some(format!("--{name}={}", value?)))
            .collect();

        // /tmp is often memory, and map output can be as large as the input.
        let parent = std::env::var_os("TMPDIR").map_or_else(
            || {
                ["/var/tmp", "/tmp"]
                    .into_iter()
                    .find(|path| Path::new(path).is_dir())
                    .unwrap_or(".")
                    .into()
            },
            std::path::PathBuf::from,
        );
        let folder = tempfile::Builder::new()
            .prefix("mapreduce-")
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(&parent);
        let folder = folder.with_context(|| {
            format!(
                "cannot make a scratch folder in {}; set TMPDIR",
                parent.display()
            )
        })?;
        mapreduce_process::adopt_orphans()?;
        Ok(Self {
            count,
            arguments,
            open_folder: fs::File::open(folder.path())?,
            folder,
        })
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    fn address(&self, name: &str) -> String {
        format!(
            "/proc/{}/fd/{}/{name}.socket",
            std::process::id(),
            self.open_folder.as_raw_fd()
        )
    }

    pub fn master_address(&self) -> String {
        self.address("master")
    }

    /// Starts the workers, and starts again any that dies, as a kubelet would.
    pub async fn keep_running<T>(&self, master: &Handle) -> T {
        let kept = (0..self.count).map(|index| self.keep_one(format!("worker-{index}")));
        if let Err(error) = futures::future::try_join_all(kept).await {
            master.fail(Failure::new(format!("{error:#}")));
        }
        std::future::pending().await
    }

    async fn keep_one(&self, name: String) -> anyhow::Result<()> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args([
            "worker",
            "--local",
            "--node",
            super::NODE,
            "--name",
            &name,
            "--master",
            &self.master_address(),
            "--address",
            &self.address(&name),
        ]);
        // In a group of its own, Ctrl-C reaches only us. Its stdin closes when we end, however we do.
        command
            .arg("--scratch")
            .arg(self.folder().join(&name))
            .args(&self.arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .process_group(0);
        for _ in 0..MOST_RESTARTS {
            let mut child = command.spawn().context("cannot start a worker")?;
            let _lifeline = child.stdin.take();
            if child.wait().await?.success() {
                return Ok(());
            }
        }
        anyhow::bail!("{name} has died {MOST_RESTARTS} times")
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        mapreduce_process::end_children(|_| false);
    }
}
