//! Shares a list of like calls among threads that live only as long as the list.

use std::thread;

/// As [`map_on_threads`], for calls that keep a core busy.
pub fn map_on_cores<T: Sync, R: Send>(
    items: &[T],
    least_share: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    // Counting the cores reads several files, which a short list can do without.
    let cores = if items.len() > least_share {
        thread::available_parallelism().map_or(1, usize::from)
    } else {
        1
    };
    map_on_threads(items, cores, least_share, work)
}

/// The result of `work` for each item, in the items' order.
///
/// `most_threads` includes the caller's. Fewer items than `least_share` are not worth a thread.
pub fn map_on_threads<T: Sync, R: Send>(
    items: &[T],
    most_threads: usize,
    least_share: usize,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let mut shares = items.chunks(items.len().div_ceil(most_threads).max(least_share));
    let Some(own_share) = shares.next() else {
        return Vec::new();
    };
    let do_share = |share: &[T]| share.iter().map(&work).collect::<Vec<_>>();
    thread::scope(|scope| {
        let start = |share| thread::Builder::new().spawn_scoped(scope, move || do_share(share));
        let others: Vec<_> = shares.map(|share| (share, start(share))).collect();
        let mut results = do_share(own_share);
        for (share, started) in others {
            results.extend(match started {
                Ok(thread) => thread.join().expect("the work does not panic"),
                // A limit on threads only makes the work slower.
                Err(_) => do_share(share),
            });
        }
        results
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn results_keep_their_order_and_short_lists_get_few_threads() {
        for (length, expected_threads) in [(0, 0), (10, 1), (11, 2), (1001, 4)] {
            let items = Vec::from_iter(0..length);
            let results = map_on_threads(&items, 4, 10, |item| (*item, thread::current().id()));
            let (order, threads): (Vec<_>, HashSet<_>) = results.into_iter().unzip();
            assert_eq!(order, items);
            assert_eq!(threads.len(), expected_threads);
        }
    }
}
