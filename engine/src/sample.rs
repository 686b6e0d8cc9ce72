//! An even, repeatable sample of a map's keys, from which the master cuts ranges.
//!
//! Each key draws a ticket, which is a hash of its position. Half of all tickets end in a zero bit,
//! a quarter in two, and so on. So asking for one more zero halves the sample and keeps it even.

use mapreduce_protocol::{Boundary, digest_share};

use crate::error::Result;
use crate::keys::KeyFormat;

const MOST_KEYS: usize = 4096;
/// Any leading part of a key can bound a range.
const KEY_BYTES: usize = 512;

#[derive(Default)]
pub(crate) struct Sampler {
    /// The map that the keys now arriving would come from.
    pub map: u32,
    seen: u64,
    /// A key is kept while its ticket has at least this many trailing zeros.
    level: u32,
    kept: Vec<(u32, Boundary)>,
}

impl Sampler {
    #[inline(never)]
    pub fn push(&mut self, key: &[u8], keys: &KeyFormat) -> Result<()> {
        self.seen += 1;
        let zeros = digest_share(0, self.seen).trailing_zeros();
        if zeros >= self.level {
            let key = keys.range_key(key)?.into_iter().take(KEY_BYTES).collect();
            self.kept.push((zeros, Boundary { key, map: self.map }));
        }
        if self.kept.len() > MOST_KEYS {
            self.level += 1;
            self.kept.retain(|(zeros, _)| *zeros >= self.level);
        }
        Ok(())
    }

    pub fn finish(self) -> Vec<Boundary> {
        self.kept
            .into_iter()
            .map(|(_, boundary)| boundary)
            .collect()
    }
}
