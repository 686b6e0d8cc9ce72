//! The command line.

use clap::{Args, Parser, Subcommand, ValueEnum};
use mapreduce_job::Quantity;
use std::path::PathBuf;

const EXIT_STATUS_HELP: &str = "Exit status: 0 complete, 1 the job failed, \
    2 a wrong call or job file, 3 contact lost and the outcome unknown.";

pub const STREAMING_HELP: &str = "\
Hadoop's flags: -input -output -mapper -reducer -combiner -numReduceTasks -file -files -archives
  -cacheFile -cacheArchive -cmdenv -D -jobconf -partitioner -inputformat -outputformat -io -verbose
Ours: --submit (to a cluster), --print (the job file), --base FILE (a job file with the pod fields),
  --overwrite, --resume, --json, --workers N, --memory SIZE, --name NAME, --namespace NAME,
  --context NAME";

/// Runs MapReduce jobs on this machine or on Kubernetes.
#[derive(Parser)]
#[command(name = "mapreduce", version, after_help = EXIT_STATUS_HELP)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a job on this machine
    Run {
        /// The job file in YAML or Python, or - for YAML on stdin
        file: PathBuf,
        #[command(flatten)]
        overrides: Overrides,
        #[command(flatten)]
        options: RunOptions,
    },
    /// Create a job in a cluster and follow it; Ctrl-C detaches
    Submit {
        /// The job file in YAML or Python, or - for YAML on stdin
        file: PathBuf,
        #[command(flatten)]
        overrides: Overrides,
        #[command(flatten)]
        options: SubmitOptions,
    },
    /// Check a job file
    Validate {
        /// The job file in YAML or Python, or - for YAML on stdin
        file: PathBuf,
        /// A job file that gives the fields that this one leaves out
        #[arg(long, value_name = "FILE")]
        base: Option<PathBuf>,
        /// Also check that pods could reach every path
        #[arg(long)]
        cluster: bool,
    },
    /// Show a cluster job
    Status {
        /// The job's name
        name: String,
        /// Print the status as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        cluster: ClusterOptions,
    },
    /// Print tasks' stderr, also after the pods are gone
    Logs {
        /// A cluster job's name, or an output's URL or path
        #[arg(value_name = "NAME|URL")]
        job: String,
        /// Only this task, such as step-1-map-7
        #[arg(long, value_name = "ID")]
        task: Option<String>,
        #[command(flatten)]
        cluster: ClusterOptions,
    },
    /// Serve a running cluster job's status page on this machine
    Ui {
        /// The job's name
        name: String,
        /// The port on 127.0.0.1 [default: any free one]
        #[arg(long)]
        port: Option<u16>,
        #[command(flatten)]
        cluster: ClusterOptions,
    },
    /// Print an output's parts in order, decompressed
    Cat {
        /// The output's URL or path
        url: String,
    },
    /// Print an input's columns and their types
    Columns(ColumnsOptions),
    /// Drop what a killed job left at an output, or finish its commit
    Clean {
        /// The output's URL or path
        url: String,
    },
    /// Run a job given by Hadoop Streaming's flags
    #[command(after_help = STREAMING_HELP)]
    Streaming {
        #[arg(allow_hyphen_values = true, trailing_var_arg = true, required = true)]
        flags: Vec<String>,
    },
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Print the CRDs, a JSON Schema for editors, or the field reference
    Generate { what: Generated },
    #[command(hide = true)]
    Operator(OperatorOptions),
    #[command(hide = true)]
    Master {
        #[arg(long)]
        successor: bool,
    },
    #[command(hide = true)]
    Worker(WorkerOptions),
    #[command(hide = true)]
    Cleaner {
        job: String,
        /// The job's `output`, as JSON
        #[arg(env = "MAPREDUCE_OUTPUT")]
        output: String,
    },
    #[command(hide = true)]
    Install {
        to: PathBuf,
        #[arg(long)]
        python: bool,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Generated {
    Crds,
    Schema,
    Fields,
}

#[derive(Args, Default)]
pub struct Overrides {
    /// A job file that gives the fields that this one leaves out, such as image and env
    #[arg(long, value_name = "FILE")]
    pub base: Option<PathBuf>,
    /// Replace the URL of the job's first input; repeat it for the next ones
    #[arg(long, value_name = "URL")]
    pub input: Vec<String>,
    /// Replace the output's URL
    #[arg(long, value_name = "URL")]
    pub output: Option<String>,
    /// Replace an earlier output, once every task has succeeded
    #[arg(long)]
    pub overwrite: bool,
    /// Keep finished work in this folder, and reuse what an earlier run has left there
    #[arg(long, value_name = "URL")]
    pub reuse: Option<String>,
    /// Set a field, such as steps.0.partition.count=8
    #[arg(long, value_name = "PATH=VALUE")]
    pub set: Vec<String>,
    /// Give one of the job's params another value
    #[arg(long, value_name = "NAME=VALUE")]
    pub param: Vec<String>,
    /// For a CronMapReduceJob: the time of the run, such as 2026-03-01T02:30
    #[arg(long, value_name = "TIME")]
    pub at: Option<String>,
}

#[derive(Args, Default)]
pub struct RunOptions {
    /// Worker processes, which share the cores [default: 1, with a slot per core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=256))]
    pub workers: Option<u32>,
    /// Memory for all of the job's processes together, such as 256Mi
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub memory: Option<u64>,
    /// Print the final status as JSON on stdout
    #[arg(long)]
    pub json: bool,
    /// Serve the status page while the job runs
    #[arg(long)]
    pub ui: bool,
    /// Save the status page when the job ends
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Replay one task, after the tasks that it needs, and find the record that it fails on
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// Read only the first N records of each input, print the result, and write no output
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    #[arg(conflicts_with_all = ["json", "resume"])]
    pub sample: Option<u64>,
    /// Run only as far as this step, print its result, and write no output
    #[arg(long, value_name = "STEP", conflicts_with_all = ["json", "resume"])]
    pub until: Option<String>,
    /// Go on from an interrupted run's work, which a job of built-in functions does unasked
    #[arg(long, conflicts_with = "task")]
    pub resume: bool,
}

#[derive(Args, Default)]
pub struct SubmitOptions {
    /// Print the final status as JSON on stdout
    #[arg(long)]
    pub json: bool,
    /// Print the job as YAML with its local files inside, and create nothing
    #[arg(long, conflicts_with_all = ["json", "detach", "context"])]
    pub print: bool,
    /// Print the job's name and return at once
    #[arg(long)]
    pub detach: bool,
    /// The job's name [default: the file's]
    #[arg(long)]
    pub name: Option<String>,
    /// Add a random ending to this prefix, or to the job's name
    #[arg(long, value_name = "PREFIX", num_args = 0..=1, default_missing_value = "")]
    pub generate_name: Option<String>,
    #[command(flatten)]
    pub cluster: ClusterOptions,
}

#[derive(Args, Clone, Default)]
pub struct ClusterOptions {
    /// The namespace [default: the job file's, or the context's]
    #[arg(short, long)]
    pub namespace: Option<String>,
    /// The kubeconfig context [default: the current one]
    #[arg(long)]
    pub context: Option<String>,
}

#[derive(Args)]
pub struct OperatorOptions {
    #[arg(long)]
    pub image: String,
    /// The image of workers whose job needs Python and names none
    #[arg(long)]
    pub python_image: String,
    #[arg(long)]
    pub image_pull_policy: Option<String>,
    #[arg(long)]
    pub image_pull_secret: Vec<String>,
    /// The user and group id of jobs' pods. Without it, the platform or the image chooses
    #[arg(long)]
    pub run_as_user: Option<u32>,
    #[arg(long)]
    pub watch_namespace: Option<String>,
    #[arg(long)]
    pub lease: String,
    #[arg(long)]
    pub ca: PathBuf,
    #[arg(long, env = "POD_NAME")]
    pub identity: String,
    /// The first address takes IPv4 too. The second is for a kernel that has no IPv6.
    #[arg(long, default_values = ["[::]:8080", "0.0.0.0:8080"])]
    pub listen: Vec<std::net::SocketAddr>,
}

#[derive(Args)]
pub struct WorkerOptions {
    /// Part of `mapreduce run`: use Unix sockets, and end when stdin closes
    #[arg(long)]
    pub local: bool,
    #[arg(long)]
    pub master: String,
    #[arg(long, env = "MAPREDUCE_POD_NAME")]
    pub name: String,
    #[arg(long, env = "MAPREDUCE_NODE_NAME")]
    pub node: String,
    /// The pod's IP, or a socket's path
    #[arg(long, env = "MAPREDUCE_POD_IP")]
    pub address: String,
    #[arg(long)]
    pub slots: u32,
    #[arg(long)]
    pub memory: u64,
    #[arg(long)]
    pub memory_limit: Option<u64>,
    #[arg(long)]
    pub scratch: PathBuf,
    #[arg(long)]
    pub scratch_limit: Option<u64>,
    #[arg(long)]
    pub cache_root: Option<PathBuf>,
}

fn parse_size(text: &str) -> Result<u64, String> {
    Quantity::new(text).bytes()
}

#[derive(Args)]
pub struct ColumnsOptions {
    /// The input's URL or path: a file, a folder or a glob
    pub url: String,
    /// The files' format [default: what their suffix says]
    #[arg(long, ignore_case = true)]
    pub format: Option<TableFormat>,
    /// For CSV: what separates the cells
    #[arg(long)]
    pub delimiter: Option<String>,
    /// For JSON: the member that holds the array of rows
    #[arg(long, value_name = "MEMBER")]
    pub rows_at: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "PascalCase")]
pub enum TableFormat {
    Csv,
    Json,
    Parquet,
}
