//! `--report`: the status page as a file.

use mapreduce_master::{View, page};
use std::path::Path;
use std::{fs, io};

/// A report that cannot be saved is only a warning, since the job's result stands either way.
pub(super) fn save(view: &View, job_name: &str, path: &Path) {
    if let Err(error) = write_with_folders(path, &page::render(view, job_name, false)) {
        eprintln!(
            "warning: cannot save the report as {}: {error}",
            path.display()
        );
    }
}

fn write_with_folders(path: &Path, text: &str) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, text)
}
