//! What people see in a terminal.

mod browser;
mod progress;
mod steps;
mod summary;
mod text;

pub use browser::announce_page;
pub use progress::ProgressDisplay;
pub use summary::{conclude, describe, print_json};
pub use text::{notice_line, printable, shell_command, shell_word};
