//! Users' text and figures, made fit for a terminal.

use bytesize::ByteSize;
use mapreduce_job::InputBytes;

/// Spells out control characters, so that the text cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\t') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// One of a job's notices, as a line with no ending.
pub fn notice_line(notice: &str) -> String {
    format!("note: {}", printable(notice))
}

/// A URL as one word of a command that the user can paste.
pub fn shell_word(url: &str) -> String {
    shell_command([without_file_scheme(url)])
}

/// Words as a command that the user can paste.
pub fn shell_command<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.join(words).expect("only a NUL cannot be quoted")
}

pub(super) fn without_file_scheme(url: &str) -> &str {
    url.strip_prefix("file://").unwrap_or(url)
}

/// A size such as `1.5 MB`.
pub(super) fn size(bytes: InputBytes) -> String {
    ByteSize(bytes.local + bytes.remote)
        .display()
        .si()
        .to_string()
}

/// A rate such as `1.5 MB/s`.
pub(super) fn rate(bytes: InputBytes, seconds: f64) -> String {
    let per_second = (bytes.local + bytes.remote) as f64 / seconds;
    format!("{}/s", ByteSize(per_second as u64).display().si())
}
