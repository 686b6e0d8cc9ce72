//! Many lines at once, for maps that are faster when they need not stop at each.

use wide::u8x16;

/// Whole lines of input, with their endings.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a>(pub(crate) &'a [u8]);

impl<'a> Text<'a> {
    /// The bytes. Lines end in LF or CRLF, but a file's last may have no ending.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        self.0
    }

    /// The lines, with no endings.
    #[inline]
    pub fn lines(self) -> impl Iterator<Item = &'a [u8]> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let Some(end) = memchr::memchr(b'\n', rest) else {
                return Some(std::mem::take(&mut rest)).filter(|last| !last.is_empty());
            };
            let line = &rest[..end];
            rest = &rest[end + 1..];
            Some(line.strip_suffix(b"\r").unwrap_or(line))
        })
    }

    /// The runs of bytes between ASCII white space: space, tab, LF, VT, FF and CR.
    #[inline]
    pub fn words(self) -> impl Iterator<Item = &'a [u8]> {
        Words { text: self.0, scanned: 0, in_word: 0, edges: [0; EDGES], next: 0, count: 0 }
    }
}

const EDGES: usize = 512;

/// Finds a few hundred word edges at a time with vector compares, so that no branch depends on a word's length.
struct Words<'a> {
    text: &'a [u8],
    scanned: usize,
    /// 1 if the last scanned byte belongs to a word.
    in_word: u64,
    edges: [usize; EDGES],
    next: usize,
    count: usize,
}

/// One bit for each of 64 bytes that is not white space.
#[inline(always)]
fn word_bits(bytes: &[u8; 64]) -> u64 {
    let mut spaces = 0;
    for (i, lane) in bytes.as_chunks::<16>().0.iter().enumerate() {
        let lane = u8x16::from(*lane);
        let control = lane - u8x16::splat(b'\t');
        let is_space = lane.simd_eq(u8x16::splat(b' ')) | control.min(u8x16::splat(b'\r' - b'\t')).simd_eq(control);
        spaces |= u64::from(is_space.to_bitmask() as u16) << (16 * i);
    }
    !spaces
}

impl Words<'_> {
    #[inline(never)]
    fn scan(&mut self) {
        self.edges.copy_within(self.next..self.count, 0);
        let mut count = self.count - self.next;
        // One block past the end closes a word that reaches it.
        while count + 64 <= EDGES && self.scanned <= self.text.len() {
            let rest = &self.text[self.scanned..];
            let bits = rest.first_chunk().map_or_else(
                || {
                    let mut padded = [b' '; 64];
                    padded[..rest.len()].copy_from_slice(rest);
                    word_bits(&padded)
                },
                word_bits,
            );
            let mut changes = bits ^ (bits << 1 | self.in_word);
            let found = changes.count_ones() as usize;
            // Writing past the last edge is cheaper than a branch for each.
            for group in self.edges[count..count + 64].as_chunks_mut::<8>().0.iter_mut().take(found.div_ceil(8).max(3))
            {
                for edge in group {
                    *edge = self.scanned + changes.trailing_zeros() as usize;
                    changes &= changes.wrapping_sub(1);
                }
            }
            (count, self.in_word, self.scanned) = (count + found, bits >> 63, self.scanned + 64);
        }
        (self.next, self.count) = (0, count);
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        if self.next + 2 > self.count {
            self.scan();
            if self.count < 2 {
                return None;
            }
        }
        self.next += 2;
        Some(&self.text[self.edges[(self.next - 2) % EDGES]..self.edges[(self.next - 1) % EDGES]])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_match_a_plain_split() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let alphabet: &[u8] =
                rng.choice([&b"a "[..], b"aaaaaaaaaaaaaaab\xff\x08\x0e \t\n\x0b\x0c\r", b"a"]).unwrap();
            let text: Vec<_> = (0..rng.usize(..1500)).map(|_| *rng.choice(alphabet).unwrap()).collect();
            let expected: Vec<_> =
                text.split(|b| b" \t\n\x0b\x0c\r".contains(b)).filter(|word| !word.is_empty()).collect();
            assert_eq!(Text(&text).words().collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn only_a_cr_before_lf_is_an_ending() {
        assert_eq!(Text(b"a\r\n\nb\rc\nd\r").lines().collect::<Vec<_>>(), [&b"a"[..], b"", b"b\rc", b"d\r"]);
    }
}
