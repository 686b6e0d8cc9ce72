//! A worker's copy of the log of finished maps. All of its reduces share it.

use mapreduce_protocol::{AttemptId, MapOutput, Pack, StoredOutput};
use std::collections::HashMap;

/// An entry's place in the log.
pub(crate) type Position = u32;
/// A source's place among all that the log has named.
pub(crate) type SourceId = u32;

/// Where map outputs can be had.
#[derive(Clone)]
pub(crate) enum Source {
    /// The worker at this address.
    Worker(String),
    Pack(Pack),
}

/// A [`MapOutput`] without its strings.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub position: Position,
    pub map: u32,
    pub attempt: AttemptId,
    pub checksum: u64,
    pub source: SourceId,
    /// Its number in its pack, if it lies in one.
    pub member: u32,
}

/// A later entry for a map replaces an earlier one.
pub(crate) struct MapLog {
    entries: Vec<Entry>,
    /// By map.
    latest: Vec<Option<Position>>,
    maps_without_entry: u32,
    sources: Vec<Source>,
    /// By address or URL.
    source_ids: HashMap<String, SourceId>,
}

impl MapLog {
    pub fn new(maps: u32) -> Self {
        Self {
            entries: Vec::new(),
            latest: vec![None; maps as usize],
            maps_without_entry: maps,
            sources: Vec::new(),
            source_ids: HashMap::new(),
        }
    }

    pub fn append(&mut self, outputs: Vec<MapOutput>) {
        for output in outputs {
            let position = self.entries.len() as Position;
            if self.latest[output.map as usize].replace(position).is_none() {
                self.maps_without_entry -= 1;
            }
            let (source, member) = match output.stored {
                Some(stored) => (Source::Pack(stored.pack), stored.member),
                None => (Source::Worker(output.address), 0),
            };
            let source = self.id_of(source);
            self.entries.push(Entry {
                position,
                map: output.map,
                attempt: output.attempt,
                checksum: output.checksum,
                source,
                member,
            });
        }
    }

    fn id_of(&mut self, source: Source) -> SourceId {
        let name = match &source {
            Source::Worker(address) => address.clone(),
            Source::Pack(pack) => pack.url.clone(),
        };
        *self.source_ids.entry(name).or_insert_with(|| {
            self.sources.push(source);
            self.sources.len() as SourceId - 1
        })
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn entry(&self, position: Position) -> &Entry {
        &self.entries[position as usize]
    }

    /// The entry that counts for the same map.
    pub fn latest(&self, entry: &Entry) -> &Entry {
        self.entry(self.latest[entry.map as usize].expect("the map has an entry"))
    }

    pub fn is_latest(&self, entry: &Entry) -> bool {
        self.latest(entry).position == entry.position
    }

    /// Whether every map has an entry.
    pub fn is_complete(&self) -> bool {
        self.maps_without_entry == 0
    }

    pub fn source(&self, id: SourceId) -> &Source {
        &self.sources[id as usize]
    }

    pub fn source_count(&self) -> u32 {
        self.sources.len() as u32
    }

    /// An entry as the master has sent it.
    pub fn output(&self, entry: &Entry) -> MapOutput {
        let mut output = MapOutput {
            map: entry.map,
            attempt: entry.attempt,
            checksum: entry.checksum,
            ..MapOutput::default()
        };
        match self.source(entry.source).clone() {
            Source::Worker(address) => output.address = address,
            Source::Pack(pack) => {
                let member = entry.member;
                output.stored = Some(Box::new(StoredOutput { pack, member }));
            }
        }
        output
    }
}
