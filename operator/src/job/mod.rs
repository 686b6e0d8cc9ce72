//! The `MapReduceJob` controller.
//!
//! A job's children are a Service, a Secret, one master pod and some worker pods. One pass over a
//! job goes through these modules:
//!
//! 1. `controller` watches jobs and their children, and starts a pass for each change.
//! 2. `reconcile` gathers the children's `view`s from the `index`, and the master's `progress`.
//! 3. `decide` turns them into a new status and a list of actions. All policy is there.
//! 4. `act` carries the actions out, with the objects that `build` makes.

mod act;
mod build;
mod controller;
mod decide;
mod events;
mod index;
mod kueue;
mod memory;
mod names;
mod nodes;
mod progress;
mod reconcile;
mod view;

pub use controller::run;
