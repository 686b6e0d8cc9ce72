//! A script's inline metadata, as the Python packaging specification defines it.

use anyhow::{Context, Result, bail};
use serde::{Deserialize, de::IgnoredAny};

const OPENING: &str = "# /// script";
const CLOSING: &str = "# ///";
const OUR_DISTRIBUTION: &str = "mapreduce-operator";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Metadata {
    dependencies: Vec<String>,
    pub requires_python: Option<String>,
    /// The settings of other programs.
    #[serde(rename = "tool")]
    _tool: IgnoredAny,
}

impl Metadata {
    pub fn of(script: &str) -> Result<Self> {
        let Some(block) = block(script)? else {
            return Ok(Self::default());
        };
        toml::from_str(&block).with_context(|| format!("in the `{OPENING}` block"))
    }

    /// The script's dependencies, but for our own package, which every slot has.
    pub fn requirements(&self) -> Vec<String> {
        let mut requirements = self.dependencies.clone();
        requirements.retain(|requirement| distribution(requirement) != OUR_DISTRIBUTION);
        requirements
    }
}

/// The TOML between the opening line and the last closing line of the same run of comments.
fn block(script: &str) -> Result<Option<String>> {
    let mut lines = script.trim_start_matches('\u{feff}').lines();
    if !lines.any(|line| line == OPENING) {
        return Ok(None);
    }
    let is_comment = |line: &&str| *line == "#" || line.starts_with("# ");
    let comments: Vec<_> = lines.take_while(is_comment).collect();
    let Some(end) = comments.iter().rposition(|line| *line == CLOSING) else {
        bail!("the `{OPENING}` block needs `# ` before each line, and `{CLOSING}` at its end");
    };
    let content = comments[..end]
        .iter()
        .map(|line| line.strip_prefix("# ").unwrap_or(""));
    Ok(Some(content.collect::<Vec<_>>().join("\n")))
}

/// The name that a requirement starts with, in its normal spelling.
fn distribution(requirement: &str) -> String {
    let is_in_name = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    let name: String = requirement.chars().take_while(is_in_name).collect();
    name.to_lowercase().replace(['_', '.'], "-")
}
