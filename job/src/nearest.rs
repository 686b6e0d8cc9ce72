//! Suggestions for mistyped names.

/// A name may have one slip for this many characters, and still count as near.
const CHARACTERS_PER_SLIP: usize = 3;

/// The known name that `typed` was most likely meant to be, if any is really near.
pub fn nearest<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let most_slips = typed.chars().count() / CHARACTERS_PER_SLIP;
    let with_slips = known.map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name));
    let (slips, name) = with_slips.min_by_key(|(slips, _)| *slips)?;
    if slips <= most_slips {
        Some(name)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_near_name_is_suggested() {
        let near = |typed| nearest(typed, ["Lines", "Range", "K", "url"].into_iter());
        assert_eq!(near("Lnies"), Some("Lines"));
        assert_eq!(near("k"), Some("K"));
        assert_eq!(near("urll"), Some("url"));
        assert_eq!(near("Parquet"), None);
        assert_eq!(near("v"), None);
    }
}
