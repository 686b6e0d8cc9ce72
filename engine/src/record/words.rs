//! Splits text at white space with vector compares, so that no branch depends on a word's length.

use wide::{u8x16, u32x8};

/// The bytes that are scanned in one step.
pub(crate) const WINDOW: usize = 64;
/// How many edges are found ahead. Positions are taken modulo this only to spare bounds checks.
const MAX_EDGES: usize = 512;

/// One bit for each byte that passes a test.
#[inline(always)]
pub(crate) fn matching_bits(bytes: &[u8; WINDOW], test: impl Fn(u8x16) -> u8x16) -> u64 {
    let (lanes, _) = bytes.as_chunks::<16>();
    let mut passed = 0;
    for (index, lane) in lanes.iter().enumerate() {
        let bits = test(u8x16::from(*lane)).to_bitmask() as u16;
        passed |= u64::from(bits) << (16 * index);
    }
    passed
}

/// One bit for each byte that is not white space.
#[inline(always)]
fn word_bits(bytes: &[u8; WINDOW]) -> u64 {
    !matching_bits(bytes, |lane| {
        let is_space = lane.simd_eq(u8x16::splat(b' '));
        // The others run from tab to CR. Smaller bytes wrap around, and so are large.
        let above_tab = lane - u8x16::splat(b'\t');
        let is_control = above_tab
            .min(u8x16::splat(b'\r' - b'\t'))
            .simd_eq(above_tab);
        is_space | is_control
    })
}

/// For each byte, the positions of its set bits, and how many there are.
struct SetBits {
    positions: [[u32; 8]; 256],
    counts: [u8; 256],
}

static SET_BITS: SetBits = {
    let mut positions = [[0; 8]; 256];
    let mut counts = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        let mut bit = 0;
        while bit < 8 {
            if byte >> bit & 1 == 1 {
                positions[byte][counts[byte] as usize] = bit;
                counts[byte] += 1;
            }
            bit += 1;
        }
        byte += 1;
    }
    SetBits { positions, counts }
};

/// The words of a text. An edge is an offset at which a word starts or ends, so two make a word.
pub(super) struct Words<'a> {
    text: &'a [u8],
    scanned: usize,
    /// 1 if the last scanned byte belongs to a word, or else 0.
    in_word: u64,
    /// `edges[next..count]` are still to be handed out. The extra room is for a whole vector.
    edges: [u32; MAX_EDGES + 8],
    next: usize,
    count: usize,
}

impl<'a> Words<'a> {
    #[inline]
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            scanned: 0,
            in_word: 0,
            edges: [0; _],
            next: 0,
            count: 0,
        }
    }

    /// Scans on until `edges` is nearly full or the text ends.
    #[inline(never)]
    fn refill(&mut self) {
        self.edges.copy_within(self.next..self.count, 0);
        // Local copies stay in registers.
        let mut count = self.count - self.next;
        let mut scanned = self.scanned;
        let mut in_word = self.in_word;
        // One window past the end closes a word that reaches it.
        while count + WINDOW <= MAX_EDGES && scanned <= self.text.len() {
            let rest = &self.text[scanned..];
            let bits = match rest.first_chunk() {
                Some(window) => word_bits(window),
                None => {
                    let mut padded = [b' '; WINDOW];
                    padded[..rest.len()].copy_from_slice(rest);
                    word_bits(&padded)
                }
            };
            // An edge is where a byte's bit differs from that of the byte before.
            let edge_bits = bits ^ (bits << 1 | in_word);
            // A text is at most a record's limit long, so its offsets fit in 32 bits.
            let mut base = u32x8::splat(scanned as u32);
            for byte in edge_bits.to_le_bytes().map(usize::from) {
                // Writing eight edges and counting the real ones is cheaper than a branch for each.
                let edges = u32x8::from(SET_BITS.positions[byte]) + base;
                self.edges[count % MAX_EDGES..][..8].copy_from_slice(edges.as_array());
                count += usize::from(SET_BITS.counts[byte]);
                base += u32x8::splat(8);
            }
            in_word = bits >> (WINDOW - 1);
            scanned += WINDOW;
        }
        self.next = 0;
        self.count = count;
        self.scanned = scanned;
        self.in_word = in_word;
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        if self.next + 2 > self.count {
            self.refill();
            if self.count < 2 {
                return None;
            }
        }
        let start = self.edges[self.next % MAX_EDGES] as usize;
        let end = self.edges[(self.next + 1) % MAX_EDGES] as usize;
        self.next += 2;
        Some(&self.text[start..end])
    }

    /// This is behind `for_each`. It tests for a refill only once for all edges in hand.
    #[inline(always)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut folded: B, mut fold: F) -> B {
        let text = self.text;
        loop {
            self.refill();
            if self.count < 2 {
                return folded;
            }
            let (words, unfinished) = self.edges[..self.count].as_chunks();
            for [start, end] in words {
                folded = fold(folded, &text[*start as usize..*end as usize]);
            }
            self.next = self.count - unfinished.len();
        }
    }
}
