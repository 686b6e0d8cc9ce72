//! Finds Python, starts it, and says what is wrong with one that cannot run a job.
//!
//! An interpreter takes longer to start than a small job takes to run. So a job just starts it, and
//! it is examined only after it has failed.

use anyhow::{Result, anyhow, bail, ensure};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::OnceLock;

/// Names the interpreter, for those who want another than the one that we would find.
const CHOICE_VARIABLE: &str = "MAPREDUCE_PYTHON";
const USUAL_NAME: &str = "python3";
const OLDEST: [u32; 2] = [3, 11];
const CURE: &str = "install Python 3.11 or later, or set MAPREDUCE_PYTHON to one; \
                    in a cluster, set spec.image to one such as python:3.13-slim, or leave it out";

/// A Python interpreter.
#[derive(Clone)]
pub struct Interpreter {
    program: PathBuf,
    /// Holds our package where pip has not installed it: in a pod, and in a checkout.
    package_folder: Option<PathBuf>,
    /// Known once it has been asked.
    identity: OnceLock<Identity>,
}

/// Tells interpreters apart.
#[derive(Clone)]
pub(super) struct Identity {
    /// The version and the build.
    pub version: String,
    /// What compiled packages must be built for.
    pub platform: String,
}

impl Interpreter {
    /// The name of the folder beside the `mapreduce` program that may hold our package.
    pub const PACKAGE_FOLDER: &str = "mapreduce-python";

    /// The interpreter that belongs to the `mapreduce` program at this path.
    pub fn beside(mapreduce: &Path) -> Self {
        // In a virtual environment, this is the one that pip has installed us into.
        let sibling = mapreduce.with_file_name(USUAL_NAME);
        let program = match std::env::var_os(CHOICE_VARIABLE) {
            Some(chosen) => chosen.into(),
            None if sibling.exists() => sibling,
            None => USUAL_NAME.into(),
        };
        let package_folder = mapreduce.with_file_name(Self::PACKAGE_FOLDER);
        Self {
            program,
            package_folder: Some(package_folder).filter(|folder| folder.is_dir()),
            identity: OnceLock::new(),
        }
    }

    pub(super) fn program(&self) -> &Path {
        &self.program
    }

    /// Runs one of our package's modules, which can import from `folders`.
    pub fn run_module(&self, module: &str, folders: &[PathBuf]) -> Command {
        let mut command = Command::new(&self.program);
        // -P keeps the current folder's files from hiding other modules.
        command.args(["-P", "-m", module]);
        self.set_variables(&mut command, folders);
        command
    }

    /// Lets any Python below `command` import from `folders`, and order its sets as all others do.
    pub(crate) fn set_variables(&self, command: &mut Command, folders: &[PathBuf]) {
        let ours = self.package_folder.iter().chain(folders);
        let mut entries: Vec<OsString> = ours.map(OsString::from).collect();
        if let Some(inherited) = std::env::var_os("PYTHONPATH").filter(|path| !path.is_empty()) {
            entries.push(inherited);
        }
        command.env("PYTHONPATH", entries.join(":".as_ref()));
        command.env("PYTHONHASHSEED", "0");
    }

    /// It fails if there is no such interpreter, or if it is too old.
    pub(super) fn identity(&self) -> Result<Identity> {
        if let Some(known) = self.identity.get() {
            return Ok(known.clone());
        }
        let identity = self.ask_identity()?;
        Ok(self.identity.get_or_init(|| identity).clone())
    }

    fn ask_identity(&self) -> Result<Identity> {
        // Any Python runs this, however old.
        let version = self.printed_by(&["-S", "-c", "import sys; print(sys.version)"])?;
        let number = version
            .split_once(' ')
            .map_or(&*version, |(first, _)| first);
        let release: Vec<u32> = number.split('.').map_while(|n| n.parse().ok()).collect();
        let program = self.program.display();
        let [major, minor, ..] = release[..] else {
            bail!("the job needs Python, but {program} is something else; {CURE}");
        };
        ensure!(
            [major, minor] >= OLDEST,
            "{program} is Python {number}, which is too old; {CURE}"
        );
        Ok(Identity {
            platform: format!("Python {major}.{minor} on {}", std::env::consts::ARCH),
            version,
        })
    }

    /// The folders that it imports from by itself.
    pub(super) fn search_path(&self) -> Result<Vec<PathBuf>> {
        let printed = self.printed_by(&["-P", "-c", r"import sys; print(*sys.path, sep='\n')"])?;
        Ok(printed.lines().map(PathBuf::from).collect())
    }

    fn printed_by(&self, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new(&self.program);
        command.args(arguments);
        let output = self.output_of(command)?;
        ensure!(
            output.status.success(),
            "the job needs Python, but {} fails: {}; {CURE}",
            self.program.display(),
            last_line(&output.stderr)
        );
        Ok(String::from_utf8_lossy(&output.stdout).trim().into())
    }

    /// Fails, naming the cure, if this interpreter cannot run any job at all.
    pub fn examine(&self) -> Result<()> {
        self.identity()?;
        let mut command = Command::new(&self.program);
        command.args(["-P", "-c", "import mapreduce._engine"]);
        self.set_variables(&mut command, &[]);
        let output = self.output_of(command)?;
        if output.status.success() {
            return Ok(());
        }
        let program = self.program.display();
        if self.package_folder.is_none() {
            bail!(
                "a Python job needs the mapreduce package, which {program} cannot import; \
                 run `pip install mapreduce-operator`, and use the mapreduce command that it brings"
            );
        }
        bail!(
            "{program} cannot load the engine: {}; it needs CPython and glibc, as in an image such \
             as python:3.13-slim, and not Alpine's musl",
            last_line(&output.stderr)
        )
    }

    fn output_of(&self, mut command: Command) -> Result<Output> {
        let output = command.stdin(Stdio::null()).output();
        output.map_err(|error| self.cannot_start(&error))
    }

    /// The message for an interpreter whose process could not be made.
    pub fn cannot_start(&self, error: &io::Error) -> anyhow::Error {
        let program = self.program.display();
        anyhow!("the job needs Python, but {program} cannot start: {error}; {CURE}")
    }
}

fn last_line(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    text.lines().last().unwrap_or("it gives no reason").into()
}
