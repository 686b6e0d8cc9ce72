//! An even, repeatable sample of a map's keys, from which the master cuts ranges.

use mapreduce_protocol::{Boundary, digest_share};

use crate::{Result, keys::KeyFormat};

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
        let ticket = digest_share(0, self.seen).trailing_zeros();
        if ticket >= self.level {
            let key = keys.range_key(key)?.into_iter().take(KEY_BYTES).collect();
            self.kept.push((ticket, Boundary { key, map: self.map }));
        }
        if self.kept.len() > MOST_KEYS {
            self.level += 1;
            self.kept.retain(|(ticket, _)| *ticket >= self.level);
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
