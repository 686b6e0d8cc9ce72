//! Map output in a store: when a worker is asked for a pack, and which maps each pack holds.
//!
//! Reduces read a map's output from its holder while it has one, and from its pack after that.

use mapreduce_protocol::{
    Fault, MapOutput, Pack, Phase, Product, StoreOutcome, StoreRequest, StoredOutput, Success,
    TaskError, TaskId,
};
use mapreduce_storage::output::layout::pack_name;
use std::{collections::BTreeSet, mem, time::Duration};

use super::batch::KnownPack;
use super::dispatcher::Dispatcher;
use super::interface::{Command, Record, StoredMap, StoredPack, WorkerId};
use super::pool::Worker;
use super::task::{Member, PackId};

const MOST_MEMBERS: usize = 4096;
/// While maps still run, a worker that stays gathers this long for one pack.
/// Each pack costs every reduce that reads it two requests.
const GATHER_TIME: Duration = Duration::from_secs(10);
/// The pause after a draining worker has failed to write a pack.
const RETRY: Duration = Duration::from_secs(1);

impl Dispatcher<'_> {
    /// Takes in the maps that were stored before the batch began.
    pub fn adopt_packs(&mut self) {
        let mut packs = mem::take(&mut self.batch.schedule.stored);
        // The last entry for a map counts, so it is taken first.
        while let Some(StoredPack { pack, maps }) = packs.pop() {
            let used: BTreeSet<_> = maps.iter().map(|stored| stored.member).collect();
            let has_unused_members = used.len() < pack.members as usize;
            let id = self.add_pack(pack);
            for stored in maps.into_iter().rev() {
                self.adopt_stored_map(id, stored);
            }
            if has_unused_members && !self.maps_in(id).is_empty() {
                self.batch.wasteful_packs.insert(id);
            }
        }
        if self.batch.has_shuffle() {
            self.record_maps();
        }
    }

    fn adopt_stored_map(&mut self, pack: PackId, stored: StoredMap) {
        let task = TaskId::map(stored.map);
        // A replay is there to run its task.
        if self.batch.task(task).is_done || self.batch.schedule.only == Some(task) {
            return;
        }
        let success = Success {
            product: Product::MapOutput {
                checksum: stored.checksum,
            },
            totals: stored.totals,
        };
        self.batch.store(task, &success);
        self.batch.spared_maps.insert(stored.map);
        self.place(stored.map, pack, stored.member);
    }

    fn add_pack(&mut self, pack: Pack) -> PackId {
        let id = self.next_number();
        let maps = Vec::new();
        self.batch.packs.insert(id, KnownPack { pack, maps });
        id
    }

    /// Notes that a map's output has a copy in a pack.
    fn place(&mut self, map: u32, pack: PackId, member: u32) {
        let known = self.batch.packs.get_mut(&pack).expect("it was added");
        known.maps.push(map);
        let task = self.batch.task_mut(TaskId::map(map));
        task.stored = Some(Member { pack, member });
        match task.holder {
            Some(holder) => {
                self.pool
                    .update(holder.worker, |worker| worker.unstored.remove(&map));
            }
            None => self.emit(Command::Publish(self.stored_output(map))),
        }
    }

    /// A map's output in its pack. It must have one.
    pub fn stored_output(&self, map: u32) -> MapOutput {
        let task = self.batch.task(TaskId::map(map));
        let Member { pack, member } = task.stored.expect("the map is stored");
        MapOutput {
            map,
            attempt: pack,
            checksum: task.digest,
            address: String::new(),
            stored: Some(Box::new(StoredOutput {
                pack: self.batch.packs[&pack].pack.clone(),
                member,
            })),
        }
    }

    /// The maps whose copy lies in a pack.
    fn maps_in(&self, pack: PackId) -> Vec<u32> {
        let mut maps = self.batch.packs[&pack].maps.clone();
        maps.retain(|map| self.batch.task(TaskId::map(*map)).has_copy(pack));
        maps
    }

    /// Gives up a pack that is missing or damaged, with all of its members.
    pub fn lose_pack(&mut self, pack: PackId) {
        self.batch.wasteful_packs.remove(&pack);
        for map in self.maps_in(pack) {
            let task = self.batch.task_mut(TaskId::map(map));
            task.stored = None;
            match task.holder {
                Some(holder) => {
                    self.pool
                        .update(holder.worker, |worker| worker.unstored.insert(map));
                }
                None => self.mark_lost(map),
            }
        }
    }

    fn stores_all(&self) -> bool {
        self.batch.schedule.stores_all_maps && self.batch.pack_error.is_none()
    }

    /// Asks each worker for the pack that it should write now, if any.
    pub fn request_packs(&mut self) {
        let stores_all = self.stores_all();
        let may_store = |worker: &Worker| stores_all || worker.drain.is_some();
        for id in self.pool.ids_where(may_store) {
            self.request_pack(id);
        }
    }

    fn request_pack(&mut self, id: WorkerId) {
        let worker = &self.pool[id];
        if !worker.is_ready || worker.storing.is_some() {
            return;
        }
        let outputs: Vec<_> = if self.is_due_to_store(worker) {
            let maps = worker.unstored.iter().take(MOST_MEMBERS);
            maps.map(|map| self.held_output(*map)).collect()
        } else if self.stores_all()
            && worker.drain.is_none()
            && let Some(pack) = self.batch.wasteful_packs.pop_first()
        {
            let maps = self.maps_in(pack).into_iter();
            maps.map(|map| self.stored_output(map)).collect()
        } else {
            return;
        };
        let name = pack_name(self.next_number());
        let url = format!("{}/{name}", self.batch.schedule.pack_folder);
        let request = StoreRequest { url, outputs };
        self.pool
            .update(id, |worker| worker.storing = Some(request.clone()));
        self.emit(Command::Store(id, request));
    }

    fn is_due_to_store(&self, worker: &Worker) -> bool {
        if worker.unstored.is_empty() {
            return false;
        }
        if worker.drain.is_some() {
            return self.now >= worker.next_pack_at;
        }
        // With all parts made, a map that was lost does not run again.
        let maps_are_over = self.batch.all_done(Phase::Map) || self.batch.all_done(Phase::Reduce);
        self.stores_all() && (maps_are_over || self.now >= worker.next_pack_at + GATHER_TIME)
    }

    pub fn take_pack(&mut self, id: WorkerId, outcome: StoreOutcome) {
        let is_answered = |request: &mut StoreRequest| request.url == outcome.url;
        let take = |worker: &mut Worker| worker.storing.take_if(is_answered);
        // Any other answer is to an earlier batch or master.
        let Some(StoreRequest { mut outputs, .. }) = self.pool.update(id, take) else {
            return;
        };
        match outcome.result {
            Ok(pack) => {
                // A worker that had more than one pack's worth goes on at once.
                if outputs.len() == pack.members as usize {
                    self.pool
                        .update(id, |worker| worker.next_pack_at = self.now);
                }
                outputs.truncate(pack.members as usize);
                self.accept_pack(pack, &outputs);
            }
            // The older pack serves on. If it is damaged, a reduce finds that.
            Err(_) if outputs[0].stored.is_some() => {}
            Err(error) => self.take_pack_error(id, error),
        }
        self.request_pack(id);
    }

    fn accept_pack(&mut self, pack: Pack, members: &[MapOutput]) {
        let id = self.add_pack(pack);
        for (member, output) in (0..).zip(members) {
            // What was found damaged meanwhile is damaged in this pack too.
            if self
                .batch
                .task(TaskId::map(output.map))
                .has_copy(output.attempt)
            {
                self.place(output.map, id, member);
            }
        }
        self.emit(Command::Record(Record::MapsStored(self.describe_pack(id))));
    }

    fn take_pack_error(&mut self, id: WorkerId, error: TaskError) {
        if let Fault::BadShuffle(output) = &error.fault {
            self.lose_output(output);
        } else {
            self.batch.pack_error.get_or_insert(error.message);
            self.pool
                .update(id, |worker| worker.next_pack_at = self.now + RETRY);
        }
    }

    fn describe_pack(&self, id: PackId) -> StoredPack {
        let describe = |map| {
            let task = self.batch.task(TaskId::map(map));
            StoredMap {
                map,
                member: task.stored.expect("the map is stored").member,
                checksum: task.digest,
                totals: task.result().expect("the map is done").totals,
            }
        };
        StoredPack {
            pack: self.batch.packs[&id].pack.clone(),
            maps: self.maps_in(id).into_iter().map(describe).collect(),
        }
    }

    /// Whether a batch that has all of its parts must wait until its maps are stored.
    pub fn awaits_packs(&mut self) -> bool {
        if !self.stores_all() {
            return false;
        }
        self.request_packs();
        self.pool.iter().any(|(_, worker)| worker.storing.is_some())
    }

    /// What a batch that stores all maps has stored.
    pub fn packs_to_keep(&self) -> Vec<StoredPack> {
        if !self.batch.schedule.stores_all_maps {
            return Vec::new();
        }
        let packs = self.batch.packs.keys().map(|id| self.describe_pack(*id));
        packs.filter(|stored| !stored.maps.is_empty()).collect()
    }
}
