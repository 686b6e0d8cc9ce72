//! A running job's progress on stderr: bars in a terminal, plain lines elsewhere.

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use mapreduce_crds::MapReduceJobStatus;
use mapreduce_job::{Progress, TaskCounts};
use std::collections::HashSet;
use std::io::IsTerminal;
use std::time::{Duration, Instant};
use tokio::sync::watch;

use super::summary::describe;
use super::text::{notice_line, printable, rate, size};

/// A job that is over sooner shows no progress at all.
const QUIET_START: Duration = Duration::from_millis(400);
const REFRESH_PERIOD: Duration = Duration::from_millis(100);
/// How often a plain line is repeated while its activity stays the same.
const LINE_PERIOD: Duration = Duration::from_secs(5);
const BAR_TEMPLATE: &str = "{prefix:>7} {bar:30} {pos}/{len} {eta} left  {wide_msg}";

pub struct ProgressDisplay {
    started: Instant,
    bars: Option<Bars>,
    last_line: Option<Line>,
    printed_notices: HashSet<String>,
}

struct Bars {
    screen: MultiProgress,
    maps: ProgressBar,
    reduces: ProgressBar,
}

struct Line {
    activity: String,
    printed: Instant,
}

impl ProgressDisplay {
    /// Draws bars if a person is watching, and prints lines if not.
    pub fn new() -> Self {
        let mut display = Self::without_bars();
        if std::io::stderr().is_terminal() && std::env::var_os("CI").is_none() {
            display.bars = Some(Bars::new());
        }
        display
    }

    /// For when something else writes to stderr too.
    pub fn without_bars() -> Self {
        Self {
            started: Instant::now(),
            bars: None,
            last_line: None,
            printed_notices: HashSet::new(),
        }
    }

    /// Keeps showing the latest progress. It never returns.
    pub async fn follow<T>(&mut self, progress: watch::Receiver<Progress>) -> T {
        loop {
            let latest = progress.borrow().clone();
            if self.started.elapsed() < QUIET_START {
                self.print_notices(&latest);
            } else {
                self.show(&latest, latest.waiting.as_deref().unwrap_or(&latest.step));
            }
            tokio::time::sleep(REFRESH_PERIOD).await;
        }
    }

    /// `activity` says what the job is doing, such as the name of its step.
    pub fn show(&mut self, progress: &Progress, activity: &str) {
        self.print_notices(progress);
        let activity = printable(activity);
        match &self.bars {
            Some(bars) => bars.draw(progress, &activity, self.started.elapsed()),
            None => self.print_line(progress, activity),
        }
    }

    /// Prints those of the job's notices that have not been printed yet.
    pub fn print_notices(&mut self, progress: &Progress) {
        for notice in &progress.notices {
            let is_new = self.printed_notices.insert(notice.clone());
            if !is_new {
                continue;
            }
            let print = || eprintln!("{}", notice_line(notice));
            match &self.bars {
                Some(bars) => bars.screen.suspend(print),
                None => print(),
            }
        }
    }

    fn print_line(&mut self, progress: &Progress, activity: String) {
        let is_repeat =
            |last: &Line| last.activity == activity && last.printed.elapsed() < LINE_PERIOD;
        if activity.is_empty() || self.last_line.as_ref().is_some_and(is_repeat) {
            return;
        }
        let seconds = self.started.elapsed().as_secs();
        let mut line = format!("[{seconds:>4}s] {activity}");
        let (maps, reduces) = running_tasks(progress);
        if maps.total > 0 {
            let maps = fraction(maps);
            let reduces = fraction(reduces);
            let read = size(progress.input_bytes);
            line += &format!(": maps {maps}, reduces {reduces}, {read} read");
        }
        eprintln!("{line}");
        self.last_line = Some(Line {
            activity,
            printed: Instant::now(),
        });
    }

    /// Takes the bars off the screen.
    pub fn clear(&mut self) {
        if let Some(bars) = self.bars.take() {
            bars.maps.finish_and_clear();
            bars.reduces.finish_and_clear();
        }
    }

    /// Prints how the job ended.
    pub fn summarize(&self, status: &MapReduceJobStatus, output: &str) {
        let duration = format!("{:.2} s", self.started.elapsed().as_secs_f64());
        eprint!("{}", describe(status, &duration, output));
    }
}

/// The maps and the reduces of the running step. A status with no room for it has only the job's.
fn running_tasks(progress: &Progress) -> (TaskCounts, TaskCounts) {
    match progress.current_step() {
        Some(step) => (step.maps.into(), step.reduces.into()),
        None => (progress.maps, progress.reduces),
    }
}

fn fraction(counts: TaskCounts) -> String {
    format!("{}/{}", counts.completed, counts.total)
}

impl Bars {
    fn new() -> Self {
        let screen = MultiProgress::new();
        let style = ProgressStyle::with_template(BAR_TEMPLATE).expect("the template is valid");
        let add = |name| {
            screen.add(
                ProgressBar::new(0)
                    .with_style(style.clone())
                    .with_prefix(name),
            )
        };
        Self {
            maps: add("maps"),
            reduces: add("reduces"),
            screen,
        }
    }

    fn draw(&self, progress: &Progress, activity: &str, elapsed: Duration) {
        let read_rate = rate(progress.input_bytes, elapsed.as_secs_f64());
        let shuffle_rate = rate(progress.shuffle_bytes, elapsed.as_secs_f64());
        let (maps, reduces) = running_tasks(progress);
        draw_bar(&self.maps, maps, format!("{read_rate}  {activity}"));
        draw_bar(&self.reduces, reduces, shuffle_rate);
    }
}

fn draw_bar(bar: &ProgressBar, counts: TaskCounts, message: String) {
    bar.set_length(counts.total);
    bar.set_position(counts.completed);
    bar.set_message(message);
}
