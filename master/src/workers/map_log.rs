//! The log of finished maps, which workers with reduces follow.

use mapreduce_protocol::{MapOutput, ToWorker};
use std::{collections::BTreeMap, sync::Arc, time::Duration};

use crate::scheduler::{Time, WorkerId};

/// The pause after each message. The more followers there are, the more entries share a message.
const PAUSE_PER_MESSAGE: Duration = Duration::from_micros(200);

#[derive(Default)]
pub(super) struct MapLog {
    outputs: Vec<MapOutput>,
    /// How many of them each worker has been sent.
    sent: BTreeMap<WorkerId, usize>,
    may_have_news: bool,
    paused_until: Time,
}

impl MapLog {
    pub fn push(&mut self, output: MapOutput) {
        self.outputs.push(output);
        self.may_have_news = true;
    }

    /// A worker may have begun to follow the log.
    pub fn note_possible_follower(&mut self) {
        self.may_have_news = true;
    }

    pub fn is_due(&self) -> Option<Time> {
        if self.may_have_news {
            Some(self.paused_until)
        } else {
            None
        }
    }

    /// What each follower has not been sent yet.
    pub fn take_news(
        &mut self,
        now: Time,
        followers: impl Iterator<Item = WorkerId>,
    ) -> Vec<(WorkerId, Arc<ToWorker>)> {
        if self.is_due().is_none_or(|due| now < due) {
            return Vec::new();
        }
        let mut news = Vec::new();
        // Most followers are equally far, and share one message.
        let mut messages = BTreeMap::new();
        for follower in followers {
            let sent = self.sent.entry(follower).or_default();
            if *sent < self.outputs.len() {
                let rest = || Arc::new(ToWorker::MapLog(self.outputs[*sent..].to_vec()));
                let message = messages.entry(*sent).or_insert_with(rest);
                news.push((follower, message.clone()));
                *sent = self.outputs.len();
            }
        }
        self.may_have_news = false;
        self.paused_until = now + PAUSE_PER_MESSAGE * news.len() as u32;
        news
    }
}
