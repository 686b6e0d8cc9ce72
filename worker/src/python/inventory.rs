//! Lists installed packages, by the folder of metadata that an installer leaves for each.

use std::collections::BTreeSet;
use std::{fs, path::PathBuf};

use super::sources;

const METADATA_SUFFIXES: [&str; 2] = [".dist-info", ".egg-info"];
/// A package that came from a URL has this file, which names its commit or its hash.
const ORIGIN_FILE: &str = "direct_url.json";

/// Each package in these folders, such as `regex-2026.1.15`, sorted.
/// The digests of the code that no version pins are among them.
pub(super) fn packages_in(folders: &[PathBuf]) -> Vec<String> {
    let mut packages = BTreeSet::new();
    // Python's search path also names folders that do not exist.
    let listings = folders
        .iter()
        .filter_map(|folder| fs::read_dir(folder).ok());
    for entry in listings.flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let mut stems = METADATA_SUFFIXES
            .iter()
            .map(|suffix| name.strip_suffix(suffix));
        let Some(package) = stems.find_map(|stem| stem) else {
            continue;
        };
        packages.insert(match fs::read_to_string(entry.path().join(ORIGIN_FILE)) {
            Ok(origin) => format!("{package} {origin} {:?}", sources::of_editable(&origin)),
            Err(_) => package.to_owned(),
        });
    }
    let mut packages: Vec<_> = packages.into_iter().collect();
    packages.extend(sources::on_python_path());
    packages
}
