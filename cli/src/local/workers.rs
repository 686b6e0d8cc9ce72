//! The worker processes of a local run.

use anyhow::Context;
use mapreduce_crds::MapReduceJobSpec;
use mapreduce_job::Failure;
use mapreduce_master::Handle;
use std::{path::PathBuf, process::Stdio};
use tokio::process::Command;

use super::environment::JobVariables;
use crate::args::RunOptions;
use crate::exit::{Fatal, wrong_call};
use crate::scratch::ScratchFolder;

/// The name of the one node that a local run has.
pub(super) const NODE: &str = "localhost";
pub(super) const DEFAULT_WORKERS: u32 = 1;

const MEBIBYTE: u64 = 1 << 20;
/// The memory of this process, which is the master.
const MASTER_MEMORY: u64 = 20 * MEBIBYTE;
/// What a slot plans for when there is no limit.
const SLOT_MEMORY: u64 = 768 * MEBIBYTE;
const MOST_RESTARTS: u32 = 50;

/// Dropping this ends the workers and all that they started, and then removes their folder.
pub(super) struct Workers {
    pub scratch: ScratchFolder,
    count: u32,
    resources: Resources,
    variables: JobVariables,
    /// Whether they replay one task, which may stop in a debugger.
    is_replay: bool,
}

/// What each worker may use.
struct Resources {
    slots: u32,
    /// The memory that it plans for.
    memory: u64,
    /// The memory that it must stay under.
    memory_limit: Option<u64>,
    scratch_limit: Option<u64>,
}

impl Resources {
    /// Shares this machine among `count` workers.
    fn share(
        spec: &MapReduceJobSpec,
        count: u32,
        total_memory: Option<u64>,
    ) -> Result<Self, Fatal> {
        let cores = std::thread::available_parallelism()?.get() as u32;
        let slots = spec.workers.slots.unwrap_or(cores.div_ceil(count));
        let memory_limit = total_memory
            .map(|total| share_memory(total, count))
            .transpose()?;
        let share_of_machine = mapreduce_process::machine_memory() / 2 / u64::from(count);
        let default_memory = share_of_machine.min(SLOT_MEMORY * u64::from(slots));
        let scratch_size = spec.workers.scratch_size.as_ref();
        Ok(Self {
            slots,
            memory: memory_limit.unwrap_or(default_memory),
            memory_limit,
            scratch_limit: scratch_size
                .map(|size| size.bytes())
                .transpose()
                .map_err(wrong_call)?,
        })
    }

    fn flags(&self) -> Vec<String> {
        let mut flags = vec![
            format!("--slots={}", self.slots),
            format!("--memory={}", self.memory),
        ];
        if let Some(limit) = self.memory_limit {
            flags.push(format!("--memory-limit={limit}"));
        }
        if let Some(limit) = self.scratch_limit {
            flags.push(format!("--scratch-limit={limit}"));
        }
        flags
    }
}

/// One worker's share of what the master leaves of `--memory`.
fn share_memory(total: u64, count: u32) -> Result<u64, Fatal> {
    let least = MASTER_MEMORY + u64::from(count) * mapreduce_worker::MINIMUM_MEMORY;
    if total < least {
        let mebibytes = least / MEBIBYTE;
        return Err(wrong_call(format!(
            "--memory must be at least {mebibytes}Mi for {count} worker(s)"
        )));
    }
    Ok((total - MASTER_MEMORY) / u64::from(count))
}

impl Workers {
    /// Makes the workers' folder. [`Self::keep_running`] starts them.
    pub fn prepare(
        spec: &MapReduceJobSpec,
        options: &RunOptions,
        variables: JobVariables,
    ) -> Result<Self, Fatal> {
        let count = options.workers.unwrap_or(DEFAULT_WORKERS);
        let resources = Resources::share(spec, count, options.memory)?;
        let scratch = ScratchFolder::create(variables.values.get("TMPDIR").map(PathBuf::from))?;
        mapreduce_process::adopt_orphans()?;
        Ok(Self {
            count,
            scratch,
            resources,
            variables,
            is_replay: options.task.is_some(),
        })
    }

    /// Starts the workers, and starts again any that dies or is drained. It never returns.
    pub async fn keep_running<T>(&self, master: &Handle) -> T {
        let workers = (0..self.count).map(|index| self.keep_one_running(format!("worker-{index}")));
        if let Err(error) = futures::future::try_join_all(workers).await {
            master.fail(Failure::new(format!("{error:#}")));
        }
        std::future::pending().await
    }

    async fn keep_one_running(&self, name: String) -> anyhow::Result<()> {
        let mut command = self.command(&name)?;
        let mut deaths = 0;
        while deaths < MOST_RESTARTS {
            let mut child = command.spawn().context("cannot start a worker")?;
            // A worker ends when its stdin closes, which happens however we end. `wait` would
            // close it now, so we hold it.
            let _stdin = child.stdin.take();
            if !child.wait().await?.success() {
                deaths += 1;
            } else if !mapreduce_worker::was_drained(&self.scratch.join(&name)) {
                return Ok(());
            }
        }
        anyhow::bail!("{name} has died {MOST_RESTARTS} times")
    }

    fn command(&self, name: &str) -> std::io::Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(["worker", "--local"])
            .args(["--node", NODE])
            .args(["--name", name])
            .args(["--master", &self.scratch.master_socket()])
            .args(["--address", &self.scratch.socket(name)])
            .arg("--scratch")
            .arg(self.scratch.join(name))
            .args(self.resources.flags())
            .envs(&self.variables.values)
            .stdin(Stdio::piped())
            .stdout(Stdio::null());
        if self.is_replay {
            // The worker stays in our process group, since only that may read from the terminal.
            let our_stdin = format!("/proc/{}/fd/0", std::process::id());
            command.env("MAPREDUCE_DEBUG_INPUT", our_stdin);
        } else {
            // With the worker in a group of its own, Ctrl-C reaches only us.
            command.process_group(0);
        }
        Ok(command)
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        mapreduce_process::end_children(|_| false);
    }
}
