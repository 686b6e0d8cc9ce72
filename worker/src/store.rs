//! Puts map outputs into a store, where they outlive this worker.

use mapreduce_job::S3;
use mapreduce_protocol::{
    AttemptId, Fault, FromWorker, MapOutput, Pack, StoreOutcome, StoreRequest, TaskError,
};
use mapreduce_storage::Error;
use std::{io, sync::Arc};

use crate::blocking::blocking;
use crate::pack::{PackFile, PackWriter};
use crate::results::{HeldPart, Unreadable};
use crate::scratch::scratch_error;
use crate::state::Worker;

/// A pack takes no further output once it has this many bytes. Larger packs would save reads, but a
/// drain that runs out of time loses the pack that it is writing.
const PACK_BYTES: u64 = 128 << 20;

/// Writes the pack in the background, and then tells the master.
pub(crate) fn start(worker: &Arc<Worker>, request: StoreRequest) {
    let Some(current) = worker.state().current.clone() else {
        return;
    };
    let url = request.url.clone();
    let packing = Packing {
        worker: worker.clone(),
        parts: current.batch.reduces,
        request,
    };
    let worker = worker.clone();
    tokio::spawn(async move {
        let result = blocking(move || packing.run()).await;
        let outcome = StoreOutcome { url, result };
        worker.state().tell_master(FromWorker::Stored(outcome));
    });
}

struct Packing {
    worker: Arc<Worker>,
    parts: u32,
    request: StoreRequest,
}

impl Packing {
    fn run(&self) -> Result<Pack, TaskError> {
        match &self.request.outputs[0].stored {
            Some(stored) => self.copy_from(&stored.pack),
            None => self.store_own(),
        }
    }

    fn settings(&self) -> Option<&S3> {
        self.worker.job().spec.output.s3.as_ref()
    }

    fn store_own(&self) -> Result<Pack, TaskError> {
        let worker = &self.worker;
        let members = self.outputs_that_fit();
        let blame = |unreadable| error_of(&unreadable, members);
        let attempts: Arc<[AttemptId]> = members.iter().map(|output| output.attempt).collect();
        let selection = worker.results().select(&attempts).map_err(blame)?;

        let mut writer = PackWriter::create(&self.request.url, members, self.settings())?;
        for part in 0..self.parts {
            let segments = worker.results().locate(&selection, part).map_err(blame)?;
            writer.begin_part(&segments)?;
            let mut bytes = HeldPart::new(&worker.scratch, attempts.clone(), segments);
            while !bytes.is_done() {
                writer.write(&bytes.read_chunk().map_err(blame)?)?;
            }
        }
        Ok(writer.finish()?)
    }

    fn outputs_that_fit(&self) -> &[MapOutput] {
        let outputs = &self.request.outputs;
        let results = self.worker.results();
        let mut bytes = 0;
        for (index, output) in outputs.iter().enumerate() {
            // One that is gone is reported when it is read.
            bytes += results.output_bytes(output.attempt).unwrap_or(0);
            if bytes >= PACK_BYTES {
                return &outputs[..=index];
            }
        }
        outputs
    }

    /// The older pack is downloaded first, which takes far fewer requests than reading each part.
    fn copy_from(&self, older: &Pack) -> Result<Pack, TaskError> {
        let mut file = PackFile {
            pack: older.clone(),
            parts: self.parts,
            settings: self.settings().cloned(),
        };
        let mut copy = self.worker.scratch.temporary().map_err(scratch_error)?;
        io::copy(&mut file.reader(0..older.size)?, &mut copy).map_err(Error::at(&older.url))?;
        file.pack.url = format!("file://{}", copy.path().display());

        let outputs = &self.request.outputs;
        let stored = outputs.iter().flat_map(|output| &output.stored);
        let members: Vec<_> = stored.map(|stored| stored.member).collect();
        let mut writer = PackWriter::create(&self.request.url, outputs, self.settings())?;
        for part in 0..self.parts {
            let (segments, mut bytes) = file.open_part(part, &members)?;
            writer.begin_part(&segments)?;
            while !bytes.is_done() {
                writer.write(&bytes.read_chunk()?)?;
            }
        }
        Ok(writer.finish()?)
    }
}

fn error_of(unreadable: &Unreadable, outputs: &[MapOutput]) -> TaskError {
    let output = &outputs[unreadable.output as usize];
    let fault = if unreadable.is_lost() {
        Fault::BadShuffle(Box::new(output.clone()))
    } else {
        Fault::Transient
    };
    let cause = &unreadable.cause;
    let message = format!("cannot read the output of map {}: {cause}", output.map);
    TaskError::new(fault, message)
}
