//! Shortens a program's stderr.

const GAP: &str = "\n[... lines left out ...]\n";
/// The start gets one in this many of the bytes. A trace's first line often names its cause.
const START_SHARE: usize = 4;

/// About `bytes` of a text: all of it, or its start, a mark and its end.
pub(crate) fn excerpt(text: &[u8], bytes: usize) -> String {
    let text = String::from_utf8_lossy(text);
    let text = text.trim_end();
    if text.len() <= bytes {
        return text.into();
    }
    let start = &text[..text.floor_char_boundary(bytes / START_SHARE)];
    let end = &text[text.ceil_char_boundary(text.len() - (bytes - start.len()))..];
    // Both are cut at a line's end, unless they have none.
    let start = start.rsplit_once('\n').map_or(start, |(whole, _)| whole);
    let end = end.split_once('\n').map_or(end, |(_, whole)| whole);
    [start, GAP, end].concat()
}
