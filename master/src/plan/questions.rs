//! The planning batches: what the planner asks of workers.

use mapreduce_job::{Counters, table::InputSchema};
use mapreduce_protocol::{
    Batch, Boundary, FoundSchemas, InputFile, Inspection, Packages, Product, Purpose, SampleWindow,
    Split, StepTraits, Work,
};
use std::time::Duration;

use crate::assumptions::Setback;
use crate::halt::Halt;
use crate::io::Io;
use crate::reuse::StoredSchemas;
use crate::scheduler::Schedule;
use crate::workers::Workers;

/// Asks about one stage.
pub(super) struct Questions<'a> {
    pub io: &'a Io,
    pub workers: &'a Workers,
    pub stage: u32,
    /// As in [`Batch::label`].
    pub label: String,
    /// As in [`Batch::sample`].
    pub sample: Option<u64>,
    /// As in [`Batch::last_counters`].
    pub last_counters: Counters,
    /// As in [`Batch::files`].
    pub job_files: Vec<InputFile>,
    /// As in [`Batch::packages`].
    pub packages: Option<Packages>,
    /// As in [`Batch::schemas`].
    pub schemas: Vec<Option<InputSchema>>,
    /// What earlier runs have been told, if the job has `reuse`.
    pub stored_schemas: Option<StoredSchemas<'a>>,
}

impl Questions<'_> {
    /// A new batch of this stage, with no reduces.
    pub fn batch(&self, purpose: Purpose, maps: usize) -> Batch {
        Batch {
            id: self.io.random(),
            stage: self.stage,
            label: self.label.clone(),
            purpose,
            maps: maps as u32,
            reduces: 0,
            boundaries: Vec::new(),
            schemas: self.schemas.clone(),
            kept_schema: None,
            broadcast: None,
            copying: None,
            sample: self.sample,
            last_counters: self.last_counters.clone(),
            files: self.job_files.clone(),
            packages: self.packages.clone(),
        }
    }

    /// What each step's functions can do. It fails if the job names one that does not exist.
    /// It is asked of so many slots at once, and each of them loads the job's programs.
    pub async fn traits(&self, slots: usize) -> Result<Vec<StepTraits>, Setback> {
        match self.ask_alike(Work::Describe, slots).await? {
            Product::Traits(traits) => Ok(traits),
            other => Err(unexpected(&other)),
        }
    }

    /// The job's Python packages, as a worker resolves them now.
    pub async fn resolve_packages(&self) -> Result<Packages, Halt> {
        match self.ask_one(Work::ResolvePackages).await {
            Ok(Product::Packages(packages)) => Ok(*packages),
            Err(Setback::Halt(halt)) => Err(halt),
            _ => Err(Halt::failed(
                "a worker did not answer with the job's packages",
            )),
        }
    }

    /// The splits of an input with a custom reader.
    pub async fn custom_splits(&self, input: usize) -> Result<Vec<String>, Setback> {
        match self.ask_one(Work::ListSplits { input }).await? {
            Product::CustomSplits(names) => Ok(names),
            other => Err(unexpected(&other)),
        }
    }

    /// Each node's files of an input, or `None` for a node that does not answer within `wait`.
    pub async fn node_files(
        &self,
        input: usize,
        nodes: &[String],
        wait: Duration,
    ) -> Result<Vec<Option<Vec<InputFile>>>, Setback> {
        let tasks = nodes.iter().map(|node| Work::ListNode {
            input,
            node: node.clone(),
        });
        let files = |answer| match answer {
            Some(Product::Files(files)) => Ok(Some(files)),
            Some(other) => Err(unexpected(&other)),
            None => Ok(None),
        };
        self.ask(tasks.collect(), Some(wait))
            .await?
            .into_iter()
            .map(files)
            .collect()
    }

    /// The names in each node's cache of an input. A node that does not answer in time has none.
    pub async fn cached_names(
        &self,
        input: usize,
        nodes: &[String],
        wait: Duration,
    ) -> Result<Vec<Vec<String>>, Setback> {
        let tasks = nodes.iter().map(|node| Work::ListCache {
            input,
            node: node.clone(),
        });
        let names = |answer| match answer {
            Some(Product::CachedNames(names)) => Ok(names),
            Some(other) => Err(unexpected(&other)),
            None => Ok(Vec::new()),
        };
        self.ask(tasks.collect(), Some(wait))
            .await?
            .into_iter()
            .map(names)
            .collect()
    }

    /// The keys that the map gives for each list of windows of an input.
    pub async fn samples(
        &self,
        tasks: impl Iterator<Item = (usize, Vec<SampleWindow>)>,
    ) -> Result<Vec<Vec<Boundary>>, Setback> {
        let tasks = tasks.map(|(input, windows)| Work::Sample { input, windows });
        let keys = |answer| match answer {
            Product::Samples(keys) => Ok(keys),
            other => Err(unexpected(&other)),
        };
        self.ask(tasks.collect(), None)
            .await?
            .into_iter()
            .flatten()
            .map(keys)
            .collect()
    }

    /// The schemas of each split's pieces.
    pub async fn schemas(
        &self,
        splits: Vec<Split>,
        inspection: Inspection,
    ) -> Result<Vec<FoundSchemas>, Setback> {
        let inspect = async |splits| self.inspect(splits, inspection).await;
        match &self.stored_schemas {
            Some(stored) => stored.find(splits, inspection, inspect).await,
            None => inspect(splits).await,
        }
    }

    async fn inspect(
        &self,
        splits: Vec<Split>,
        inspection: Inspection,
    ) -> Result<Vec<FoundSchemas>, Setback> {
        let tasks = splits
            .into_iter()
            .map(|split| Work::Inspect { split, inspection });
        let schemas = |answer| match answer {
            Product::Schemas(found) => Ok(found),
            other => Err(unexpected(&other)),
        };
        self.ask(tasks.collect(), None)
            .await?
            .into_iter()
            .flatten()
            .map(schemas)
            .collect()
    }

    /// Whether each piece of these splits parses alone.
    pub async fn cuts_are_sound(&self, splits: Vec<Split>) -> Result<bool, Halt> {
        let schedule = self.schedule(splits.into_iter().map(Work::CheckCuts).collect(), None);
        // Any other failure leaves the question open, and whole files are then the safe answer.
        Ok(self.workers.run(schedule).await?.is_ok())
    }

    async fn ask_one(&self, work: Work) -> Result<Product, Setback> {
        self.ask_alike(work, 1).await
    }

    /// One of the answers to `count` like tasks.
    async fn ask_alike(&self, work: Work, count: usize) -> Result<Product, Setback> {
        let answer = self.ask(vec![work; count], None).await?.pop().flatten();
        Ok(answer.expect("a task that can run anywhere is never given up"))
    }

    async fn ask(
        &self,
        tasks: Vec<Work>,
        give_up_after: Option<Duration>,
    ) -> Result<Vec<Option<Product>>, Setback> {
        match self
            .workers
            .run(self.schedule(tasks, give_up_after))
            .await?
        {
            Ok(finished) => {
                let results = finished.results.into_iter();
                Ok(results.map(|result| Some(result?.product)).collect())
            }
            Err(stop) => Err(Setback::of(stop)),
        }
    }

    fn schedule(&self, tasks: Vec<Work>, give_up_after: Option<Duration>) -> Schedule {
        let batch = self.batch(Purpose::Planning, tasks.len());
        Schedule {
            batch,
            maps: tasks,
            give_up_after,
            ..Schedule::default()
        }
    }
}

fn unexpected(product: &Product) -> Setback {
    Setback::Halt(Halt::failed(format!(
        "a worker gave the planner an answer of the wrong kind: {product:?}"
    )))
}
