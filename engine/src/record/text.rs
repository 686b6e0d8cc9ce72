//! Many lines at once, for maps that are faster when they need not stop at each.

use wide::u8x16;

use super::words::{Words, matching_bits};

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
    ///
    /// `for_each` goes through them faster than a `for` loop does.
    #[inline]
    pub fn words(self) -> impl Iterator<Item = &'a [u8]> {
        Words::new(self.0)
    }
}

/// Finds a byte that is likely among the first 16, where a call to `memchr` would cost more than
/// the search.
#[inline(always)]
pub(crate) fn find_near(byte: u8, bytes: &[u8]) -> Option<usize> {
    let found = match bytes.first_chunk() {
        Some(first) => u8x16::from(*first).simd_eq(u8x16::splat(byte)).to_bitmask(),
        None => 0,
    };
    if found != 0 {
        Some(found.trailing_zeros() as usize)
    } else {
        memchr::memchr(byte, bytes)
    }
}

/// Finds the ends of several short lines at a time.
struct Lines<'a> {
    text: &'a [u8],
    /// Where the next line begins.
    start: usize,
    /// One bit for each line end that is still to come in the bytes from `window` on.
    ends: u64,
    window: usize,
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        if self.ends == 0 {
            let rest = &self.text[self.start..];
            let mut searched = 0;
            self.window = self.start;
            if let Some(window) = rest.first_chunk() {
                self.ends = matching_bits(window, |lane| lane.simd_eq(u8x16::splat(b'\n')));
                searched = window.len();
            }
            // The line is longer than a window, or is near the text's end.
            if self.ends == 0 {
                let Some(end) = memchr::memchr(b'\n', &rest[searched..]) else {
                    self.start = self.text.len();
                    return if rest.is_empty() { None } else { Some(rest) };
                };
                self.window = self.start + searched + end;
                self.ends = 1;
            }
        }
        let end = self.window + self.ends.trailing_zeros() as usize;
        let line = &self.text[self.start..end];
        self.start = end + 1;
        // Clears the lowest bit.
        self.ends &= self.ends - 1;
        Some(line.strip_suffix(b"\r").unwrap_or(line))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_match_a_plain_split() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let alphabets: [&[u8]; 3] =
                [b"a ", b"aaaaaaaaaaaaaaab\xff\x08\x0e \t\n\x0b\x0c\r", b"a"];
            let alphabet = rng.choice(alphabets).unwrap();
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
