//! A job's master: it plans, schedules, journals and commits. It runs no program.
//!
//! All of its logic is the pure state machine in `machine.rs`. Start at `life/mod.rs` to follow a
//! job. Only `driver.rs`, `server.rs`, `master.rs`, `view/` and `page/` touch the outside.

mod assumptions;
mod config;
mod driver;
mod event;
mod excerpt;
mod halt;
mod io;
mod journal;
mod life;
mod machine;
mod master;
mod output;
pub mod page;
mod plan;
mod replay;
mod report;
mod reuse;
pub mod scheduler;
mod server;
mod stage_result;
mod store_client;
mod view;
mod workers;

pub use config::{Config, End, Resume};
pub use event::{Action, Event, Reply, Request};
pub use halt::Halt;
pub use machine::{Identity, Machine};
pub use master::{Handle, Master, clean};
pub use replay::Replay;
pub use reuse::ReuseSetup;
pub use view::{StartedAttempt, View, ViewEvent};
