//! The options of `KeyFieldBasedComparator` and `KeyFieldBasedPartitioner`, such as `-k2,2nr`.

use anyhow::{Context, Result, ensure};
use mapreduce_job::{Order, limits};

/// One `-k` option.
struct KeySpec {
    first: u32,
    /// None stands for the end of the key.
    last: Option<u32>,
    modifiers: Modifiers,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Modifiers {
    numeric: bool,
    reverse: bool,
}

impl Modifiers {
    fn add(&mut self, word: &str) {
        self.numeric |= word.contains('n');
        self.reverse |= word.contains('r');
    }
}

impl KeySpec {
    /// Reads what follows `-k`.
    fn parse(text: &str) -> Option<Self> {
        let mut modifiers = Modifiers::default();
        modifiers.add(text);
        let range = text.replace(['n', 'r'], "");
        let field = |text: &str| text.parse().ok().filter(|field| *field >= 1);
        let (first, last) = match range.split_once(',') {
            Some((first, last)) => (field(first)?, Some(field(last)?)),
            None => (field(&range)?, None),
        };
        Some(Self {
            first,
            last,
            modifiers,
        })
    }

    fn last_of(&self, key_fields: u32) -> u32 {
        self.last.map_or(key_fields, |last| last.min(key_fields))
    }
}

pub(super) struct KeyOptions {
    text: String,
    specs: Vec<KeySpec>,
}

impl KeyOptions {
    pub fn parse(text: &str) -> Result<Self> {
        let mut specs = Vec::new();
        let mut global = Modifiers::default();
        for word in text.replace("-k ", "-k").split_whitespace() {
            if let Some(rest) = word.strip_prefix("-k") {
                let spec = KeySpec::parse(rest).with_context(|| {
                    format!("the key option {word} is not supported; only whole fields are")
                })?;
                specs.push(spec);
            } else {
                ensure!(
                    matches!(word, "-n" | "-r" | "-nr"),
                    "the key option {word} is not supported"
                );
                global.add(word);
            }
        }
        if specs.is_empty() {
            specs.push(KeySpec {
                first: 1,
                last: None,
                modifiers: global,
            });
        }
        for spec in &mut specs {
            if spec.modifiers == Modifiers::default() {
                spec.modifiers = global;
            }
        }
        Ok(Self {
            text: text.into(),
            specs,
        })
    }

    /// The highest field that any option names.
    pub fn highest_field(&self) -> u32 {
        let named = self
            .specs
            .iter()
            .map(|spec| spec.last.unwrap_or(spec.first));
        named.fold(1, u32::max)
    }

    /// Hadoop ignores an option that starts past the key, which is never what its author meant.
    fn check_within(&self, key_fields: u32) -> Result<()> {
        ensure!(
            key_fields <= limits::KEY_FIELDS,
            "a key may have at most {} fields",
            limits::KEY_FIELDS
        );
        ensure!(
            self.specs.iter().all(|spec| spec.first <= key_fields),
            "the key option {} is past the key; raise stream.num.map.output.key.fields",
            self.text
        );
        Ok(())
    }

    /// As a partitioner's options: how many leading fields choose the part.
    pub fn leading_fields(&self, key_fields: u32) -> Result<u32> {
        self.check_within(key_fields)?;
        let mut covered = 0;
        for spec in &self.specs {
            ensure!(
                spec.first == covered + 1,
                "the partitioner's options {} are not supported; only leading fields are",
                self.text
            );
            covered = spec.last_of(key_fields);
        }
        Ok(covered)
    }

    /// As a comparator's options: the fields to sort by.
    pub fn order(&self, key_fields: u32) -> Result<Vec<Order>> {
        self.check_within(key_fields)?;
        let mut order = Vec::<Order>::new();
        for spec in &self.specs {
            let Modifiers { numeric, reverse } = spec.modifiers;
            // A number ends at the first separator, however far its option reaches.
            let last = if numeric {
                spec.first
            } else {
                spec.last_of(key_fields)
            };
            for field in spec.first..=last {
                if order.iter().all(|earlier| earlier.field != field) {
                    order.push(Order {
                        field,
                        numeric: numeric.then_some(true),
                        descending: reverse.then_some(true),
                    });
                }
            }
        }
        Ok(order)
    }
}
