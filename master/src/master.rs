//! A master as its process uses it.

use anyhow::bail;
use mapreduce_job::{Failure, Output, Progress};
use mapreduce_protocol::transport::Transport;
use mapreduce_storage::output::{Manifest, layout::SUCCESS};
use mapreduce_storage::{Environment, Folder, Retries, Stores};
use std::{sync::mpsc, time::Duration};
use tokio::sync::watch;

use crate::config::{Config, End};
use crate::driver::{Driver, Input};
use crate::event::Event;
use crate::halt::Halt;
use crate::machine::{Identity, Machine};
use crate::server;
use crate::view::View;

/// A master that listens, but has not begun.
pub struct Master {
    config: Config,
    driver: Driver,
}

/// Watches and stops a master from other threads.
#[derive(Clone)]
pub struct Handle {
    driver: mpsc::Sender<Input>,
    progress: watch::Sender<Progress>,
    /// The data of the status page.
    pub view: View,
}

impl Master {
    /// Starts serving workers on the current runtime. `environment` has the stores' settings.
    pub fn listen(
        config: Config,
        environment: Environment,
        transport: &Transport,
        address: &str,
    ) -> anyhow::Result<Self> {
        let driver = Driver::new(environment);
        server::serve_workers(transport, address, driver.sender.clone())?;
        Ok(Self { config, driver })
    }

    /// A handle for other threads.
    pub fn handle(&self) -> Handle {
        Handle {
            driver: self.driver.sender.clone(),
            progress: self.driver.progress.clone(),
            view: self.driver.view.clone(),
        }
    }

    /// Runs the job to its end. It blocks, so it needs a thread of its own.
    pub fn run(mut self) -> End {
        self.driver
            .run(Machine::for_job(self.config, own_identity()))
    }
}

impl Handle {
    /// Has the master return [`End::Interrupted`] soon, unless it is committing.
    pub fn interrupt(&self, why: &str) {
        self.stop(Halt::Interrupted(why.into()));
    }

    /// As [`Self::interrupt`], but workers that drain get up to `time_left` to finish that.
    pub fn give_notice(&self, time_left: Duration) {
        self.send(Event::Notice(time_left));
    }

    /// Has the job fail, for a cause that only the caller can see.
    pub fn fail(&self, failure: Failure) {
        self.stop(failure.into());
    }

    /// The job's progress as it changes.
    pub fn progress(&self) -> watch::Receiver<Progress> {
        self.progress.subscribe()
    }

    /// Serves progress to the operator, on the current runtime.
    pub fn serve_operator(&self, transport: &Transport, address: &str) -> anyhow::Result<()> {
        server::serve_operator(transport, address, self.progress(), self.driver.clone())
    }

    fn stop(&self, cause: Halt) {
        self.send(Event::Stop(cause));
    }

    fn send(&self, event: Event) {
        // A master that has ended needs no telling.
        let _ = self.driver.send(Input::Event(event));
    }
}

/// Drops what a killed job left at an output, or finishes its commit if that was decided.
///
/// With `job`, only that job's remains are touched, and its master need not be dead.
/// Returns the figures of the job whose whole output is now there.
pub fn clean(
    output: &Output,
    environment: Environment,
    job: Option<&str>,
) -> anyhow::Result<Option<Progress>> {
    let mut driver = Driver::new(environment.clone());
    let machine = Machine::for_cleaning(output.clone(), job.map(String::from), own_identity());
    if let End::Interrupted(why) = driver.run(machine) {
        bail!(why);
    }
    if let Some(failure) = driver.progress.borrow().failure.clone() {
        bail!(failure);
    }

    let folder = Folder::of_output(&Stores::new(environment, Retries::Patient), output)?;
    let found = folder.read(SUCCESS)?;
    // A `_SUCCESS` of some other program marks no output of ours.
    let manifest = found.and_then(|found| Manifest::parse(&folder.location, &found.bytes).ok());
    let wanted = manifest.filter(|manifest| job.is_none_or(|job| manifest.job == job));
    Ok(wanted.map(Manifest::into_progress))
}

fn own_identity() -> Identity {
    Identity {
        seed: fastrand::u64(..),
        process: mapreduce_process::identity(),
    }
}
