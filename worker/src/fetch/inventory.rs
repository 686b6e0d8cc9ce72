//! Which map outputs a reduce has, and whom it asks for the rest.

use mapreduce_protocol::{MapOutput, Segment};
use std::collections::{BTreeMap, VecDeque};

/// Requests that one reduce has open at a time, and map outputs in one request.
pub(super) const STREAMS: usize = 4;
const OUTPUTS: usize = 4096;

/// One map's records for this part, on this worker's disk.
pub(super) struct Arrived {
    pub output: MapOutput,
    pub path: String,
    pub segments: Vec<Segment>,
}

/// What is here and what is still to come.
#[derive(Default)]
pub(super) struct Inventory {
    /// By map.
    pub arrived: BTreeMap<u32, Arrived>,
    wanted: BTreeMap<u32, MapOutput>,
    /// By holder: what is wanted and has not been asked for.
    backlog: BTreeMap<String, VecDeque<MapOutput>>,
}

impl Inventory {
    /// A copy that is here stays good unless the map has since given another output.
    pub fn learn(&mut self, output: &MapOutput) {
        if self
            .arrived
            .get(&output.map)
            .is_none_or(|arrived| arrived.output.checksum != output.checksum)
        {
            self.arrived.remove(&output.map);
            self.wanted.insert(output.map, output.clone());
            self.queue(output);
        }
    }

    pub fn add(&mut self, arrived: Arrived) {
        if self
            .wanted
            .get(&arrived.output.map)
            .is_some_and(|wanted| wanted.checksum == arrived.output.checksum)
        {
            self.wanted.remove(&arrived.output.map);
            self.arrived.insert(arrived.output.map, arrived);
        }
    }

    /// Notes that an output is to be asked for, or asked for again.
    pub fn queue(&mut self, output: &MapOutput) {
        self.backlog
            .entry(output.address.clone())
            .or_default()
            .push_back(output.clone());
    }

    /// What to ask for next: outputs of the holder that is furthest behind, so that all links stay busy to the end.
    /// `asked` has the holder of each stream that is open.
    pub fn next_request(&mut self, part: u32, asked: &[Option<String>]) -> Option<Vec<MapOutput>> {
        loop {
            let (holders, streams) = (self.backlog.len(), |holder| {
                asked
                    .iter()
                    .flatten()
                    .filter(|open| *open == holder)
                    .count()
            });
            // One holder that hangs must not take all streams.
            let open = self
                .backlog
                .iter()
                .enumerate()
                .filter(|(_, (holder, _))| streams(*holder) < STREAMS - 1);
            // Of many holders each part begins with another, so that reducers do not all queue at the same.
            let rank = |(at, (_, outputs)): &(usize, (_, &VecDeque<_>))| {
                (
                    if holders < STREAMS { outputs.len() } else { 0 },
                    (at + part as usize) % holders,
                )
            };
            let holder = open.max_by_key(rank)?.1.0.clone();
            let mut rest = self.backlog.remove(&holder)?;
            let count = if holders < STREAMS {
                rest.len().div_ceil(2 * STREAMS)
            } else {
                rest.len()
            };
            let taken = rest
                .drain(..count.min(OUTPUTS))
                .filter(|output| self.wanted.get(&output.map) == Some(output));
            let request: Vec<_> = taken.collect();
            self.backlog
                .extend((!rest.is_empty()).then_some((holder, rest)));
            if !request.is_empty() {
                return Some(request);
            }
        }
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
        let (mut inventory, mut asked) = (inventory("abbbbbb"), Vec::new());
        for _ in 0..STREAMS {
            asked.push(
                inventory
                    .next_request(0, &asked)
                    .map(|outputs| outputs[0].address.clone()),
            );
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
