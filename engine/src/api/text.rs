//! Many lines at once, for maps that are faster when they need not stop at each.

use wide::{u8x16, u32x8};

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
        Lines {
            text: self.0,
            start: 0,
            window: 0,
            ends: 0,
        }
    }

    /// The runs of bytes between ASCII white space: space, tab, LF, VT, FF and CR.
    #[inline]
    pub fn words(self) -> impl Iterator<Item = &'a [u8]> {
        Words {
            text: self.0,
            scanned: 0,
            in_word: 0,
            edges: [0; _],
            next: 0,
            count: 0,
        }
    }
}

/// Finds a byte that is likely among the first few, where calling `memchr` would cost more than the search.
#[inline(always)]
pub(crate) fn find_near(byte: u8, bytes: &[u8]) -> Option<usize> {
    let found = bytes.first_chunk().map_or(0, |first| {
        u8x16::from(*first).simd_eq(u8x16::splat(byte)).to_bitmask()
    });
    if found != 0 {
        Some(found.trailing_zeros() as usize)
    } else {
        memchr::memchr(byte, bytes)
    }
}

/// One bit for each of 64 bytes that passes a test.
#[inline(always)]
fn bits(bytes: &[u8; 64], test: impl Fn(u8x16) -> u8x16) -> u64 {
    let mut passed = 0;
    for (i, lane) in bytes.as_chunks::<16>().0.iter().enumerate() {
        passed |= u64::from(test(u8x16::from(*lane)).to_bitmask() as u16) << (16 * i);
    }
    passed
}

/// Finds the ends of several short lines at a time.
struct Lines<'a> {
    text: &'a [u8],
    start: usize,
    /// The line ends that are still to come in the 64 bytes at `window`.
    ends: u64,
    window: usize,
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        if self.ends == 0 {
            let rest = &self.text[self.start..];
            let (ends, seen) = rest.first_chunk().map_or((0, 0), |next| {
                (bits(next, |lane| lane.simd_eq(u8x16::splat(b'\n'))), 64)
            });
            (self.window, self.ends) = (self.start, ends);
            if ends == 0 {
                let Some(end) = memchr::memchr(b'\n', &rest[seen..]) else {
                    self.start = self.text.len();
                    return Some(rest).filter(|last| !last.is_empty());
                };
                (self.window, self.ends) = (self.start + seen + end, 1);
            }
        }
        let end = self.window + self.ends.trailing_zeros() as usize;
        let line = &self.text[self.start..end];
        (self.start, self.ends) = (end + 1, self.ends & (self.ends - 1));
        Some(line.strip_suffix(b"\r").unwrap_or(line))
    }
}

const EDGES: usize = 512;

/// Finds a few hundred word edges at a time with vector compares, so that no branch depends on a word's length.
struct Words<'a> {
    text: &'a [u8],
    scanned: usize,
    /// 1 if the last scanned byte belongs to a word.
    in_word: u64,
    edges: [u32; EDGES + 8],
    next: usize,
    count: usize,
}

/// One bit for each of 64 bytes that is not white space.
#[inline(always)]
fn word_bits(bytes: &[u8; 64]) -> u64 {
    !bits(bytes, |lane| {
        let control = lane - u8x16::splat(b'\t');
        lane.simd_eq(u8x16::splat(b' ')) | control.min(u8x16::splat(b'\r' - b'\t')).simd_eq(control)
    })
}

/// For each byte, the places of its set bits, and how many there are.
static SET_BITS: ([[u32; 8]; 256], [u8; 256]) = {
    let (mut places, mut counts, mut at) = ([[0; 8]; 256], [0; 256], 0);
    while at < 256 * 8 {
        let (byte, bit) = (at / 8, at % 8);
        if byte >> bit & 1 == 1 {
            places[byte][counts[byte] as usize] = bit as u32;
            counts[byte] += 1;
        }
        at += 1;
    }
    (places, counts)
};

impl Words<'_> {
    #[inline(never)]
    fn refill(&mut self) {
        self.edges.copy_within(self.next..self.count, 0);
        let (mut count, mut scanned, mut in_word) =
            (self.count - self.next, self.scanned, self.in_word);
        // One block past the end closes a word that reaches it.
        while count + 64 <= EDGES && scanned <= self.text.len() {
            let rest = &self.text[scanned..];
            let bits = rest.first_chunk().map_or_else(
                || {
                    let mut padded = [b' '; 64];
                    padded[..rest.len()].copy_from_slice(rest);
                    word_bits(&padded)
                },
                word_bits,
            );
            // A text is at most a record's limit long.
            let mut base = u32x8::splat(scanned as u32);
            // Writing past the last edge is cheaper than a branch for each.
            for changes in (bits ^ (bits << 1 | in_word))
                .to_le_bytes()
                .map(usize::from)
            {
                let edges = u32x8::from(SET_BITS.0[changes]) + base;
                self.edges[count % EDGES..][..8].copy_from_slice(edges.as_array());
                count += usize::from(SET_BITS.1[changes]);
                base += u32x8::splat(8);
            }
            (in_word, scanned) = (bits >> 63, scanned + 64);
        }
        (self.next, self.count, self.scanned, self.in_word) = (0, count, scanned, in_word);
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
        self.next += 2;
        Some(
            &self.text[self.edges[(self.next - 2) % EDGES] as usize
                ..self.edges[(self.next - 1) % EDGES] as usize],
        )
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut folded: B, mut fold: F) -> B {
        let text = self.text;
        loop {
            self.refill();
            if self.count < 2 {
                return folded;
            }
            for [start, end] in self.edges[..self.count].as_chunks().0 {
                folded = fold(folded, &text[*start as usize..*end as usize]);
            }
            self.next = self.count & !1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_match_a_plain_split() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let alphabet: &[u8] = rng
                .choice([
                    &b"a "[..],
                    b"aaaaaaaaaaaaaaab\xff\x08\x0e \t\n\x0b\x0c\r",
                    b"a",
                ])
                .unwrap();
            let text: Vec<_> = (0..rng.usize(..1500))
                .map(|_| *rng.choice(alphabet).unwrap())
                .collect();
            let expected: Vec<_> = text
                .split(|b| b" \t\n\x0b\x0c\r".contains(b))
                .filter(|word| !word.is_empty())
                .collect();
            assert_eq!(Text(&text).words().collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn lines_match_the_standard_library() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..3000 {
            let length = rng.usize(2..200);
            let pick = |_| ['\n', '\r'].get(rng.usize(..length)).unwrap_or(&'a');
            let text: String = (0..length * 7 % 900).map(pick).collect();
            assert!(
                Text(text.as_bytes())
                    .lines()
                    .eq(text.lines().map(str::as_bytes)),
                "{text:?}"
            );
        }
    }

    #[test]
    fn only_a_cr_before_lf_is_an_ending() {
        assert_eq!(
            Text(b"a\r\n\nb\rc\nd\r").lines().collect::<Vec<_>>(),
            [&b"a"[..], b"", b"b\rc", b"d\r"]
        );
    }
}
