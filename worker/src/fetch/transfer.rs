//! One request to one holder, for a reduce's part of some map outputs.

use mapreduce_protocol::grpc::{Chunk, FetchRequest, peer_client::PeerClient};
use mapreduce_protocol::{FetchFailed, FromWorker, MapOutput, Segment, TaskError};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{collections::VecDeque, time::Duration};
use tonic::{Code, Status, Streaming};

use super::inventory::{Arrived, Inventory};
use crate::{blocking::blocking, scratch::scratch_error, state::Worker};

/// The pause before outputs that could not be had are asked for again.
const RETRY: Duration = Duration::from_millis(300);

/// Who is to blame for a transfer that failed.
enum Failure {
    /// The master hears of it, and the attempt goes on.
    Holder(Status),
    /// The attempt fails.
    OwnDisk(TaskError),
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        Self::Holder(status)
    }
}

impl From<TaskError> for Failure {
    fn from(error: TaskError) -> Self {
        Self::OwnDisk(error)
    }
}

pub(super) struct Transfer<'a> {
    worker: &'a Worker,
    inventory: &'a Mutex<Inventory>,
    part: u32,
    /// The holder's address.
    holder: String,
    /// What has not arrived yet, in the order in which it comes.
    outputs: VecDeque<MapOutput>,
    /// Downloads are appended to this file. No other transfer uses it meanwhile.
    path: PathBuf,
}

impl<'a> Transfer<'a> {
    /// There must be `outputs`, and all must have one holder.
    pub fn new(
        worker: &'a Worker,
        inventory: &'a Mutex<Inventory>,
        part: u32,
        outputs: Vec<MapOutput>,
        path: PathBuf,
    ) -> Self {
        Self {
            worker,
            inventory,
            part,
            holder: outputs[0].address.clone(),
            outputs: outputs.into(),
            path,
        }
    }

    /// Adds each output to the inventory as it arrives, and queues again those that do not.
    pub async fn run(mut self) -> Result<(), TaskError> {
        let result = if self.holder == self.worker.config.hello.address {
            self.take_own()
        } else {
            self.download().await
        };
        match result {
            Ok(()) => Ok(()),
            Err(Failure::OwnDisk(error)) => Err(error),
            Err(Failure::Holder(status)) => {
                self.report_and_requeue(&status).await;
                Ok(())
            }
        }
    }

    /// This worker's own map output is read where it lies.
    fn take_own(&mut self) -> Result<(), Failure> {
        while let Some(output) = self.outputs.front() {
            let segments = self.worker.segments(output.attempt, self.part);
            let segments = segments.ok_or_else(|| Status::not_found("gone"))?;
            self.arrive(self.worker.scratch.output(output.attempt), segments);
        }
        Ok(())
    }

    async fn download(&mut self) -> Result<(), Failure> {
        let channel = self.worker.channel(&self.holder);
        let channel = channel.map_err(|error| Status::unavailable(format!("{error:#}")))?;
        let request = FetchRequest {
            part: self.part,
            attempts: self.outputs.iter().map(|output| output.attempt).collect(),
        };
        let mut chunks = PeerClient::new(channel).fetch(request).await?.into_inner();
        let mut file = DownloadFile::open(&self.path).map_err(scratch_error)?;
        while !self.outputs.is_empty() {
            let segments = receive_output(&mut chunks, &mut file).await?;
            self.arrive(self.path.clone(), segments);
        }
        Ok(())
    }

    /// Notes that the next output is here.
    fn arrive(&mut self, path: PathBuf, segments: Vec<Segment>) {
        let output = self.outputs.pop_front().expect("an output was awaited");
        let mut inventory = self.inventory.lock().expect("no holder panics");
        inventory.add(Arrived {
            output,
            path,
            segments,
        });
    }

    async fn report_and_requeue(self, status: &Status) {
        let error = format!("{:#}", anyhow::Error::new(status.clone()));
        tracing::warn!(address = self.holder, error, "cannot fetch map output");
        let failed = FetchFailed {
            output: self.outputs[0].clone(),
            missing: status.code() == Code::NotFound,
        };
        self.worker
            .state()
            .tell_master(FromWorker::FetchFailed(failed));

        tokio::time::sleep(RETRY).await;
        let mut inventory = self.inventory.lock().expect("no holder panics");
        for output in &self.outputs {
            inventory.queue(output);
        }
    }
}

/// Appends one map's chunks to `file`, and returns where its segments now lie.
async fn receive_output(
    chunks: &mut Streaming<Chunk>,
    file: &mut DownloadFile,
) -> Result<Vec<Segment>, Failure> {
    let first = next_chunk(chunks).await?;
    let mut segments = Vec::new();
    let mut end = file.length;
    for listed in first.segments {
        segments.push(Segment {
            offset: end,
            ..listed.into()
        });
        end += listed.length;
    }
    file.append(first.data).await?;
    while file.length < end {
        file.append(next_chunk(chunks).await?.data).await?;
    }
    Ok(segments)
}

async fn next_chunk(chunks: &mut Streaming<Chunk>) -> Result<Chunk, Status> {
    let chunk = chunks.message().await?;
    chunk.ok_or_else(|| Status::unavailable("the stream ended early"))
}

struct DownloadFile {
    file: Arc<File>,
    length: u64,
}

impl DownloadFile {
    fn open(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(path.parent().expect("it lies in the attempt's folder"))?;
        let file = File::options().create(true).append(true).open(path)?;
        Ok(Self {
            length: file.metadata()?.len(),
            file: Arc::new(file),
        })
    }

    async fn append(&mut self, data: bytes::Bytes) -> Result<(), TaskError> {
        self.length += data.len() as u64;
        let file = self.file.clone();
        blocking(move || (&*file).write_all(&data).map_err(scratch_error)).await
    }
}
