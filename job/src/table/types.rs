//! The types that `types` can give a column.

/// An entry of `types`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    /// UTF-8 text.
    Text,
    /// A whole number of 64 bits.
    Integer,
    /// A floating-point number of 64 bits.
    Float,
    /// An exact number.
    Decimal {
        /// How many digits it has, at most 38.
        precision: u8,
        /// How many of them follow the point.
        scale: u8,
    },
    /// True or false.
    Boolean,
    /// A day.
    Date,
    /// A time, in microseconds.
    Timestamp,
}
