//! Names all that users' programs are made of: `files`, packages, the executable and the image.

use mapreduce_job::{Job, S3};
use mapreduce_protocol::{Batch, FileRange, InputFile};
use mapreduce_storage::reuse::Digest;
use mapreduce_storage::{Connect, Error, Folder, Result, input, locate};

use super::names::Name;
use crate::store_client::StoreClient;

/// A local file of up to this size is known by its content, so a fresh checkout changes no name.
/// A larger one, such as a model, is known by its identity and times, as an input is.
const MOST_HASHED_BYTES: u64 = 128 << 20;

pub(crate) struct Code {
    pub name: Name,
    /// The local files that the name covers, as they were then.
    local_files: Vec<InputFile>,
}

impl Code {
    /// `pinned` has the job's packages and its `files` that are not local, as all workers get them.
    pub async fn of(
        client: &StoreClient,
        job: &Job,
        environment: &str,
        pinned: Batch,
    ) -> Result<Self> {
        let job = job.clone();
        let environment = environment.to_owned();
        let read = move |stores: &dyn Connect| Self::read(stores, &job, &environment, pinned);
        client.io.request(read).await
    }

    /// Workers read local files for themselves. After an edit, nobody knows which text they ran.
    pub async fn is_unchanged(&self, client: &StoreClient, job: &Job) -> bool {
        let job = job.clone();
        let now = client.io.request(move |stores| local_files(stores, &job));
        now.await.is_ok_and(|now| now == self.local_files)
    }

    fn read(stores: &dyn Connect, job: &Job, environment: &str, pinned: Batch) -> Result<Self> {
        let local_files = local_files(stores, job)?;
        let mut contents = Vec::new();
        for (name, url) in sources(job) {
            let source = locate(url)?;
            for file in pinned.files.iter().chain(&local_files) {
                // Its URL is left out, since `submit` brings files along to a new one each time.
                if let Some(path) = source.relative(&locate(&file.url)?) {
                    let content = content_of(stores, file, job.output.s3.as_ref())?;
                    contents.push((name, path.to_owned(), content));
                }
            }
        }
        // Their archive is left out, since each run stores a new one.
        let packages = pinned.packages.as_ref();
        let python = packages.map(|found| (&found.python, &found.platform, &found.resolved));
        Ok(Self {
            name: Name::of(&(environment, without_steps_and_places(job), contents, python)),
            local_files,
        })
    }
}

/// What is left is inline files, packages, and any field that a later change adds to the job.
fn without_steps_and_places(job: &Job) -> Job {
    let mut rest = Job {
        params: None,
        inputs: Vec::new(),
        steps: Vec::new(),
        output: Default::default(),
        faults: None,
        reuse: None,
        ..job.clone()
    };
    for file in rest.files.iter_mut().flatten() {
        file.url = None;
    }
    rest
}

/// The name and the URL of each of the `files` that has one, and of an executable outside them.
fn sources(job: &Job) -> Vec<(&str, &str)> {
    let mut sources = Vec::new();
    for file in job.files() {
        if let Some(url) = &file.url {
            sources.push((file.name.as_str(), url.as_str()));
        }
    }
    if let Some(executable) = &job.executable
        && executable.starts_with('/')
    {
        sources.push(("", executable));
    }
    sources
}

fn local_files(stores: &dyn Connect, job: &Job) -> Result<Vec<InputFile>> {
    let mut files = Vec::new();
    for (_, url) in sources(job) {
        let Folder { store, location } = Folder::open(stores, url, job.output.s3.as_ref())?;
        if !location.is_local() {
            continue;
        }
        // An executable that the master cannot see lies in the workers' image, which is named.
        if job.executable.as_deref() == Some(url) && store.head(&location.path)?.is_none() {
            continue;
        }
        files.extend(input::pin(stores, url, None)?);
    }
    Ok(files)
}

fn content_of(stores: &dyn Connect, file: &InputFile, settings: Option<&S3>) -> Result<String> {
    if !locate(&file.url)?.is_local() || file.size > MOST_HASHED_BYTES {
        return Ok(format!("{} {}", file.size, file.version));
    }
    let mut reader = input::read(stores, &FileRange::whole(file.clone()), 0, settings)?;
    let mut digest = Digest::default();
    std::io::copy(&mut reader, &mut digest).map_err(Error::at(&file.url))?;
    Ok(digest.finish())
}
