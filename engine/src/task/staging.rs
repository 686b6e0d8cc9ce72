//! Puts an attempt's part and its side files below the job's output.

use mapreduce_job::Destination;
use mapreduce_protocol::{Fault, InputFile, Part, Staged};
use mapreduce_storage::output::layout::{self, WorkFile};
use mapreduce_storage::{Folder, Staging, Stores, Upload};
use std::{fs::File, io};

use super::context::Context;
use crate::error::{self, Result};

pub(super) struct Stager<'a> {
    context: &'a Context<'a>,
    output: Folder,
}

impl<'a> Stager<'a> {
    pub fn new(context: &'a Context<'a>) -> Result<Self> {
        let output = Folder::of_output(Stores::of_process(), &context.stage.output)?;
        Ok(Self { context, output })
    }

    /// Starts the task's part, which stays invisible while it is written.
    pub fn begin_part(&self) -> Result<Box<dyn Upload>> {
        let context = self.context;
        let destination = context.stage.destination;
        let name = match destination {
            Destination::Output => context.stage.part_name(context.task.index),
            Destination::Intermediate => WorkFile::Intermediate {
                job: context.job_id,
                stage: context.stage.index,
                part: context.task.index,
                attempt: context.attempt,
            }
            .to_string(),
        };
        self.stage(&name, destination)
    }

    /// A part of the output waits for the master's commit. One for later stages has a name that no
    /// other attempt uses, so it is published at once.
    pub fn end_part(&self, staged: Staged) -> Result<Part> {
        match self.context.stage.destination {
            Destination::Output => Ok(Part::Staged(staged)),
            Destination::Intermediate => {
                self.output.store.publish(&staged, None)?;
                Ok(Part::Intermediate(InputFile {
                    url: staged.url,
                    version: String::new(),
                    size: staged.size,
                }))
            }
        }
    }

    /// Stages what the task's programs have left in its side folder.
    pub fn stage_side_files(context: &Context) -> Result<Vec<Staged>> {
        let url = context.side_folder.to_string_lossy();
        let side = Folder::open(Stores::of_process(), &url, None)?;
        let mut staged = Vec::new();
        for entry in side.list("")? {
            if layout::is_hidden(&entry.path) {
                let message = format!("the side file {:?} must not start with _ or .", entry.path);
                return Err(error::fault(Fault::Permanent, message));
            }
            // Opened only here, since a map with no side file may have no use for the output's
            // store.
            let mut upload = Stager::new(context)?.stage(&entry.path, Destination::Output)?;
            io::copy(&mut File::open(side.path(&entry.path))?, &mut upload)?;
            staged.push(upload.finish()?);
        }
        Ok(staged)
    }

    fn stage(&self, name: &str, destination: Destination) -> Result<Box<dyn Upload>> {
        let job = self.context.job_id;
        let staging = Staging {
            attempt: self.context.attempt,
            temporary: &self.output.path(&WorkFile::Temporary { job }.to_string()),
            reread: destination == Destination::Intermediate,
        };
        Ok(self.output.store.stage(&self.output.path(name), &staging)?)
    }
}
