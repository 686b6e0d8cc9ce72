//! Finds lines that are one object each, without parsing them.
//!
//! In valid JSON no string holds a line break, and an opening brace follows a closing one only
//! between two values at the top. So if a line begins and ends with a brace, holds no such pair,
//! and the next line begins with a brace too, then it is exactly one object.

use wide::u8x16;

use crate::record::words::{WINDOW, matching_bits};

/// The length of the leading lines of `text` that pass this test, with their endings.
/// The last line of `text` never does.
pub(super) fn length_of_object_lines(text: &[u8]) -> usize {
    if !text.starts_with(b"{") {
        return 0;
    }
    let mut line_start = 0;
    let (windows, rest) = text.as_chunks::<WINDOW>();
    let mut last_window = [0; WINDOW];
    last_window[..rest.len()].copy_from_slice(rest);
    for (number, window) in windows.iter().chain([&last_window]).enumerate() {
        let mut marks = matching_bits(window, |lane| {
            lane.simd_eq(u8x16::splat(b'\n')) | lane.simd_eq(u8x16::splat(b'{'))
        });
        while marks != 0 {
            let at = number * WINDOW + marks.trailing_zeros() as usize;
            // Clears the lowest bit.
            marks &= marks - 1;
            let line = &text[line_start..at];
            if text[at] == b'{' {
                if line.trim_ascii_end().ends_with(b"}") {
                    return line_start;
                }
            } else if ends_with_brace(line) && text.get(at + 1) == Some(&b'{') {
                line_start = at + 1;
            } else {
                return line_start;
            }
        }
    }
    line_start
}

#[inline]
fn ends_with_brace(line: &[u8]) -> bool {
    matches!(line, [.., b'}'] | [.., b'}', b'\r'])
}
