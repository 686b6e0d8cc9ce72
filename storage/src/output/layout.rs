//! The names below an output folder. Nothing else spells them.

use mapreduce_protocol::{AttemptId, TaskId, numbered_label, parse_numbered_label};
use std::fmt;

/// The manifest. It is written last, over a whole output.
pub const SUCCESS: &str = "_SUCCESS";
/// The records and files that the job left out.
pub const SKIPPED: &str = "_skipped/records.jsonl";
/// The folder that holds [`CAUSE`] and [`FAILED_PLAN`].
pub const FAILED: &str = "_failed";
/// How the last job failed.
pub const CAUSE: &str = "_failed/cause.json";
/// Which task had which input, in the stage that failed.
pub const FAILED_PLAN: &str = "_failed/plan.json";
/// The folder of each [`LogFile`].
pub const LOGS: &str = "_logs";
/// The folder of the claim, the lock and each [`WorkFile`].
pub const WORK: &str = "_work";
/// The one file that masters compete for.
pub const CLAIM: &str = "_work/claim";
/// The file that a master locks, where the store has locks.
pub const LOCK: &str = "_work/lock";
/// On a file system, a small file has this ending until it is whole.
pub const PARTIAL_SUFFIX: &str = ".tmp";

/// Whether a reader skips a file or a folder of this name. All of our own names are such.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with(['_', '.'])
}

/// Whether a file has the very name that a job would give to a part.
pub(crate) fn is_part(name: &str) -> bool {
    let stem = name.split_once('.').map_or(name, |(stem, _suffix)| stem);
    let is_number = |text: &str| text.len() >= 5 && text.bytes().all(|byte| byte.is_ascii_digit());
    let numbers = stem.strip_prefix("part-");
    numbers.is_some_and(|numbers| numbers.splitn(2, '-').all(is_number))
}

/// The name of a pack of map outputs, in whichever folder it lies.
pub fn pack_name(number: u64) -> String {
    format!("maps-{number:016x}")
}

/// The stderr of one attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogFile<'a> {
    /// The job's id.
    pub job: &'a str,
    /// The task's stage, from 0.
    pub stage: u32,
    /// The task's name.
    pub task: &'a str,
    /// The attempt.
    pub attempt: AttemptId,
}

impl fmt::Display for LogFile<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{LOGS}/{}/{}.{}.{:x}.log",
            self.job,
            self.stage + 1,
            self.task,
            self.attempt
        )
    }
}

impl<'a> LogFile<'a> {
    /// The log that a name below the output stands for.
    pub fn parse(name: &'a str) -> Option<Self> {
        let name = name
            .strip_prefix(LOGS)?
            .strip_prefix('/')?
            .strip_suffix(".log")?;
        let (job, file) = name.split_once('/')?;
        let (rest, attempt) = file.rsplit_once('.')?;
        let (stage, task) = match rest.split_once('.') {
            Some((number, task)) => (number.parse::<u32>().ok()?.checked_sub(1)?, task),
            // The first release had the stage's number only in the task's name.
            None => (parse_numbered_label(TaskId::parse(rest)?.0)?, rest),
        };
        TaskId::parse(task)?;
        Some(Self {
            job,
            stage,
            task,
            attempt: AttemptId::from_str_radix(attempt, 16).ok()?,
        })
    }

    /// Whether `name` stands for the log's task, by its stage's label or by that stage's number.
    pub fn is_of_task(&self, name: &str) -> bool {
        let numbered = |(_, task): (&str, TaskId)| task.name(&numbered_label(self.stage));
        name == self.task || TaskId::parse(self.task).map(numbered).as_deref() == Some(name)
    }
}

/// A file that a job needs only while it runs.
///
/// No name is ever used twice. That is why a late write or a late delete of one does no harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkFile<'a> {
    /// Older entries of the journal.
    JournalPage(u64),
    /// The file on which a master tries whether the store honours conditions.
    Probe(u64),
    /// A part for later stages.
    Intermediate {
        /// The job's id.
        job: &'a str,
        /// The label of the stage that wrote it.
        label: &'a str,
        /// The number of its task.
        part: u32,
        /// The attempt that wrote it.
        attempt: AttemptId,
    },
    /// The job's Python packages.
    Packages {
        /// The job's id.
        job: &'a str,
        /// The attempt that resolved them.
        attempt: AttemptId,
    },
    /// The folder of the map output that a stage's workers have handed over.
    Packs {
        /// The job's id.
        job: &'a str,
        /// The stage, from 0.
        stage: u32,
    },
    /// On a file system, the folder of staged files.
    Temporary {
        /// The job's id.
        job: &'a str,
    },
    /// The folder of the `files` that one call of `submit` brought along.
    Brought {
        /// A random number, since the job has no id yet.
        submission: u64,
    },
}

impl fmt::Display for WorkFile<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::JournalPage(serial) => write!(f, "{WORK}/journal/{serial:016x}"),
            Self::Probe(number) => write!(f, "{WORK}/probe/{number:016x}"),
            Self::Intermediate {
                job,
                label,
                part,
                attempt,
            } => write!(f, "{WORK}/{job}/parts/{label}/part-{part:05}.{attempt:x}"),
            Self::Packages { job, attempt } => write!(f, "{WORK}/{job}/packages/{attempt:x}.tar"),
            Self::Packs { job, stage } => write!(f, "{WORK}/{job}/step-{}", stage + 1),
            Self::Temporary { job } => write!(f, "{WORK}/{job}/staged"),
            Self::Brought { submission } => write!(f, "{WORK}/{submission:016x}/files"),
        }
    }
}

/// Who has put a file under `_work/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writer {
    /// A master or a task. The file is of no use once the journal is emptied.
    Job,
    /// `submit`. The file's job may not have started yet.
    Submit,
}

impl WorkFile<'_> {
    /// Who has written the work file of this name. None for any other name, the claim's included.
    pub fn writer(name: &str) -> Option<Writer> {
        let names: Vec<_> = name.split('/').collect();
        match names[..] {
            [WORK, "journal", page] if is_id(page.trim_end_matches(PARTIAL_SUFFIX)) => {
                Some(Writer::Job)
            }
            [WORK, "probe", number] if is_id(number) => Some(Writer::Job),
            [WORK, job, "staged" | "packages", _] if is_id(job) => Some(Writer::Job),
            [WORK, job, "parts", _, _] if is_id(job) => Some(Writer::Job),
            // Where the first release had a stage's parts.
            [WORK, job, stage, _] if is_id(job) && stage.starts_with("step-") => Some(Writer::Job),
            [WORK, submission, "files", _, ..] if is_id(submission) => Some(Writer::Submit),
            _ => None,
        }
    }
}

/// The label of the stage that wrote the file at `url`, if that is a [`WorkFile::Intermediate`].
pub fn label_of_intermediate(url: &str) -> Option<&str> {
    let names: Vec<_> = url.split('/').collect();
    match names[..] {
        [.., WORK, job, "parts", label, _] if is_id(job) => Some(label),
        _ => None,
    }
}

/// Whether a name could be a job's id: a UUID, or a long hexadecimal number.
pub(crate) fn is_id(name: &str) -> bool {
    const SHORTEST: usize = 8;
    name.len() >= SHORTEST && name.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

#[cfg(test)]
mod tests {
    use super::*;

    const JOB: &str = "0123abcd-77";

    #[test]
    fn each_name_that_we_make_is_recognised_and_no_other() {
        let writer = |name: String| WorkFile::writer(&name);
        let part = WorkFile::Intermediate {
            job: JOB,
            label: "count",
            part: 3,
            attempt: 9,
        };
        assert_eq!(writer(part.to_string()), Some(Writer::Job));
        assert_eq!(
            writer(WorkFile::JournalPage(1).to_string()),
            Some(Writer::Job)
        );
        assert_eq!(
            writer(format!("{}/1-2", WorkFile::Temporary { job: JOB })),
            Some(Writer::Job)
        );
        let packs = WorkFile::Packs { job: JOB, stage: 0 };
        assert_eq!(
            writer(format!("{packs}/{}", pack_name(7))),
            Some(Writer::Job)
        );
        assert_eq!(writer(WorkFile::Probe(1).to_string()), Some(Writer::Job));
        let brought = WorkFile::Brought { submission: 1 };
        assert_eq!(
            writer(format!("{brought}/0-lib/a.py")),
            Some(Writer::Submit)
        );
        for foreign in [
            CLAIM,
            LOCK,
            "_work/notes.txt",
            "_work/mine/staged/a",
            "part-00000",
        ] {
            assert_eq!(WorkFile::writer(foreign), None, "{foreign}");
        }
    }

    #[test]
    fn a_logs_name_reads_back() {
        let log = LogFile {
            job: JOB,
            stage: 1,
            task: "rank.round-1-reduce-7",
            attempt: 0xbeef,
        };
        assert_eq!(LogFile::parse(&log.to_string()), Some(log));
        assert!(log.is_of_task("s2-reduce-7") && !log.is_of_task("s1-reduce-7"));
        let of_first_release = LogFile::parse("_logs/0123abcd/s2-reduce-7.beef.log");
        assert_eq!(of_first_release.map(|log| log.stage), Some(1));
        assert_eq!(LogFile::parse("_logs/app/server.1.log"), None);
    }
}
