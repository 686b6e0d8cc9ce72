//! Which map outputs a reduce has, and whom it asks for the rest.

use mapreduce_protocol::{MapOutput, Segment};
use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

/// How many requests one reduce has open at a time.
pub(super) const STREAMS: usize = 4;
/// One holder that hangs must not take all streams.
const STREAMS_PER_HOLDER: usize = STREAMS - 1;
const MAX_OUTPUTS_PER_REQUEST: usize = 4096;
/// With few holders, a request takes this fraction of one's backlog. The other streams share the
/// rest, and the choice of holder is soon made anew.
const BACKLOG_FRACTION: usize = 2 * STREAMS;

/// One map's records for this part, on this worker's disk.
pub(super) struct Arrived {
    pub output: MapOutput,
    pub path: PathBuf,
    pub segments: Vec<Segment>,
}

/// What is here and what is still to come.
#[derive(Default)]
pub(super) struct Inventory {
    /// By map.
    pub arrived: BTreeMap<u32, Arrived>,
    /// By map: its latest output, if that is not here yet.
    wanted: BTreeMap<u32, MapOutput>,
    /// By holder: what is still to be asked for. Some of it may no longer be wanted.
    backlog: BTreeMap<String, VecDeque<MapOutput>>,
}

impl Inventory {
    /// Notes that a map has finished. A copy that is here stays good if it has the same checksum.
    pub fn learn(&mut self, output: &MapOutput) {
        if let Some(arrived) = self.arrived.get(&output.map)
            && arrived.output.checksum == output.checksum
        {
            return;
        }
        self.arrived.remove(&output.map);
        self.wanted.insert(output.map, output.clone());
        self.queue(output);
    }

    /// Keeps what has arrived, unless its map has since given another output.
    pub fn add(&mut self, arrived: Arrived) {
        let map = arrived.output.map;
        if let Some(wanted) = self.wanted.get(&map)
            && wanted.checksum == arrived.output.checksum
        {
            self.wanted.remove(&map);
            self.arrived.insert(map, arrived);
        }
    }

    /// Notes that an output is to be asked for, or asked for again.
    pub fn queue(&mut self, output: &MapOutput) {
        let backlog = self.backlog.entry(output.address.clone()).or_default();
        backlog.push_back(output.clone());
    }

    /// What to ask for next, all from one holder. `streams` has the holder of each busy stream.
    pub fn next_request(
        &mut self,
        part: u32,
        streams: &[Option<String>],
    ) -> Option<Vec<MapOutput>> {
        loop {
            let holder = self.next_holder(part, streams)?;
            let mut request = self.take_backlog(&holder);
            request.retain(|output| self.wanted.get(&output.map) == Some(output));
            if !request.is_empty() {
                return Some(request);
            }
        }
    }

    fn has_few_holders(&self) -> bool {
        self.backlog.len() < STREAMS
    }

    /// Of few holders it is the one furthest behind, so that all links stay busy to the end.
    /// Of many, each part begins with another, so that reduces do not all queue at the same one.
    fn next_holder(&self, part: u32, streams: &[Option<String>]) -> Option<String> {
        let mut best = None;
        for (position, (holder, outputs)) in self.backlog.iter().enumerate() {
            let busy = streams.iter().flatten().filter(|other| *other == holder);
            if busy.count() >= STREAMS_PER_HOLDER {
                continue;
            }
            let behind = if self.has_few_holders() {
                outputs.len()
            } else {
                0
            };
            let turn = (position + part as usize) % self.backlog.len();
            best = best.max(Some((behind, turn, holder)));
        }
        best.map(|(_, _, holder)| holder.clone())
    }

    /// Takes one request's worth from the front of a holder's backlog.
    fn take_backlog(&mut self, holder: &str) -> Vec<MapOutput> {
        let fraction = if self.has_few_holders() {
            BACKLOG_FRACTION
        } else {
            1
        };
        let backlog = self
            .backlog
            .get_mut(holder)
            .expect("it was chosen from the backlog");
        let count = backlog
            .len()
            .div_ceil(fraction)
            .min(MAX_OUTPUTS_PER_REQUEST);
        let taken = backlog.drain(..count).collect();
        if backlog.is_empty() {
            self.backlog.remove(holder);
        }
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn inventory(holders: &str) -> Inventory {
        let mut inventory = Inventory::default();
        for (map, holder) in (0..).zip(holders.chars()) {
            inventory.learn(&MapOutput {
                map,
                address: holder.into(),
                ..MapOutput::default()
            });
        }
        inventory
    }

    #[test]
    fn the_holder_that_is_furthest_behind_gets_all_streams_but_one() {
        let mut inventory = inventory("abbbbbb");
        let mut asked = Vec::new();
        for _ in 0..STREAMS {
            let request = inventory.next_request(0, &asked);
            asked.push(request.map(|outputs| outputs[0].address.clone()));
        }
        assert_eq!(asked.into_iter().flatten().collect::<String>(), "bbba");
    }

    #[test]
    fn each_of_many_holders_is_asked_once_and_never_for_what_has_moved() {
        let mut inventory = inventory("aabbccddee");
        inventory.learn(&MapOutput {
            map: 9,
            address: "a".into(),
            attempt: 1,
            ..MapOutput::default()
        });
        let maps =
            |outputs: Vec<MapOutput>| outputs.iter().map(|output| output.map).collect::<Vec<_>>();
        assert_eq!(inventory.next_request(0, &[]).map(maps), Some(vec![8]));
        assert_eq!(
            inventory.next_request(3, &[]).map(maps),
            Some(vec![0, 1, 9])
        );
    }
}
