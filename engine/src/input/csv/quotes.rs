//! Follows the quotes of a CSV file, since the parser lets a stray one pair up with another many
//! rows later, and so takes the rows between for one field.

#[derive(Clone, Copy)]
enum State {
    Outside,
    /// In a quoted field that began on this line.
    Inside,
    /// In a quoted field that has held a line break.
    InsideOfSeveralLines,
}

pub(super) struct Quotes {
    delimiter: u8,
    state: State,
}

impl Quotes {
    pub fn new(delimiter: u8) -> Self {
        Self {
            delimiter,
            state: State::Outside,
        }
    }

    /// Takes the next whole lines. Finds a quote that ends a field of several lines, but stands in
    /// the middle of a later field.
    pub fn find_stray(&mut self, lines: &[u8]) -> Option<usize> {
        let mut from = 0;
        while let Some(found) = memchr::memchr(b'"', &lines[from..]) {
            let at = from + found;
            if matches!(self.state, State::Inside) && lines[from..at].contains(&b'\n') {
                self.state = State::InsideOfSeveralLines;
            }
            from = at + 1;
            let next = lines.get(from);
            match self.state {
                State::Outside if self.is_edge(lines[..at].last()) => self.state = State::Inside,
                State::Outside => {}
                // Two quotes stand for one.
                _ if next == Some(&b'"') => from += 1,
                State::InsideOfSeveralLines if !self.is_edge(next) => return Some(at),
                State::Inside | State::InsideOfSeveralLines => self.state = State::Outside,
            }
        }
        // The last of the lines has ended too.
        if matches!(self.state, State::Inside) {
            self.state = State::InsideOfSeveralLines;
        }
        None
    }

    /// Whether a field begins after this byte, or ends before it.
    fn is_edge(&self, byte: Option<&u8>) -> bool {
        byte.is_none_or(|byte| [self.delimiter, b'\n', b'\r'].contains(byte))
    }
}
