//! Finds lines that are one object each, without parsing them.
//!
//! In valid JSON no string holds a line break, and an opening brace follows a closing one only
//! between two values at the top. So if a line begins and ends with a brace, holds no such pair,
//! and the next line begins with a brace too, then it is exactly one object.

use memchr::memchr2_iter;

/// The length of the leading lines of `text` that pass this test, with their endings.
/// The last line of `text` never does.
pub(super) fn length_of_object_lines(text: &[u8]) -> usize {
    if !text.starts_with(b"{") {
        return 0;
    }
    let mut line_start = 0;
    for at in memchr2_iter(b'\n', b'{', text) {
        let line = &text[line_start..at];
        if text[at] == b'{' {
            if line.trim_ascii_end().ends_with(b"}") {
                break;
            }
        } else if ends_with_brace(line) && text.get(at + 1) == Some(&b'{') {
            line_start = at + 1;
        } else {
            break;
        }
    }
    line_start
}

#[inline]
fn ends_with_brace(line: &[u8]) -> bool {
    matches!(line, [.., b'}'] | [.., b'}', b'\r'])
}
