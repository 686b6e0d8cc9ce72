//! The line on which a field stands.

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;

use crate::json::segments;

/// A YAML node without its values.
#[derive(Default)]
struct Outline {
    children: Vec<Child>,
}

struct Child {
    /// A field's name, or an item's index.
    name: String,
    line: u64,
    outline: Outline,
}

/// The line of the field at `path`, or of the nearest one above it that the file has.
pub(super) fn find(text: &str, document: usize, path: &str) -> Option<u64> {
    let documents: Vec<Outline> = serde_saphyr::from_multiple(text).ok()?;
    let mut outline = documents.get(document)?;
    let mut line = None;
    for segment in segments(path) {
        let Some(child) = outline.children.iter().find(|child| child.name == segment) else {
            break;
        };
        outline = &child.outline;
        line = Some(child.line);
    }
    line
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

/// Writes the visitor's methods for scalars, which have no children.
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
            self.children.push(Child {
                name: self.children.len().to_string(),
                line: item.referenced.line(),
                outline: item.value,
            });
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some((name, outline)) = members.next_entry::<Spanned<String>, Self>()? {
            self.children.push(Child {
                line: name.referenced.line(),
                name: name.value,
                outline,
            });
        }
        Ok(self)
    }
}
