//! The open connections to workers, and what each worker has been told.

use mapreduce_job::Node;
use mapreduce_protocol::{Batch, Hello, JobInfo, ToWorker};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::config::Config;
use crate::event::Action;
use crate::io::Io;
use crate::scheduler::WorkerId;
use crate::view::ViewEvent;

pub(super) struct Connections {
    io: Io,
    open: BTreeSet<WorkerId>,
    /// The name of each session's worker, for the log.
    names: BTreeMap<WorkerId, String>,
    /// The workers that have been told the job.
    briefed: BTreeSet<WorkerId>,
    job: JobInfo,
    /// Each node's zone.
    zones: BTreeMap<String, String>,
    /// Only with input on nodes do workers read from each other.
    shares_peers: bool,
}

impl Connections {
    pub fn new(config: &Config, io: Io) -> Self {
        let zone_of = |node: &Node| Some((node.name.clone(), node.labels.get(Node::ZONE)?.clone()));
        let spec = serde_json::to_string(&config.job).expect("a job is plain data");
        let mut inputs = config.job.all_inputs();
        Self {
            io,
            open: BTreeSet::new(),
            names: BTreeMap::new(),
            briefed: BTreeSet::new(),
            job: JobInfo {
                id: config.id.clone(),
                spec,
            },
            zones: config.nodes.iter().filter_map(zone_of).collect(),
            shares_peers: inputs.any(|(_, input)| input.locality.is_some()),
        }
    }

    /// Workers are told the job only with their first batch, so its id can change until then.
    pub fn set_job_id(&mut self, job_id: &str) {
        self.job.id = job_id.into();
    }

    pub fn open(&mut self, id: WorkerId) {
        self.open.insert(id);
    }

    pub fn is_open(&self, id: WorkerId) -> bool {
        self.open.contains(&id)
    }

    pub fn any_is_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn name(&self, id: WorkerId) -> Option<&String> {
        self.names.get(&id)
    }

    /// Learns who a connection's worker is, and adds the zone to its `hello`.
    pub fn greet(&mut self, id: WorkerId, hello: &mut Hello) {
        hello.zone = self.zones.get(&hello.node).cloned();
        tracing::info!(
            worker = hello.name,
            node = hello.node,
            slots = hello.slots,
            "a worker joined"
        );
        self.names.insert(id, hello.name.clone());
        self.io.show(ViewEvent::WorkerJoined(id, hello.clone()));
    }

    pub fn announce(&mut self, id: WorkerId, batch: &Batch) {
        if self.briefed.insert(id) {
            self.send(id, ToWorker::Job(self.job.clone()));
        }
        self.send(id, ToWorker::Batch(batch.clone().into()));
    }

    pub fn share_peers<'a>(&self, workers: impl Iterator<Item = &'a Hello>) {
        if self.shares_peers {
            self.send_to_all(ToWorker::Peers(workers.cloned().collect()));
        }
    }

    pub fn send(&self, id: WorkerId, message: ToWorker) {
        self.io.emit(Action::Send(id, Arc::new(message)));
    }

    pub fn send_to_all(&self, message: ToWorker) {
        let message = Arc::new(message);
        for id in &self.open {
            self.io.emit(Action::Send(*id, message.clone()));
        }
    }

    pub fn close(&mut self, id: WorkerId, why: &'static str) {
        if self.open.remove(&id) {
            let name = self.names.remove(&id);
            tracing::info!(worker = name, why, "a worker left");
            self.briefed.remove(&id);
            self.io.show(ViewEvent::WorkerLeft(id, why));
            self.io.emit(Action::Disconnect(id));
        }
    }

    /// Drops a connection that has closed, without showing that its worker has left.
    pub fn forget(&mut self, id: WorkerId) {
        self.open.remove(&id);
    }
}
