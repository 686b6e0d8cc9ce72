//! The `reporter:` lines with which a command sets its status and adds to counters.

use std::io::{self, Write};

use crate::api::emitter::Emitter;
use crate::record::text::Text;

/// Acts on `reporter:` lines. The others go to this slot's stderr, which the worker keeps.
pub(super) fn handle_stderr(text: &[u8], out: &mut Emitter) {
    let mut log = Vec::new();
    for line in Text(text).lines() {
        if let Some(status) = line.strip_prefix(b"reporter:status:") {
            out.status(String::from_utf8_lossy(status).trim());
            continue;
        }
        if let Some(counter) = line.strip_prefix(b"reporter:counter:") {
            if let Some((name, amount)) = parse_counter(&String::from_utf8_lossy(counter)) {
                out.count(&name, amount);
                continue;
            }
            log.extend_from_slice(b"not of the form group,name,amount: ");
        }
        log.extend_from_slice(line);
        log.push(b'\n');
    }
    let _ = io::stderr().write_all(&log);
}

/// From `group,name,amount` to the counter's whole name and the amount.
fn parse_counter(text: &str) -> Option<(String, i64)> {
    let fields: Vec<_> = text.split(',').map(str::trim).collect();
    let [group, name, amount] = fields[..] else {
        return None;
    };
    Some((format!("{group}.{name}"), amount.parse().ok()?))
}
