//! Between the index, which knows map outputs by name, and the scheduler, which knows them by pack.

use mapreduce_protocol::Totals;
use std::collections::BTreeMap;

use super::state::Reusing;
use crate::reuse::{Entry, Name, PackedOutput, check_storable};
use crate::scheduler::{Finished, Schedule, StoredMap, StoredPack};

/// The map outputs among the entries that were found for some maps.
pub(super) fn packs_of(found: &[(u32, Entry)]) -> Vec<StoredPack> {
    let mut by_url = BTreeMap::new();
    for (map, entry) in found {
        let Entry::MapOutput(output) = entry else {
            continue;
        };
        let stored = by_url.entry(&output.pack.url).or_insert(StoredPack {
            pack: output.pack.clone(),
            maps: Vec::new(),
        });
        stored.maps.push(StoredMap {
            map: *map,
            member: output.member,
            checksum: output.checksum,
            totals: Totals {
                counters: output.counters.clone(),
                ..Totals::default()
            },
        });
    }
    by_url.into_values().collect()
}

impl Reusing<'_> {
    /// Has the running stage begin with its stored map outputs, and store the others.
    pub fn prepare(&self, schedule: &mut Schedule) {
        let Some(packs) = &self.packs else {
            return;
        };
        // What the journal has is newer, so it comes last.
        schedule.stored = [packs.clone(), std::mem::take(&mut schedule.stored)].concat();
        schedule.pack_folder = self.stored.own_folder();
        schedule.stores_all_maps = true;
    }

    /// How many of the stored map outputs the stage has not had to make again.
    pub(super) fn count_spared(&mut self, finished: &Finished) -> u32 {
        let found = self.packs.iter().flatten().flat_map(|pack| &pack.maps);
        let (spared, damaged): (Vec<_>, Vec<_>) =
            found.partition(|stored| finished.spared_maps.contains(&stored.map));
        if !damaged.is_empty() {
            self.account.note_damage();
        }
        spared.len() as u32
    }

    /// Adds the packs' outputs to the index. An error says why some are left out.
    pub(super) fn add_packs(&self, names: &[Name], packs: &[StoredPack]) -> Result<(), String> {
        let mut outcome = Ok(());
        for StoredPack { pack, maps } in packs {
            for stored in maps {
                let output = PackedOutput {
                    pack: pack.clone(),
                    member: stored.member,
                    checksum: stored.checksum,
                    counters: stored.totals.counters.clone(),
                };
                let name = &names[stored.map as usize];
                let added = check_storable(&stored.totals)
                    .and_then(|()| self.stored.add(name, Entry::MapOutput(output)));
                outcome = outcome.and(added);
            }
        }
        outcome
    }
}
