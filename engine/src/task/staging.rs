//! Puts an attempt's part and its side files below the job's output.

use mapreduce_job::Destination;
use mapreduce_protocol::{Fault, InputFile, Part, Staged};
use mapreduce_storage::output::layout::{self, WorkFile};
use mapreduce_storage::{Folder, Staging, Stores, Upload};
use std::{fs::File, io};

use super::context::Context;
use crate::error::{self, Result};
use crate::output::{BeginUpload, Copier};

/// The number of a further file would have one more digit, and its name would sort too early.
const FILES_IN_PART: u32 = 100_000;

pub(super) struct Stager<'a> {
    context: &'a Context<'a>,
    output: Folder,
}

impl<'a> Stager<'a> {
    pub fn new(context: &'a Context<'a>) -> Result<Self> {
        let output = Folder::of_output(Stores::of_process(), &context.stage.output)?;
        Ok(Self { context, output })
    }

    /// Starts the files of the task's part, which stay invisible while they are written.
    pub fn begin_part(&self) -> BeginUpload {
        self.begin_part_of(self.context.task.index)
    }

    /// The same, for the part of the task of this number.
    pub fn begin_part_of(&self, part: u32) -> BeginUpload {
        let context = self.context;
        let stage_file = self.staging(context.stage.destination);
        if context.stage.destination == Destination::Intermediate {
            let name = WorkFile::Intermediate {
                job: context.job_id,
                label: &context.stage.label,
                part,
                attempt: context.attempt,
            };
            let name = name.to_string();
            return Box::new(move |_, _| stage_file(&name));
        }
        let output = context.stage.output.clone();
        Box::new(move |folder, file| {
            if file >= FILES_IN_PART {
                let message = format!("a task writes over {file} files; raise output.partSize");
                return Err(error::fault(Fault::Permanent, message));
            }
            stage_file(&format!("{folder}{}", output.file_name(part, file)))
        })
    }

    /// What copies the part's files, if the job has `reuse`.
    pub fn copier(context: &Context) -> Option<Copier> {
        let url = &context.batch.copying.as_ref()?.folder;
        let settings = context.stage.output.s3.as_ref();
        let open = |url: &String| Folder::open(Stores::of_process(), url, settings).ok();
        let folder = url.as_ref().and_then(open);
        Some(Copier::new(context.task.index, context.attempt, folder))
    }

    /// A part of the output waits for the master's commit. One for later stages has a name that no
    /// other attempt uses, so it is published at once.
    pub fn end_file(&self, staged: Staged) -> Result<Part> {
        match self.context.stage.destination {
            Destination::Output => Ok(Part::Staged(staged)),
            Destination::Intermediate => {
                self.output.store.publish(&staged, None)?;
                Ok(Part::Intermediate(InputFile {
                    url: staged.url,
                    version: String::new(),
                    size: staged.size,
                    table_folders: None,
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
            let mut upload = Stager::new(context)?.staging(Destination::Output)(&entry.path)?;
            io::copy(&mut File::open(side.path(&entry.path))?, &mut upload)?;
            staged.push(upload.finish()?);
        }
        Ok(staged)
    }

    /// A function that starts the file of some name.
    fn staging(
        &self,
        destination: Destination,
    ) -> impl Fn(&str) -> Result<Box<dyn Upload>> + use<> {
        let job = self.context.job_id;
        let attempt = self.context.attempt;
        let output = self.output.clone();
        let temporary = output.path(&WorkFile::Temporary { job }.to_string());
        move |name| {
            let staging = Staging {
                attempt,
                temporary: &temporary,
                reread: destination == Destination::Intermediate,
            };
            Ok(output.store.stage(&output.path(name), &staging)?)
        }
    }
}
