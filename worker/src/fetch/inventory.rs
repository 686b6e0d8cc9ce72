//! Which map outputs a reduce has. A map with no records for it costs a few bytes here.

use mapreduce_protocol::slot::FetchedSegment;
use mapreduce_protocol::{AttemptId, MapOutput, Segment, Totals, digest_share};

use super::backlog::Backlog;
use crate::map_log::{Entry, MapLog, Position, Source, SourceId};
use crate::results::Located;
use crate::scratch::Scratch;

/// A request to a peer that brings fewer bytes than this costs more than it gains in balance.
const WORTHWHILE_BYTES: u64 = 2 << 20;

/// Asks one source for a reduce's part of some outputs.
pub(super) struct Request {
    pub source: SourceId,
    /// There is at least one.
    pub entries: Vec<Entry>,
}

/// What has come of a request.
pub(super) struct Delivery {
    pub request: Request,
    /// How many of its outputs, from the front, are here.
    pub outputs: usize,
    /// Where those lie on this worker's disk.
    pub segments: Vec<Located>,
}

/// A reduce's whole input.
pub(crate) struct Fetched {
    /// In map order.
    pub segments: Vec<Arrived>,
    /// Tells which output of each map was read.
    pub digest: u64,
    /// How many bytes were local, and how many remote.
    pub totals: Totals,
}

/// A segment on this worker's disk.
pub(crate) struct Arrived {
    position: Position,
    map: u32,
    attempt: AttemptId,
    /// Whether it lies in an output of this worker's own, and not in the download file.
    is_own: bool,
    segment: Segment,
}

/// What is here and what is still to come.
pub(super) struct Inventory<'a> {
    part: u32,
    own_address: &'a str,
    entries_seen: usize,
    /// By map: the entry of the output that is here.
    copies: Vec<Option<Position>>,
    maps_without_copy: u32,
    /// It may also hold segments of outputs that were replaced.
    segments: Vec<Arrived>,
    /// Some of it may no longer be wanted.
    backlog: Backlog,
    outputs_delivered: u64,
    bytes_delivered: u64,
}

impl<'a> Inventory<'a> {
    pub fn new(maps: u32, part: u32, own_address: &'a str) -> Self {
        Self {
            part,
            own_address,
            entries_seen: 0,
            copies: vec![None; maps as usize],
            maps_without_copy: maps,
            segments: Vec::new(),
            backlog: Backlog::default(),
            outputs_delivered: 0,
            bytes_delivered: 0,
        }
    }

    pub fn entries_seen(&self) -> usize {
        self.entries_seen
    }

    pub fn is_complete(&self) -> bool {
        self.maps_without_copy == 0
    }

    /// Takes in the log's new entries.
    pub fn learn(&mut self, log: &MapLog) {
        for entry in &log.entries()[self.entries_seen..] {
            if let Some(position) = self.copies[entry.map as usize] {
                // A download stays good. An output that is read in place may have been deleted.
                let copy = log.entry(position);
                if copy.checksum == entry.checksum && !self.is_own(log, copy.source) {
                    continue;
                }
                self.copies[entry.map as usize] = None;
                self.maps_without_copy += 1;
            }
            self.backlog.push(entry.source, entry.position);
        }
        self.entries_seen = log.entries().len();
    }

    /// What to ask for next, if a stream is free.
    pub fn next_request(&mut self, log: &MapLog) -> Option<Request> {
        let first = self.part.checked_rem(log.source_count())?;
        loop {
            let source = self.backlog.next_source(first)?;
            let positions = self.backlog.take(source, self.least_request(log, source));
            let entries = positions.into_iter().map(|position| *log.entry(position));
            let is_wanted = |entry: &Entry| log.is_latest(entry) && !self.has_copy(entry);
            let entries: Vec<_> = entries.filter(is_wanted).collect();
            if !entries.is_empty() {
                self.backlog.open_stream(source);
                return Some(Request { source, entries });
            }
        }
    }

    /// The fewest outputs that are worth a request.
    fn least_request(&self, log: &MapLog, source: SourceId) -> usize {
        let is_peer = matches!(log.source(source), Source::Worker(_)) && !self.is_own(log, source);
        if !is_peer {
            return usize::MAX;
        }
        (WORTHWHILE_BYTES * self.outputs_delivered / self.bytes_delivered.max(1)) as usize
    }

    /// Keeps what has arrived, unless its map has since given another output. Queues the rest.
    pub fn add(&mut self, log: &MapLog, delivery: Delivery) {
        let Request { source, entries } = delivery.request;
        self.backlog.close_stream(source);
        let (here, missing) = entries.split_at(delivery.outputs);
        for entry in missing {
            self.backlog.push(source, entry.position);
        }
        for entry in here {
            if !self.has_copy(entry) && log.latest(entry).checksum == entry.checksum {
                self.copies[entry.map as usize] = Some(entry.position);
                self.maps_without_copy -= 1;
            }
        }
        self.outputs_delivered += here.len() as u64;

        let is_own = self.is_own(log, source);
        for Located { output, segment } in delivery.segments {
            let entry = &here[output as usize];
            self.bytes_delivered += segment.length;
            self.segments.push(Arrived {
                position: entry.position,
                map: entry.map,
                attempt: entry.attempt,
                is_own,
                segment,
            });
        }
    }

    pub fn into_fetched(self, log: &MapLog) -> Fetched {
        let mut segments = self.segments;
        segments.retain(|arrived| self.copies[arrived.map as usize] == Some(arrived.position));
        // It is stable, so a map's runs stay in order.
        segments.sort_by_key(|arrived| arrived.map);

        let mut totals = Totals::default();
        for arrived in &segments {
            if arrived.is_own {
                totals.local_shuffle += arrived.segment.length;
            } else {
                totals.remote_shuffle += arrived.segment.length;
            }
        }
        let mut digest = 0;
        for position in self.copies.into_iter().flatten() {
            let entry = log.entry(position);
            digest ^= digest_share(entry.map, entry.checksum);
        }
        Fetched {
            segments,
            digest,
            totals,
        }
    }

    fn has_copy(&self, entry: &Entry) -> bool {
        self.copies[entry.map as usize].is_some()
    }

    fn is_own(&self, log: &MapLog, source: SourceId) -> bool {
        matches!(log.source(source), Source::Worker(address) if address == self.own_address)
    }
}

impl Arrived {
    /// `reduce` is the attempt that has fetched it.
    pub fn for_slot(self, scratch: &Scratch, reduce: AttemptId) -> FetchedSegment {
        let path = if self.is_own {
            scratch.output(self.attempt)
        } else {
            scratch.fetched(reduce)
        };
        FetchedSegment {
            // This is all that the master needs, should the segment be damaged.
            output: MapOutput {
                map: self.map,
                attempt: self.attempt,
                ..MapOutput::default()
            },
            path,
            segment: self.segment,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output(map: u32, checksum: u64, address: &str) -> MapOutput {
        MapOutput {
            map,
            checksum,
            address: address.into(),
            ..MapOutput::default()
        }
    }

    /// Answers a request with one segment for each output, whose length is its checksum.
    fn deliver(request: Request) -> Delivery {
        let locate = |(output, entry): (u32, &Entry)| Located {
            output,
            segment: Segment {
                length: entry.checksum,
                ..Segment::default()
            },
        };
        Delivery {
            outputs: request.entries.len(),
            segments: (0..).zip(&request.entries).map(locate).collect(),
            request,
        }
    }

    /// Returns the maps that were asked for.
    fn fetch_news(inventory: &mut Inventory, log: &MapLog) -> Vec<u32> {
        inventory.learn(log);
        let mut asked = Vec::new();
        while let Some(request) = inventory.next_request(log) {
            asked.extend(request.entries.iter().map(|entry| entry.map));
            inventory.add(log, deliver(request));
        }
        asked.sort();
        asked
    }

    #[test]
    fn only_an_output_that_has_changed_or_was_read_in_place_is_fetched_again() {
        let mut log = MapLog::new(3);
        let mut inventory = Inventory::new(3, 0, "me");
        log.append(vec![
            output(2, 30, "me"),
            output(1, 20, "a"),
            output(0, 10, "a"),
        ]);
        assert_eq!(fetch_news(&mut inventory, &log), [0, 1, 2]);
        log.append(vec![
            output(0, 11, "b"),
            output(1, 20, "b"),
            output(2, 30, "b"),
        ]);
        assert_eq!(fetch_news(&mut inventory, &log), [0, 2]);

        assert!(inventory.is_complete());
        let fetched = inventory.into_fetched(&log);
        let lengths: Vec<_> = fetched
            .segments
            .iter()
            .map(|it| it.segment.length)
            .collect();
        assert_eq!(lengths, [11, 20, 30]);
        let digest = digest_share(0, 11) ^ digest_share(1, 20) ^ digest_share(2, 30);
        assert_eq!(fetched.digest, digest);
    }

    #[test]
    fn an_output_that_is_replaced_on_its_way_does_not_count() {
        let mut log = MapLog::new(1);
        let mut inventory = Inventory::new(1, 0, "me");
        log.append(vec![output(0, 10, "a")]);
        inventory.learn(&log);
        let request = inventory.next_request(&log).unwrap();
        log.append(vec![output(0, 11, "b")]);
        inventory.add(&log, deliver(request));
        assert!(!inventory.is_complete());
        assert_eq!(fetch_news(&mut inventory, &log), [0]);
        assert_eq!(inventory.into_fetched(&log).totals.remote_shuffle, 11);
    }
}
