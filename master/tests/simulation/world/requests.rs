//! The way of a master's request to the store, and of its reply back.

use mapreduce_master::{Event as MasterEvent, Request};
use std::time::Duration;

use super::state::{Event, MasterIndex, World};
use crate::audit::{landings::Landing, watch::Actor};
use crate::scenario::faults::Milestone;
use crate::store::connection::{Connection, Link};
use crate::store::state::{Change, Effect, StoreKind};

impl World<'_> {
    pub fn send_request(&mut self, index: MasterIndex, request: Request) {
        self.inflict_if_due(index);
        let master = &self.masters[index];
        if !master.is_alive() {
            return;
        }
        let mut departure = self.now;
        if let Some(cut) = master.cut
            && self.now <= cut.until
            && !cut.times_out
        {
            departure = cut.arrival;
            self.note(Landing::RequestStalled);
        }
        let arrival = departure + self.latency();
        self.at(arrival, Event::Request(index, request));
    }

    pub fn serve(&mut self, index: MasterIndex, request: Request) {
        // A request on the network outlives its sender, but a call to a file system does not.
        if self.scenario.store == StoreKind::FileSystem && !self.masters[index].is_alive() {
            return;
        }
        let link = self.link_of(index);
        let connection = Connection::new(&self.store, link);
        self.store.lock().unwrap().now = self.now;
        let reply = request.run(&connection);
        self.review(index);

        match link {
            Link::Down => self.note(Landing::RequestRefused),
            Link::LosesReplies => self.note(Landing::ReplyLost),
            Link::Sound | Link::HoldsChanges => {}
        }
        self.masters[index].has_met_store_fault |= link != Link::Sound;
        for change in connection.take_held() {
            let arrival = self.masters[index].cut.unwrap().arrival + self.latency();
            self.at(arrival, Event::HeldChange(index, change));
        }
        let latency = self.latency();
        self.after(latency, Event::ToMaster(index, MasterEvent::Reply(reply)));
    }

    pub fn apply_held(&mut self, index: MasterIndex, change: Change) {
        let mut store = self.store.lock().unwrap();
        store.now = self.now;
        let result = store.apply(change);
        // No master hears of a refusal, so it ends no commit.
        let is_heeded = |effect: &Effect| !matches!(effect, Effect::CouldNotPublish { .. });
        store.effects.retain(is_heeded);
        drop(store);
        self.trace(|| format!("a held change of master-{index} arrives: {result:?}"));
        if result.is_ok() {
            self.note(Landing::HeldChangeApplied);
        }
        if !self.masters[index].is_alive() {
            self.note(Landing::HeldChangeOfDeadMasterArrived);
        }
        self.review(index);
    }

    fn link_of(&self, index: MasterIndex) -> Link {
        let master = &self.masters[index];
        let cut = master.cut.filter(|cut| self.now < cut.until);
        if cut.is_some_and(|cut| cut.times_out) {
            Link::HoldsChanges
        } else if self.now < self.outage_until {
            Link::Down
        } else if self.now < master.loses_replies_until {
            Link::LosesReplies
        } else {
            Link::Sound
        }
    }

    fn latency(&mut self) -> Duration {
        self.up_to(self.scenario.latency)
    }

    /// Has the audit judge what a master has just done to the store.
    fn review(&mut self, index: MasterIndex) {
        let mut store = self.store.lock().unwrap();
        if !store.effects.is_empty() {
            self.trace(|| format!("master-{index}: {:?}", store.effects));
        }
        let master = &mut self.masters[index];
        master.last_seen = self.now;
        for effect in &store.effects {
            match effect {
                Effect::AcceptedFence => master.pass(Milestone::FirstFencedChange),
                Effect::ListedUploads => master.has_swept = true,
                _ => {}
            }
        }
        let actor = Actor::Master {
            process: &master.process,
            started: master.started,
        };
        self.watch
            .review(&mut store, actor, &mut self.report.landings);
    }
}
