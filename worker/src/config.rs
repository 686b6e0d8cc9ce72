//! How a worker is set up, and how it divides its memory.

use mapreduce_job::Job;
use mapreduce_protocol::{Hello, transport::Transport};
use std::{path::PathBuf, thread, time::Duration};

/// The worker's own memory: code, connections and shuffle buffers.
const OWN_MEMORY: u64 = 20 << 20;
/// The buffers of the one pack that a worker writes at a time.
const PACK_MEMORY: u64 = 24 << 20;
/// A slot process's memory outside the engine's accounts.
const SLOT_OVERHEAD: u64 = 6 << 20;
/// The least that a slot can work in.
const SLOT_MINIMUM: u64 = 40 << 20;
/// The least memory that a worker can be given.
pub const MINIMUM_MEMORY: u64 = OWN_MEMORY + SLOT_MINIMUM;
/// One thread can encrypt and send what this many busy slots produce.
const SLOTS_PER_NETWORK_THREAD: usize = 2;
const MOST_NETWORK_THREADS: usize = 8;

/// How a worker is set up.
pub struct Config {
    /// Its name, place, address and number of slots. There are fewer slots if memory is short.
    pub hello: Hello,
    /// The master's address.
    pub master: String,
    /// The slots' program, unless the job has an `executable`.
    pub program: PathBuf,
    /// How to reach the others.
    pub transport: Transport,
    /// The memory that the worker and all of its children plan for.
    pub memory: u64,
    /// The memory at which a task is ended, before the kernel would end them all.
    pub memory_limit: Option<u64>,
    /// A folder of its own, which may hold what an earlier run of this worker left.
    pub scratch: PathBuf,
    /// The most that `scratch` may hold.
    pub scratch_limit: Option<u64>,
    /// The folder that holds the node caches' mounts, if there are any.
    pub cache_root: Option<PathBuf>,
    /// Whether Python packages are kept in the user's cache, which one machine's workers share.
    pub caches_packages: bool,
    /// How long it may take to drain.
    pub drain_time: Duration,
}

impl Config {
    /// How many threads its runtime should have.
    pub fn network_threads(&self) -> usize {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let busy_slots = cores.min(self.affordable_slots() as usize);
        let threads = busy_slots.div_ceil(SLOTS_PER_NETWORK_THREAD);
        threads.min(MOST_NETWORK_THREADS)
    }

    fn memory_for_slots(&self) -> u64 {
        self.memory.saturating_sub(OWN_MEMORY)
    }

    /// The slots that were asked for, as far as memory allows. There is always one.
    pub(crate) fn affordable_slots(&self) -> u32 {
        let affordable = self.memory_for_slots() / SLOT_MINIMUM;
        u64::from(self.hello.slots).min(affordable).max(1) as u32
    }

    /// What the engine may use in each slot. Where it shares the slot with commands or with
    /// Python, those get half.
    pub(crate) fn engine_memory(&self, job: &Job) -> u64 {
        let mut all_slots = self.memory_for_slots();
        if job.reuse.is_some() {
            // Packs are then written all along, while every slot is busy.
            all_slots = all_slots.saturating_sub(PACK_MEMORY);
        }
        let is_shared = job.has_commands() || job.has_python_programs();
        let slot = all_slots / u64::from(self.hello.slots);
        let usable = slot.max(SLOT_MINIMUM) - SLOT_OVERHEAD;
        if is_shared { usable / 2 } else { usable }
    }
}
