//! The name by which a failed task is run again, alone and on any machine.

use mapreduce_protocol::TaskId;

/// Stands between a task's name and its slots, as in `step-1-map-7@64`.
const SLOTS_MARK: char = '@';

/// A task to run again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Replay {
    /// Its stage's position, from 0.
    pub stage: u32,
    /// The task.
    pub task: TaskId,
    /// The slots that its stage was cut for, if a small machine would cut it otherwise.
    pub slots: Option<u32>,
}

impl Replay {
    /// Divides a failure's `task` into the task's own name and any slots.
    pub fn split_name(name: &str) -> (&str, Option<u32>) {
        if let Some((plain, slots)) = name.rsplit_once(SLOTS_MARK)
            && let Ok(slots) = slots.parse()
        {
            return (plain, Some(slots));
        }
        (name, None)
    }

    pub(crate) fn add_slots(name: &mut String, slots: u32) {
        *name = format!("{name}{SLOTS_MARK}{slots}");
    }
}
