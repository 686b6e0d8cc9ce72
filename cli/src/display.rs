//! Progress and results on stderr: bars in a terminal, plain lines elsewhere.

use bytesize::ByteSize;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use mapreduce_crds::{MapReduceJobStatus, Phase};
use mapreduce_job::{InputBytes, Progress};
use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};
use tokio::sync::watch;

use crate::{Ended, Exit};

/// A job that is over sooner shows no progress at all.
const QUIET_START: Duration = Duration::from_millis(400);
const LINE_PERIOD: Duration = Duration::from_secs(5);

/// Users' text with control characters spelled out, so that it cannot steer a terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .flat_map(|c| {
            if c.is_control() && !matches!(c, '\n' | '\t') {
                c.escape_default().collect()
            } else {
                vec![c]
            }
        })
        .collect()
}

pub fn shell_word(text: &str) -> String {
    shlex::try_quote(text.strip_prefix("file://").unwrap_or(text))
        .unwrap_or_default()
        .into()
}

pub fn announce_page(address: std::net::SocketAddr) {
    eprintln!("status page: http://{address}/");
    if std::io::stderr().is_terminal() {
        // With no desktop there is still the line above.
        let (null, url) = (std::process::Stdio::null, format!("http://{address}/"));
        let _ = std::process::Command::new("setsid")
            .args(["-f", "xdg-open", &url])
            .stdin(null())
            .stdout(null())
            .stderr(null())
            .status();
    }
}

fn total(bytes: InputBytes) -> u64 {
    bytes.local + bytes.remote
}

pub struct Display {
    started: Instant,
    bars: Option<[ProgressBar; 2]>,
    /// The last plain line's subject and time.
    said: Option<(String, Instant)>,
}

impl Display {
    pub fn new(may_draw: bool) -> Self {
        let bars = (may_draw
            && std::io::stderr().is_terminal()
            && std::env::var_os("CI").is_none())
        .then(|| {
            let (all, style) = (
                MultiProgress::new(),
                ProgressStyle::with_template(
                    "{prefix:>7} {bar:30} {pos}/{len} {eta} left  {wide_msg}",
                )
                .expect("it is valid"),
            );
            ["maps", "reduces"].map(|name| {
                all.add(
                    ProgressBar::new(0)
                        .with_style(style.clone())
                        .with_prefix(name),
                )
            })
        });
        Self {
            started: Instant::now(),
            bars,
            said: None,
        }
    }

    pub async fn follow<T>(&mut self, mut progress: watch::Receiver<Progress>) -> T {
        tokio::time::sleep(QUIET_START).await;
        loop {
            self.show(&progress.borrow_and_update(), None);
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// `note` says what the job does when that is not running a step.
    pub fn show(&mut self, progress: &Progress, note: Option<&str>) {
        let subject = printable(
            note.or(progress.waiting.as_deref())
                .unwrap_or(&progress.step),
        );
        let rate = |bytes| {
            ByteSize((total(bytes) as f64 / self.started.elapsed().as_secs_f64()) as u64)
                .display()
                .si()
        };
        let (maps, reduces) = (progress.maps, progress.reduces);
        if let Some(bars) = &self.bars {
            let messages = [
                format!("{}/s  {subject}", rate(progress.input_bytes)),
                format!("{}/s", rate(progress.shuffle_bytes)),
            ];
            for ((bar, counts), message) in bars.iter().zip([maps, reduces]).zip(messages) {
                bar.set_length(counts.total);
                bar.set_position(counts.completed);
                bar.set_message(message);
            }
        } else if !subject.is_empty()
            && self
                .said
                .as_ref()
                .is_none_or(|(said, at)| *said != subject || at.elapsed() >= LINE_PERIOD)
        {
            let figures = format!(
                ": maps {}/{}, reduces {}/{}, {} read",
                maps.completed,
                maps.total,
                reduces.completed,
                reduces.total,
                ByteSize(total(progress.input_bytes)).display().si()
            );
            eprintln!(
                "[{:>4}s] {subject}{}",
                self.started.elapsed().as_secs(),
                if maps.total > 0 { &figures } else { "" }
            );
            self.said = Some((subject, Instant::now()));
        }
    }

    pub fn clear(&mut self) {
        self.bars
            .take()
            .into_iter()
            .flatten()
            .for_each(|bar| bar.finish_and_clear());
    }

    pub fn summarize(&self, status: &MapReduceJobStatus, output: &str) {
        eprint!(
            "{}",
            describe(
                status,
                &format!("{:.2} s", self.started.elapsed().as_secs_f64()),
                output
            )
        );
    }
}

/// A job's state in a few lines.
pub fn describe(status: &MapReduceJobStatus, duration: &str, output: &str) -> String {
    let progress = &status.progress;
    let mut text = match (&progress.failure, status.phase) {
        (Some(failure), _) => {
            let mut text = format!("error: {failure}\n");
            if let Some(replay) = &status.summary.replay {
                if failure.exit_code.is_some() && failure.offset.is_some() {
                    text += "For a command, the offset is where its input began.\n";
                }
                text += &format!("To replay the task and find its record: {replay}\n");
            }
            return printable(&text);
        }
        (None, Phase::Complete) => {
            format!(
                "Complete in {duration}: {}\n",
                output.strip_prefix("file://").unwrap_or(output)
            )
        }
        (None, phase) => format!("{phase:?}: {}\n", status.summary.message),
    };
    let read = ByteSize(total(progress.input_bytes)).display().si();
    text += &format!(
        "  maps {}, reduces {}, {read} read\n",
        status.summary.maps, status.summary.reduces
    );
    progress
        .counters
        .iter()
        .for_each(|(name, count)| text += &format!("  {name}: {count}\n"));
    progress
        .hints
        .iter()
        .for_each(|hint| text += &format!("hint: {hint}\n"));
    printable(&text)
}

pub fn print_json(status: &MapReduceJobStatus) -> anyhow::Result<()> {
    let mut value = serde_json::to_value(status)?;
    mapreduce_crds::prune_nulls(&mut value);
    Ok(writeln!(std::io::stdout(), "{value:#}")?)
}

/// The exit status of a job that has ended.
pub fn conclude(status: &MapReduceJobStatus, json: bool) -> Ended {
    // A reader that has gone must not turn a failure into a success.
    let printed = if json { print_json(status) } else { Ok(()) };
    match (status.phase, status.reason()) {
        (Phase::Complete, _) => Ok(printed.map(|()| Exit::Done)?),
        (_, mapreduce_operator::INVALID_SPEC) => Ok(Exit::WrongCall),
        _ => Ok(Exit::JobFailed),
    }
}
