//! Sizes in Kubernetes' notation.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::program::Arg;

/// Each suffix that Kubernetes knows, and what it multiplies the number by.
const UNITS: [(&str, f64); 12] = [
    ("", 1.0),
    ("m", 1e-3),
    ("k", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("P", 1e15),
    ("Ki", (1u64 << 10) as f64),
    ("Mi", (1u64 << 20) as f64),
    ("Gi", (1u64 << 30) as f64),
    ("Ti", (1u64 << 40) as f64),
    ("Pi", (1u64 << 50) as f64),
];

/// A number of bytes, such as 256Mi, 1.5G or 4096.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Quantity(Arg);

impl Quantity {
    /// A quantity as written.
    pub fn new(text: &str) -> Self {
        Self(Arg::Text(text.into()))
    }

    /// The amount in base units, such as 0.5 for the CPU request 500m.
    pub fn amount(&self) -> Option<f64> {
        let text = self.to_string();
        let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let suffix = &text[number.len()..];
        let (_, factor) = UNITS.iter().find(|(unit, _)| *unit == suffix)?;
        Some(number.parse::<f64>().ok()? * factor)
    }

    /// The size, which is at least one byte.
    pub fn bytes(&self) -> Result<u64, String> {
        let text = self.to_string();
        // "500m" is half a byte here, though whoever wrote it meant megabytes.
        let is_in_thousandths = text.ends_with('m');
        match self.amount() {
            Some(amount) if amount >= 1.0 && !is_in_thousandths => Ok(amount as u64),
            _ => Err(format!("{text:?} is not a size such as 256Mi, 2G or 4096")),
        }
    }
}

impl std::fmt::Display for Quantity {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_follow_kubernetes() {
        for (text, bytes) in [
            ("7", 7),
            ("256Mi", 256 << 20),
            ("1.5G", 1_500_000_000),
            ("2k", 2000),
            ("1e3", 1000),
        ] {
            assert_eq!(Quantity::new(text).bytes(), Ok(bytes));
        }
        for text in ["", "0", "-1", "500m", "2000m", "64MB", "Mi", "inf"] {
            assert!(Quantity::new(text).bytes().is_err(), "{text}");
        }
        assert_eq!(Quantity::new("1500m").amount(), Some(1.5));
    }
}
