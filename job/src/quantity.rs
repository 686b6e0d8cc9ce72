//! Sizes in Kubernetes' notation.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Arg;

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
        let power = |units: &[&str]| {
            units
                .iter()
                .position(|unit| *unit == &text[number.len()..])
                .map(|i| i as i32)
        };
        let binary = power(&["", "Ki", "Mi", "Gi", "Ti", "Pi"]).map(|i| 1024f64.powi(i));
        let factor =
            binary.or(power(&["m", "", "k", "M", "G", "T", "P"]).map(|i| 1000f64.powi(i - 1)))?;
        Some(number.parse::<f64>().ok()? * factor)
    }

    /// The size, which is at least one byte.
    pub fn bytes(&self) -> Result<u64, String> {
        // "500m" is half a byte here, though whoever wrote it meant megabytes.
        let amount = self
            .amount()
            .filter(|amount| *amount >= 1.0 && !self.to_string().ends_with('m'));
        amount.map(|amount| amount as u64).ok_or_else(|| {
            format!(
                "{:?} is not a size such as 256Mi, 2G or 4096",
                self.to_string()
            )
        })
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
