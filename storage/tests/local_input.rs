//! Which local files an input stands for, where some of them are outputs of jobs.

use mapreduce_job::{Job, Output};
use mapreduce_protocol::FileRange;
use mapreduce_storage::output::Claim;
use mapreduce_storage::output::layout::{CLAIM, SUCCESS};
use mapreduce_storage::{Environment, Retries, Stores, input};
use prost::Message;
use serde_json::json;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::PathBuf;

struct Site {
    temporary: tempfile::TempDir,
    stores: Stores,
}

impl Site {
    /// Each file holds one byte.
    fn with(names: &[&str]) -> Self {
        let site = Self {
            temporary: tempfile::tempdir().unwrap(),
            stores: Stores::new(Environment::default(), Retries::Brief),
        };
        for name in names {
            site.write(name, "x");
        }
        site
    }

    fn path(&self, name: &str) -> PathBuf {
        // The name looks like a glob, and is none.
        self.temporary.path().join("data [old]").join(name)
    }

    fn url(&self, name: &str) -> String {
        format!("file://{}", self.path(name).display())
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn commit(&self, folder: &str, parts: &[&str], side_files: &[&str]) {
        let files = |names: &[&str]| -> Vec<_> {
            let file = |name| json!({"name": name, "size": 1});
            names.iter().map(file).collect()
        };
        let manifest = json!({
            "version": 1, "job": "j", "maps": 1, "reduces": 1, "counters": {},
            "parts": files(parts), "sideFiles": files(side_files),
        });
        self.write(&format!("{folder}/{SUCCESS}"), manifest.to_string());
    }

    /// An empty `job` makes a claim that has been released.
    fn claim(&self, folder: &str, job: &str) {
        let claim = Claim {
            job: job.into(),
            ..Claim::default()
        };
        self.write(&format!("{folder}/{CLAIM}"), claim.encode_to_vec());
    }

    /// The names of the input's files, or the refusal.
    fn list_for(&self, glob: &str, output: Option<&str>) -> String {
        let output = output.map(|name| Output {
            url: self.url(name),
            ..Output::default()
        });
        match input::list(&self.stores, &self.url(glob), None, output.as_ref()) {
            Ok(files) => {
                let urls: Vec<_> = files.into_iter().map(|file| file.url).collect();
                urls.join(" ").replace(&self.url(""), "")
            }
            Err(error) => error.to_string(),
        }
    }

    fn list(&self, glob: &str) -> String {
        self.list_for(glob, None)
    }

    fn is_apart(&self, glob: &str, output: &str) -> bool {
        let job: Job = serde_json::from_value(json!({
            "inputs": [{"url": self.url(glob)}],
            "steps": [{}],
            "output": {"url": self.url(output), "compression": "Gzip"},
        }))
        .unwrap();
        input::check_apart(&self.stores, &job).is_ok()
    }

    fn open(&self, name: &str) -> Box<dyn Read + Send> {
        let file = input::pin(&self.stores, &self.url(name), None).unwrap();
        let range = FileRange::whole(file[0].clone());
        input::read(&self.stores, &range, 0, None).unwrap()
    }
}

#[test]
fn a_url_is_a_file_a_folder_or_a_glob() {
    let site = Site::with(&["a.txt", "b.log", "d/c.txt", "d/f/g.txt", "[1].txt"]);
    for hidden in ["_SUCCESS", ".x.txt", "d/_logs/e.txt", "d/_work/claim"] {
        site.write(hidden, "x");
    }
    assert_eq!(site.list(""), "[1].txt a.txt b.log d/c.txt d/f/g.txt");
    assert_eq!(site.list("*.txt"), "[1].txt a.txt");
    assert_eq!(site.list("[1].txt"), "[1].txt");
    assert_eq!(site.list("{d,e}"), "d/c.txt d/f/g.txt");
    assert_eq!(site.list("**/g.txt"), "d/f/g.txt");
    assert_eq!(site.list("{d/f,z}/*"), "d/f/g.txt");
    assert_eq!(site.list("d/_logs"), "d/_logs/e.txt");
    assert_eq!(site.list("none/*"), "");
}

#[test]
fn of_an_output_only_what_its_manifest_lists_is_read() {
    let site = Site::with(&["o/part-00000", "o/part-00001", "o/side/a", "o/side/stray"]);
    site.write("o/mine/notes", "x");
    site.write("o/_skipped/records.jsonl", "x");
    site.write("o/inner/part-00000", "x");
    site.commit("o", &["part-00000"], &["side/a"]);
    site.commit("o/inner", &["part-00000"], &[]);
    assert_eq!(site.list(""), "o/inner/part-00000 o/part-00000 o/side/a");
    assert_eq!(site.list("o/part-*"), "o/part-00000");
    assert_eq!(site.list("*/side"), "o/side/a");
    assert_eq!(site.list("o/side"), "o/side/a");
    // What a URL names for itself is read, although the job did not list it.
    assert_eq!(site.list("o/mine"), "o/mine/notes");
    assert_eq!(site.list("o/_skipped"), "o/_skipped/records.jsonl");
}

#[test]
fn an_output_that_lacks_a_listed_file_is_refused() {
    let site = Site::with(&["o/part-00000", "plain"]);
    site.write("o/side/a", "longer");
    site.commit("o", &["part-00000", "part-00001"], &["side/a"]);
    for glob in ["", "o", "o/part-*", "o/part-00001", "**/part-00001"] {
        assert!(
            site.list(glob).contains("part-00001, which is missing"),
            "{glob}"
        );
    }
    assert!(site.list("o/side").contains("has 6 bytes in place of 1"));
    assert_eq!(site.list("o/part-00000"), "o/part-00000");
}

#[test]
fn an_output_in_the_middle_of_its_commit_is_refused() {
    let site = Site::with(&["o/part-00000", "o/side/a", "o/_logs/l", "plain"]);
    site.claim("o", "job");
    for glob in [
        "",
        "o",
        "o/part-*",
        "o/part-00000",
        "o/part-00001",
        "o/side",
        "**/a",
    ] {
        assert!(
            site.list(glob).contains("not finished its commit"),
            "{glob}"
        );
    }
    assert_eq!(site.list("o/_logs"), "o/_logs/l");
    assert_eq!(site.list("**/plain"), "plain");
    // While a later job runs, the earlier output is still whole.
    site.commit("o", &["part-00000"], &[]);
    assert_eq!(site.list("o"), "o/part-00000");
}

#[test]
fn an_output_with_no_file_yet_is_refused_only_if_it_is_all_that_was_asked_for() {
    let site = Site::with(&["days/1/a"]);
    site.claim("days/2", "job");
    assert_eq!(site.list("days"), "days/1/a");
    for glob in ["days/2", "days/2/part-*", "days/[2-9]"] {
        assert!(
            site.list(glob).contains("not finished its commit"),
            "{glob}"
        );
    }
}

#[test]
fn a_folder_with_another_tools_mark_or_a_released_claim_is_plain() {
    let site = Site::with(&["hadoop/part-00000", "s3a/a", "released/part-00000"]);
    site.write("hadoop/_SUCCESS", "");
    site.write("s3a/_SUCCESS", r#"{"committer": "magic"}"#);
    site.claim("released", "");
    assert_eq!(site.list(""), "hadoop/part-00000 released/part-00000 s3a/a");
}

#[test]
fn an_input_may_not_match_the_parts_of_its_own_job() {
    let site = Site::with(&["data/a.gz"]);
    symlink(site.path("data"), site.path("link")).unwrap();
    assert!(!site.is_apart("data/**/*.gz", "data/out"));
    assert!(!site.is_apart("link/**/*.gz", "data/out"));
    assert!(!site.is_apart("data", "link/out"));
    assert!(!site.is_apart("data/out/side", "link/../data/out"));
    assert!(site.is_apart("data/**/*.txt", "data/out"));
    assert!(site.is_apart("data", "data/_out"));
    assert!(site.is_apart("data", "data2"));
}

#[test]
fn a_file_in_the_jobs_own_output_is_refused_however_it_is_reached() {
    let site = Site::with(&["data/a.txt", "data/out/side.csv", "in/b"]);
    site.claim("data/out", "this job");
    let list = |glob| site.list_for(glob, Some("data/out"));
    assert_eq!(list("data/**/*.txt"), "data/a.txt");
    assert_eq!(list("data/**/*.none"), "");
    assert!(list("data/**/*.csv").contains("overlaps"));
    // A hard link outlives the output's file, and a symbolic link does not.
    fs::hard_link(site.path("data/out/side.csv"), site.path("in/copy")).unwrap();
    assert_eq!(list("in"), "in/b in/copy");
    symlink(site.path("data/out/side.csv"), site.path("in/link")).unwrap();
    assert!(list("in").contains("overlaps"));
}

#[test]
fn a_file_rewritten_with_its_old_size_and_mtime_has_changed() {
    let site = Site::with(&["a"]);
    let before = fs::metadata(site.path("a")).unwrap();
    let mut reader = site.open("a");
    // The kernel's clock for files moves in steps of some milliseconds.
    let ctime = |metadata: &fs::Metadata| (metadata.ctime(), metadata.ctime_nsec());
    while ctime(&fs::metadata(site.path("a")).unwrap()) == ctime(&before) {
        site.write("a", "y");
        let file = File::open(site.path("a")).unwrap();
        file.set_modified(before.modified().unwrap()).unwrap();
    }
    let error = reader.read(&mut [0]).unwrap_err();
    assert!(error.to_string().contains("changed or vanished"));
}

#[test]
fn a_new_hard_link_does_not_change_a_file_that_is_being_read() {
    let site = Site::with(&["a"]);
    let reader = site.open("a");
    fs::hard_link(site.path("a"), site.path("backup")).unwrap();
    assert_eq!(std::io::read_to_string(reader).unwrap(), "x");
}
