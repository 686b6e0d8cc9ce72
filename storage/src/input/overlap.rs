//! Keeps a job from reading its own output.

use mapreduce_job::{Job, Location, Output, Source};
use std::collections::HashSet;

use super::pattern::{Pattern, is_hidden};
use crate::error::{Error, Result};
use crate::folder::Folder;
use crate::store::{Connect, Entry};

/// Refuses an output that one of the job's inputs would match once it is written.
///
/// The names of side files are not known yet. [`super::list`] refuses those once they exist.
pub fn check_apart(stores: &dyn Connect, job: &Job) -> Result<()> {
    let folders = job.output.partition_by.iter().flatten();
    let folders: String = folders.map(|column| format!("{column}=0/")).collect();
    let first_part = folders + &job.output.file_name(0, 0);
    for input in job.sources() {
        let (Source::Files { url, .. } | Source::NodeFiles { url, .. }) = &input.source else {
            continue;
        };
        let place = Folder::open(stores, url, input.settings.s3.as_ref())?;
        let Some(own) = OwnOutput::beside(stores, &job.output, &place)? else {
            continue;
        };
        let pattern = Pattern::new(url)?;
        let resolved = pattern.resolved(&*place.store);
        if own.holds(&place.location.path)
            || resolved.matches(&own.resolved.join(&first_part))
            || pattern.matches(&own.folder.location.join(&first_part))
        {
            return Err(Error::invalid(own.overlaps(url)));
        }
    }
    Ok(())
}

/// A job's output, in the store that also holds one of its inputs.
pub(super) struct OwnOutput {
    folder: Folder,
    /// Its location, with symbolic links followed.
    resolved: Location,
}

impl OwnOutput {
    /// None if the output lies in another store than the input.
    pub fn beside(stores: &dyn Connect, output: &Output, input: &Folder) -> Result<Option<Self>> {
        let folder = Folder::of_output(stores, output)?;
        if folder.location.bucket != input.location.bucket
            || folder.store.endpoint() != input.store.endpoint()
        {
            return Ok(None);
        }
        let resolved = resolve(&folder, &folder.location.path);
        Ok(Some(Self { folder, resolved }))
    }

    /// Whether a path leads to the output, or to something in it.
    pub fn holds(&self, path: &str) -> bool {
        let resolved = resolve(&self.folder, path);
        self.resolved.relative(&resolved).is_some()
    }

    /// Refuses the input at `url` if one of its files lies in the output.
    pub fn check_absent_from(&self, url: &str, files: &[Entry]) -> Result<()> {
        let mut suspects = self.suspects(files)?.into_iter();
        match suspects.find(|file| self.holds(&file.path)) {
            None => Ok(()),
            Some(file) => Err(Error::invalid(format!(
                "{}, which matches {}",
                self.overlaps(url),
                file.path
            ))),
        }
    }

    /// Following the links of a million local files is slow. Only a file that has the version of
    /// one in the output can be that file.
    fn suspects<'a>(&self, files: &'a [Entry]) -> Result<Vec<&'a Entry>> {
        let mut suspects: Vec<_> = files.iter().collect();
        if self.resolved.is_local() {
            let own = self.folder.list_where("", &|name| !is_hidden(name))?;
            let versions: HashSet<_> = own.iter().map(|file| &file.version).collect();
            suspects.retain(|file| versions.contains(&file.version));
        }
        Ok(suspects)
    }

    fn overlaps(&self, url: &str) -> String {
        format!(
            "the output {} overlaps the input {url}",
            self.folder.location
        )
    }
}

fn resolve(store_of: &Folder, path: &str) -> Location {
    Location {
        bucket: store_of.location.bucket.clone(),
        path: store_of.store.resolve(path),
    }
}
