//! Finds, weighs and ends trees of Linux processes, and knows the limits that they run under.
//! It also shares short work among threads.

mod exit;
mod identity;
mod limits;
mod memory;
mod threads;
mod tree;

pub use exit::describe_exit;
pub use identity::{has_ended, identity};
pub use limits::{file_limit, is_shortage, raise_file_limit};
pub use memory::{machine_memory, tree_memory, tree_memory_exceeds};
pub use threads::{map_on_cores, map_on_threads};
pub use tree::{adopt_orphans, end_children};
