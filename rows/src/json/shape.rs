//! The type of a set of JSON values.
//!
//! Joining shapes is associative, so the result does not depend on how rows are split among tasks.

use arrow_schema::{DataType, Field, Fields};
use foldhash::HashMap;

use crate::column::{huge_integer, is_huge_integer, is_mixed, mixed};
use crate::number::Number;
use crate::schema::widen;

/// An object with more different members than this is a dictionary, and is kept as JSON text.
const MOST_MEMBERS: usize = 500;

// Metadata for the shapes that share an Arrow type with another.
const LONG: &str = "mapreduce.json.long";
const EMPTY: &str = "mapreduce.json.empty";

/// The type of a set of values.
#[derive(Default)]
#[expect(missing_docs, reason = "most are named as JSON names them")]
pub enum Shape {
    #[default]
    Null,
    Boolean,
    /// Integers that a float can hold.
    Integer,
    /// Integers of 64 bits.
    LongInteger,
    HugeInteger,
    Float,
    Text,
    /// What `types` says.
    Typed(DataType),
    /// Only `{}`. It is kept as JSON text, because Parquet has no struct without members.
    EmptyObject,
    Object(Box<Members>),
    List(Box<Shape>),
    Mixed,
}

/// An object's members, in the order of their first appearance.
#[derive(Default)]
pub struct Members {
    shapes: Vec<(String, Shape)>,
    positions: HashMap<String, usize>,
}

/// Whether the field is of [`Shape::EmptyObject`].
pub fn has_only_empty_objects(field: &Field) -> bool {
    field.metadata().contains_key(EMPTY)
}

impl Shape {
    pub(super) fn of_number(number: Number) -> Self {
        if !number.is_integer {
            Self::Float
        } else if number.to_float().is_some() {
            Self::Integer
        } else if number.to_integer().is_some() {
            Self::LongInteger
        } else if number.to_decimal().is_some() {
            Self::HugeInteger
        } else {
            Self::Mixed
        }
    }

    /// Widens it so that it holds the values of `other` too.
    pub fn join(&mut self, other: Self) {
        use Shape::*;
        *self = match (std::mem::take(self), other) {
            (Null, shape) | (shape, Null) => shape,
            (Boolean, Boolean) => Boolean,
            (Text, Text) => Text,
            (Integer, Integer) => Integer,
            (Integer | Float, Integer | Float) => Float,
            (Integer | LongInteger, Integer | LongInteger) => LongInteger,
            (Integer | LongInteger | HugeInteger, Integer | LongInteger | HugeInteger) => {
                HugeInteger
            }
            (Typed(one), Typed(other)) if one == other => Typed(one),
            (Typed(data_type), other) | (other, Typed(data_type)) => other.widened(&data_type),
            (EmptyObject, EmptyObject) => EmptyObject,
            (EmptyObject, Object(members)) | (Object(members), EmptyObject) => Object(members),
            (Object(mut members), Object(others)) => {
                members.join(*others);
                Object(members)
            }
            (List(mut item), List(other)) => {
                item.join(*other);
                List(item)
            }
            _ => Mixed,
        };
        self.limit_members();
    }

    /// The shape that also holds a type which JSON lacks, such as Python's decimals.
    fn widened(&self, data_type: &DataType) -> Self {
        let own = self.to_field("", Purpose::Decoding);
        let wider = widen(own.data_type(), data_type).or_else(|| widen(data_type, own.data_type()));
        match wider {
            Some(wider) if !is_mixed(&own) => Self::from_field(&own.with_data_type(wider)),
            _ => Self::Mixed,
        }
    }

    /// Gives up on an object that has turned out to be a dictionary.
    pub fn limit_members(&mut self) {
        if matches!(self, Self::Object(members) if members.shapes.len() > MOST_MEMBERS) {
            *self = Self::Mixed;
        }
    }

    fn from_field(field: &Field) -> Self {
        match field.data_type() {
            _ if has_only_empty_objects(field) => Self::EmptyObject,
            _ if is_mixed(field) => Self::Mixed,
            DataType::Null => Self::Null,
            DataType::Boolean => Self::Boolean,
            DataType::Int64 if field.metadata().contains_key(LONG) => Self::LongInteger,
            DataType::Int64 => Self::Integer,
            _ if is_huge_integer(field) => Self::HugeInteger,
            DataType::Float64 => Self::Float,
            DataType::Utf8 => Self::Text,
            DataType::Struct(fields) => Self::Object(Box::new(Members::from_fields(fields))),
            DataType::List(item) => Self::List(Box::new(Self::from_field(item))),
            other => Self::Typed(other.clone()),
        }
    }

    fn to_field(&self, name: &str, purpose: Purpose) -> Field {
        let plain = |data_type| Field::new(name, data_type, true);
        match self {
            Self::Null => plain(DataType::Null),
            Self::Boolean => plain(DataType::Boolean),
            Self::LongInteger if purpose == Purpose::Joining => {
                marked(plain(DataType::Int64), LONG)
            }
            Self::Integer | Self::LongInteger => plain(DataType::Int64),
            Self::HugeInteger => huge_integer(name),
            Self::Float => plain(DataType::Float64),
            Self::Text => plain(DataType::Utf8),
            Self::Typed(data_type) => plain(data_type.clone()),
            Self::EmptyObject => marked(mixed(name), EMPTY),
            Self::Object(members) => plain(DataType::Struct(members.to_fields(purpose))),
            Self::List(item) => {
                let item = item.to_field(Field::LIST_FIELD_DEFAULT_NAME, purpose);
                plain(DataType::List(item.into()))
            }
            Self::Mixed => mixed(name),
        }
    }
}

/// What a schema is made for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It must tell long integers from others, since only the others can become floats.
    Joining,
    /// It is final.
    Decoding,
}

fn marked(field: Field, mark: &str) -> Field {
    let mut metadata = field.metadata().clone();
    metadata.insert(mark.to_owned(), "true".to_owned());
    field.with_metadata(metadata)
}

impl Members {
    /// The shape of a member. That of a new one is null.
    pub fn entry(&mut self, name: &str) -> &mut Shape {
        let position = match self.positions.get(name) {
            Some(position) => *position,
            None => {
                self.positions.insert(name.to_owned(), self.shapes.len());
                self.shapes.push((name.to_owned(), Shape::Null));
                self.shapes.len() - 1
            }
        };
        &mut self.shapes[position].1
    }

    /// Widens them so that they hold `others` too.
    pub fn join(&mut self, others: Self) {
        for (name, shape) in others.shapes {
            self.entry(&name).join(shape);
        }
    }

    /// The members that a schema has.
    pub fn from_fields(fields: &Fields) -> Self {
        let mut members = Self::default();
        for field in fields {
            *members.entry(field.name()) = Shape::from_field(field);
        }
        members
    }

    /// The members as a schema has them.
    pub fn to_fields(&self, purpose: Purpose) -> Fields {
        let to_field = |(name, shape): &(String, Shape)| shape.to_field(name, purpose);
        self.shapes.iter().map(to_field).collect()
    }
}
