//! The line on which a field stands.

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;

/// A YAML node's children: each one's name or index, and its line.
#[derive(Default)]
struct Outline(Vec<(String, u64, Outline)>);

/// The line of the field at `path`, or of the nearest one above it that the file has.
pub(super) fn find(text: &str, document: usize, path: &str) -> Option<u64> {
    let documents: Vec<Outline> = serde_saphyr::from_multiple(text).ok()?;
    let (mut outline, mut found) = (documents.get(document)?, None);
    for step in super::check::steps(path) {
        let Some((_, line, inner)) = outline.0.iter().find(|(name, ..)| name == step) else {
            break;
        };
        (outline, found) = (inner, Some(*line));
    }
    found
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! leaves {
    ($($method:ident($($type:ty)?)),*) => {$(
        fn $method<E: Error>(self $(, _: $type)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for Outline {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("any YAML")
    }

    leaves!(
        visit_unit(),
        visit_none(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<Spanned<Self>>()? {
            self.0
                .push((self.0.len().to_string(), item.referenced.line(), item.value));
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some((name, inner)) = members.next_entry::<Spanned<String>, Self>()? {
            self.0.push((name.value, name.referenced.line(), inner));
        }
        Ok(self)
    }
}
