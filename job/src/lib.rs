//! What a job computes: its types, defaults and validation. Nothing here does I/O.

mod codec;
mod expansion;
mod faults;
mod input;
mod job;
pub mod limits;
mod location;
mod names;
mod nearest;
mod output;
mod params;
mod problem;
mod program;
mod progress;
mod python;
mod quantity;
mod reuse;
mod stage;
mod step;
pub mod table;
mod until;
mod validate;

pub use codec::Codec;
pub use faults::{FaultPolicy, Faults, Switch};
pub use input::{Cache, Input, InputFormat, Locality, LocalityMode, Node, OnMissingNode, S3};
pub use job::{File, Job};
pub use location::Location;
pub use nearest::nearest;
pub use output::{Compression, IfExists, Output, OutputFormat};
pub use params::{PARAM_START, Param, Params};
pub use problem::Problem;
pub use program::{Arg, Function, Program};
pub use progress::{
    Counters, Demand, Failure, InputBytes, Progress, StepProgress, StepTasks, TaskCounts, counter,
};
pub use python::Python;
pub use quantity::Quantity;
pub use reuse::Reuse;
pub use stage::{Destination, ListingId, RoundEnd, Source, Stage, StageInput};
pub use step::{Join, Key, Method, Order, Partition, Step};
