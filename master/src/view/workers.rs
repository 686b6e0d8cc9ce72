//! The workers that the page knows of.

use mapreduce_protocol::Hello;
use serde::Serialize;
use std::collections::BTreeMap;

use crate::scheduler::WorkerId;

#[derive(Default, Serialize)]
pub struct ShownWorkers(BTreeMap<WorkerId, ShownWorker>);

#[derive(Serialize)]
struct ShownWorker {
    name: String,
    node: String,
    slots: u32,
    #[serde(skip)]
    is_released: bool,
    lost: Option<Loss>,
}

#[derive(Serialize)]
struct Loss {
    at: f32,
    why: &'static str,
}

impl ShownWorkers {
    pub fn note_arrival(&mut self, id: WorkerId, hello: Hello) {
        let worker = ShownWorker {
            name: hello.name,
            node: hello.node,
            slots: hello.slots,
            is_released: false,
            lost: None,
        };
        self.0.insert(id, worker);
    }

    pub fn note_release(&mut self, id: WorkerId) {
        if let Some(worker) = self.0.get_mut(&id) {
            worker.is_released = true;
        }
    }

    pub fn note_departure(&mut self, now: f32, id: WorkerId, why: &'static str) {
        if let Some(worker) = self.0.get_mut(&id)
            && !worker.is_released
        {
            worker.lost = Some(Loss { at: now, why });
        }
    }

    /// Whether a worker runs on one of these nodes, if there are any.
    pub fn is_among(&self, id: WorkerId, nodes: &[String]) -> Option<bool> {
        if nodes.is_empty() {
            return None;
        }
        Some(nodes.contains(&self.0.get(&id)?.node))
    }
}
