//! Batches that begin with stored maps, and that store all of theirs.

use mapreduce_protocol::{Fault, Pack, TaskError, TaskId, Totals, digest_share};
use std::collections::BTreeSet;

use super::{Bench, SECOND, map_output, part, schedule};
use crate::scheduler::{StoredMap, StoredPack};

const OLD_URL: &str = "file:///packs/old";
const CHECKSUM: u64 = 5;

/// Map 0 of two is the last member of a pack, and one worker has begun map 1.
fn warm_bench(members: u32) -> Bench {
    let stored = StoredMap {
        map: 0,
        member: members - 1,
        checksum: CHECKSUM,
        totals: Totals {
            counters: [("reused".into(), 1)].into(),
            ..Totals::default()
        },
    };
    let mut warm = schedule(2, 1);
    warm.stores_all_maps = true;
    warm.stored.push(StoredPack {
        pack: Pack {
            url: OLD_URL.into(),
            members,
            ..Pack::default()
        },
        maps: vec![stored],
    });
    let mut bench = Bench::new(0, warm);
    bench.join(1, vec![]);
    bench
}

fn finish_reduce(bench: &mut Bench) {
    let digest = digest_share(0, CHECKSUM) ^ digest_share(1, CHECKSUM);
    assert_eq!(bench.report(Ok(part(digest, 0))), TaskId::reduce(0));
}

#[test]
fn a_batch_ends_once_its_new_maps_are_stored_and_its_wasteful_packs_replaced() {
    let mut bench = warm_bench(3);
    assert_eq!(bench.report(map_output(CHECKSUM)), TaskId::map(1));
    finish_reduce(&mut bench);
    let of_new_map = bench.write_pack();
    assert_eq!(bench.end, None);
    let copy = bench.write_pack();
    assert_eq!(copy.outputs[0].stored.as_ref().unwrap().member, 2);

    let finished = bench.finished();
    let place = |stored: &StoredPack| {
        let StoredMap { map, member, .. } = stored.maps[0];
        (stored.pack.url.clone(), map, member)
    };
    let places: Vec<_> = finished.stored.iter().map(place).collect();
    assert_eq!(places, [(of_new_map.url, 1, 0), (copy.url, 0, 0)]);
    assert_eq!(finished.spared_maps, BTreeSet::from([0]));
    assert_eq!(finished.totals.counters["reused"], 1);
}

#[test]
fn a_failure_to_store_does_not_fail_the_batch() {
    let mut bench = warm_bench(1);
    bench.report(map_output(CHECKSUM));
    finish_reduce(&mut bench);
    bench.answer_pack_request(Err(TaskError::new(Fault::Permanent, "access denied")));
    let finished = bench.finished();
    assert_eq!(finished.store_error.unwrap(), "access denied");
    let urls: Vec<_> = finished.stored.iter().map(|it| &it.pack.url).collect();
    assert_eq!(urls, [OLD_URL]);
}

#[test]
fn a_damaged_pack_counts_against_nothing_however_often_it_is_reported() {
    let mut bench = warm_bench(1);
    bench.report(map_output(CHECKSUM));
    let damaged = Fault::BadShuffle(Box::new(bench.published[&0].clone()));
    let mut reports = 0;
    while reports < 20 {
        if bench.started[0].1.id.is_reduce() {
            bench.report(Err(TaskError::new(damaged.clone(), "a checksum fails")));
            reports += 1;
        } else {
            assert_eq!(bench.report(map_output(CHECKSUM)), TaskId::map(0));
        }
    }
    bench.pass(SECOND);
    finish_reduce(&mut bench);
    assert_eq!(bench.write_pack().outputs.len(), 2);
    let finished = bench.finished();
    assert!(finished.spared_maps.is_empty());
    assert!(finished.stored.iter().all(|it| it.pack.url != OLD_URL));
}
