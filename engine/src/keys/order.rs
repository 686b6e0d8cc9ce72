//! The order of a step's keys, and bytes that sort in that order.
//!
//! A sort key is the encodings of a key's fields, one after the other. No encoding is the start of
//! another. So the next field never takes part in a comparison too early, and inverting a field's
//! bits reverses its order.

use mapreduce_job::{Order, Step};

/// The nested leading parts of a key that [`Step::tier`] numbers: range, group and whole key.
const TIERS: usize = 3;

/// A field that the key lacks, or an empty one that should be a number. It sorts first.
pub(super) const MISSING: [u8; 2] = [0, 0];
const END_OF_BYTES: [u8; 2] = [0, 1];
/// Follows each zero among a field's bytes, so that it sorts after the field's end.
const ZERO_ESCAPE: u8 = 0xff;

#[derive(Clone, Default)]
pub(super) struct SortOrder {
    /// The fields to compare, first to last. Empty when keys sort as their own bytes.
    pub terms: Vec<Order>,
    /// How many of `terms` decide a key's range.
    pub range_terms: usize,
}

impl SortOrder {
    pub fn of(step: &Step) -> Self {
        let mut order = Self::default();
        if step.listed_order().is_empty() && step.range_fields() >= step.key_fields() {
            return order;
        }
        for tier in 0..TIERS {
            order.add_tier(step, tier);
            if tier == 0 {
                order.range_terms = order.terms.len();
            }
        }
        order
    }

    /// Adds the tier's fields as the user has listed them, and then the rest as ascending bytes.
    fn add_tier(&mut self, step: &Step, tier: usize) {
        let listed = step.listed_order();
        for term in listed {
            if step.tier(term.field) == tier {
                self.terms.push(*term);
            }
        }
        for field in 1..=step.key_fields() {
            // A numeric field comes again as bytes: 1 and 1.0 are equal numbers but different keys.
            let sorts_its_bytes = |term: &Order| term.field == field && term.numeric != Some(true);
            if step.tier(field) == tier && !listed.iter().any(sorts_its_bytes) {
                self.terms.push(Order {
                    field,
                    ..Order::default()
                });
            }
        }
    }
}

#[inline]
pub(super) fn encode_bytes(mut field: &[u8], out: &mut Vec<u8>) {
    while let Some(zero) = memchr::memchr(0, field) {
        out.extend_from_slice(&field[..=zero]);
        out.push(ZERO_ESCAPE);
        field = &field[zero + 1..];
    }
    out.extend_from_slice(field);
    out.extend(END_OF_BYTES);
}
