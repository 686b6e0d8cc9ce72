//! The `CronMapReduceJob` controller. Its fields mean what they do in a CronJob.

mod controller;
mod decide;
mod schedule;

pub use controller::run;
pub use schedule::{check_schedule, spec_at};
