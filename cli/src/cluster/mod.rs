//! The commands that talk to a cluster: `submit`, `status` and `ui`.

mod api;
mod follow;
mod local_files;
mod status;
mod submit;
mod ui;

pub use status::{get, status};
pub use submit::submit;
pub use ui::ui;
