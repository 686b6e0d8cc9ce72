//! Makes a key and a value of what `select` has picked.

use crate::api::args::Args;
use crate::api::emitter::Emitter;
use crate::error::Result;
use crate::keys::KeyFormat;

pub(super) struct Pairs {
    /// The first picks are the key's fields. One more is the value.
    key_fields: usize,
    has_value: bool,
    separator: String,
    joined_key: Vec<u8>,
    check: Option<FieldCheck>,
}

impl Pairs {
    pub fn new(args: &Args, key_fields: usize, picks: usize) -> Self {
        Self {
            key_fields,
            has_value: picks > key_fields,
            separator: args.separator().into(),
            joined_key: Vec::new(),
            check: FieldCheck::new(args, picks),
        }
    }

    /// `pick` gives the bytes of each pick, by its index.
    #[inline(always)]
    pub fn emit<'a>(&mut self, pick: impl Fn(usize) -> &'a [u8], out: &mut Emitter) -> Result<()> {
        if let Some(check) = &self.check {
            check.run(&pick)?;
        }
        let mut key = pick(0);
        if self.key_fields > 1 {
            key.clone_into(&mut self.joined_key);
            for field in 1..self.key_fields {
                self.joined_key.extend_from_slice(self.separator.as_bytes());
                self.joined_key.extend_from_slice(pick(field));
            }
            key = &self.joined_key;
        }
        if self.has_value {
            out.emit(key, pick(self.key_fields));
        } else {
            out.emit(key, ());
        }
        Ok(())
    }
}

/// Refuses a key field that would be cut at a separator of its own, since distinct keys could then
/// merge.
struct FieldCheck {
    /// How many leading picks become key fields. The value is one if the key lists too few.
    fields: usize,
    /// Each way in which the key will be cut.
    cuts: Vec<KeyFormat>,
}

impl FieldCheck {
    /// None if nothing ever cuts the key.
    fn new(args: &Args, picks: usize) -> Option<Self> {
        let keys = KeyFormat::new(args.step());
        let mut cuts = Vec::new();
        if args.key_fields() > 1 {
            cuts.push(keys.clone());
        }
        if args.lines_are_cut_again() {
            cuts.push(keys.for_output());
        }
        if cuts.is_empty() {
            return None;
        }
        let fields = picks.min(args.key_fields());
        Some(Self { fields, cuts })
    }

    #[inline(never)]
    fn run<'a>(&self, pick: impl Fn(usize) -> &'a [u8]) -> Result<()> {
        for cut in &self.cuts {
            for field in 0..self.fields {
                cut.check_field(pick(field))?;
            }
        }
        Ok(())
    }
}
