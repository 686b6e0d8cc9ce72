//! How a worker writes packs, and how reduces read them.

use mapreduce_protocol::{
    Fault, FromWorker, MapOutput, Pack, StoreOutcome, StoreRequest, TaskError,
};
use std::{rc::Rc, time::Duration};

use super::state::{Event, WorkerIndex, World};
use crate::audit::{landings::Landing, watch::Actor};
use crate::programs::Runs;

/// The paper's maps write 64 MB each, so two fill a pack.
const MOST_MEMBERS: usize = 2;
/// A map that takes 20 s is stored in 1 s, which is 64 MB/s at the paper's scale.
const MAPS_STORED_IN_TIME_OF_ONE: u32 = 20;

impl World<'_> {
    pub fn start_pack(&mut self, index: WorkerIndex, mut request: StoreRequest) {
        request.outputs.truncate(MOST_MEMBERS);
        let time_for_one: Duration = self.plan_of(index).map_time / MAPS_STORED_IN_TIME_OF_ONE;
        let time = time_for_one * request.outputs.len() as u32;
        self.after(time, Event::FinishPack(index, request.url.clone()));
        self.workers[index].packing = Some(request);
    }

    pub fn finish_pack(&mut self, index: WorkerIndex, url: &str) {
        let packing = &mut self.workers[index].packing;
        if let Some(request) = packing.take_if(|request| request.url == url) {
            let result = self.write_pack(index, &request);
            let url = request.url;
            self.tell_master(index, FromWorker::Stored(StoreOutcome { url, result }));
        }
    }

    fn write_pack(
        &mut self,
        index: WorkerIndex,
        request: &StoreRequest,
    ) -> Result<Pack, TaskError> {
        if self.now < self.outage_until {
            return Err(TaskError::new(Fault::StoreUnavailable, "503 SlowDown"));
        }
        let worker = &self.workers[index];
        let mut members = Vec::new();
        for output in &request.outputs {
            if !self.scenario.carries_records {
                self.jobs[worker.job].map_holders.insert(output.map, None);
            } else if let Some(finished) = worker.finished.get(&output.attempt) {
                members.push(finished.runs.clone().unwrap());
            } else {
                let fault = Fault::BadShuffle(Box::new(output.clone()));
                return Err(TaskError::new(fault, "it is gone"));
            }
        }
        let earlier = self.packs.insert(request.url.clone(), members);
        assert!(earlier.is_none(), "a pack's name is used twice");

        let mut store = self.store.lock().unwrap();
        store.put(self.scenario.store.path_of(&request.url), Vec::new());
        let job = &worker.briefing.as_ref().unwrap().id;
        let landings = &mut self.report.landings;
        landings.note(Landing::PackWritten);
        self.watch
            .review(&mut store, Actor::Worker { job }, landings);
        Ok(Pack {
            url: request.url.clone(),
            members: request.outputs.len() as u32,
            ..Pack::default()
        })
    }

    pub fn read_pack(&self, output: &MapOutput) -> Option<Rc<Runs>> {
        let stored = output.stored.as_ref()?;
        let path = self.scenario.store.path_of(&stored.pack.url);
        self.store.lock().unwrap().files.get(path)?;
        Some(self.packs[&stored.pack.url][stored.member as usize].clone())
    }

    pub fn delete_pack(&mut self) {
        if let Some(url) = self.rng.choice(self.packs.keys()) {
            let path = self.scenario.store.path_of(url);
            self.store.lock().unwrap().files.remove(path);
        }
    }
}
