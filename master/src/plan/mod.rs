//! Turns a stage into a plan. What needs records or users' code is asked of workers.

mod ranges;
mod splits;

use mapreduce_job::{
    Codec, Counters, Failure, Input, InputFormat, Job, LocalityMode, OnMissingNode, Stage, limits,
};
use mapreduce_protocol::{
    self as protocol, Batch, Piece, Plan, Split, Staged, StepTraits, Success,
};
use mapreduce_storage::{Pattern, cache};
use std::collections::{BTreeMap, BTreeSet};
use std::{hash::Hasher, time::Duration};

use crate::runner::Runner;
use crate::{Config, Halt, scheduler::Work};

/// How long a cached input waits for workers before it does without their caches.
const CACHE_WAIT: Duration = Duration::from_secs(15);

pub(crate) struct Planner<'a> {
    config: &'a Config,
    /// Each input is listed once, so all rounds read the same files.
    listings: Vec<(Input, Vec<Piece>)>,
    traits: Vec<StepTraits>,
    /// The job's `files` in S3, as all workers must get them.
    files: Vec<Piece>,
}

fn is_listed_here(input: &Input) -> bool {
    input.url.is_some()
        && input.reader.is_none()
        && matches!(input.mode(), None | Some(LocalityMode::Cached))
}

/// Whether a plan starts a task in the middle of a CSV file.
pub(crate) fn cuts_csv(stage: &Stage, plan: &Plan) -> bool {
    let is_csv = |split: &&Split| stage.inputs[split.input as usize].format() == InputFormat::Csv;
    plan.splits
        .iter()
        .filter(is_csv)
        .flat_map(|split| &split.pieces)
        .any(|piece| piece.start > 0)
}

impl<'a> Planner<'a> {
    pub fn new(config: &'a Config) -> Self {
        Self {
            config,
            listings: Vec::new(),
            traits: Vec::new(),
            files: Vec::new(),
        }
    }

    /// Takes over the files that an earlier master's plan was made from.
    pub fn adopt(&mut self, stage: &Stage, plan: &Plan) {
        self.files = plan.batch.clone().unwrap_or_default().files;
        let own = stage
            .inputs
            .iter()
            .zip(0..)
            .skip(usize::from(stage.index > 0));
        for (input, index) in own.filter(|(input, _)| is_listed_here(input)) {
            let pieces = plan
                .splits
                .iter()
                .filter(|split| split.input == index)
                .flat_map(|split| &split.pieces);
            let whole = |piece: &Piece| Piece {
                end: piece.size,
                holders: Vec::new(),
                ..piece.clone()
            };
            if self.listing(input).is_none() {
                self.listings.push((
                    input.clone(),
                    pieces.filter(|piece| piece.start == 0).map(whole).collect(),
                ));
            }
        }
    }

    fn listing(&self, input: &Input) -> Option<&[Piece]> {
        let is_same = |(known, _): &&(Input, _)| (&known.url, &known.s3) == (&input.url, &input.s3);
        self.listings
            .iter()
            .find(is_same)
            .map(|(_, files)| &files[..])
    }

    /// Lists what the master can see by itself, so that a missing input fails the job before any work.
    pub fn list_all(&mut self, job: &Job) -> Result<(), Halt> {
        job.all_inputs()
            .filter(|(_, input)| is_listed_here(input))
            .try_for_each(|(_, input)| self.list(input).map(drop))
    }

    fn list(&mut self, input: &Input) -> Result<&[Piece], Halt> {
        if self.listing(input).is_none() {
            let url = input.url.as_deref().unwrap_or_default();
            let files = Pattern::new(url)?.expand(input.s3.as_ref())?;
            if files.is_empty() {
                return Err(Failure::new(format!("no input matches {url}")).into());
            }
            self.listings.push((input.clone(), files));
        }
        Ok(self.listing(input).expect("it is there now"))
    }

    /// Changes if any of the stage's own input files does.
    pub fn digest(&mut self, stage: &Stage) -> Result<u64, Halt> {
        let mut hasher = twox_hash::XxHash3_64::new();
        for input in stage
            .inputs
            .iter()
            .skip(usize::from(stage.index > 0))
            .filter(|input| is_listed_here(input))
        {
            self.list(input)?.iter().for_each(|file| {
                hasher.write(format!("{} {} {}\n", file.url, file.version, file.size).as_bytes())
            });
        }
        Ok(hasher.finish())
    }

    /// `before` is the parts of the stage before, and `counters` its counters.
    pub fn plan(
        &mut self,
        runner: &mut Runner,
        stage: &Stage,
        before: &[Staged],
        counters: &Counters,
        cut_csv: bool,
    ) -> Result<Plan, Halt> {
        if self.files.is_empty() {
            let job = &self.config.job;
            let urls = job
                .files()
                .iter()
                .filter_map(|file| file.url.as_ref())
                .filter(|url| url.starts_with("s3"));
            self.files = urls
                .map(|url| mapreduce_storage::pin(url, job.output.s3.as_ref()))
                .collect::<Result<_, _>>()?;
        }
        let asker = Asker {
            stage,
            counters,
            files: self.files.clone(),
        };
        if self.traits.is_empty() {
            self.traits = asker
                .ask(
                    runner,
                    protocol::Work::Describe,
                    vec![Split::default()],
                    None,
                )?
                .remove(0)
                .unwrap_or_default()
                .steps;
        }
        let traits = self.traits[stage.position];
        let programs = splits::Programs {
            fold: traits.folds,
            are_built_in: !self.config.job.runs_users_code(),
        };
        let (mut all, mut bytes, mut hints) = (Vec::new(), 0, Vec::new());
        for (input, index) in stage.inputs.iter().zip(0..) {
            let files = match input.format() {
                _ if stage.index > 0 && index == 0 => before
                    .iter()
                    .map(|part| Piece {
                        url: part.url.clone(),
                        size: part.size,
                        end: part.size,
                        ..Piece::default()
                    })
                    .collect(),
                InputFormat::Range => Vec::from_iter(input.count.map(|count| Piece {
                    url: "range".into(),
                    size: count,
                    end: count,
                    ..Piece::default()
                })),
                InputFormat::Custom => {
                    asker
                        .ask(
                            runner,
                            protocol::Work::List,
                            vec![Split {
                                input: index,
                                pieces: Vec::new(),
                            }],
                            None,
                        )?
                        .remove(0)
                        .unwrap_or_default()
                        .listing
                }
                _ if is_listed_here(input) => self.list(input)?.to_vec(),
                _ => self.list_nodes(runner, &asker, index)?,
            };
            let total = files.iter().map(splits::weight).sum::<u64>();
            let huge = files.iter().find(|file| {
                Codec::of(&file.url).is_some()
                    && file.size > 64 << 20
                    && splits::weight(file) > total / 2
            });
            hints.extend(huge.map(|file| {
                format!(
                    "{} is compressed, so one task reads all of it; several smaller files would be read side by side",
                    file.url
                )
            }));
            bytes += total;
            let mut own =
                splits::cut(index, input, &files, programs, cut_csv).map_err(Failure::new)?;
            if input.mode() == Some(LocalityMode::Cached) {
                self.find_cached(runner, &asker, index, &mut own)?;
            }
            all.append(&mut own);
        }
        if all.len() > limits::SPLITS {
            return Err(Failure::new(format!(
                "the step has more than the limit of {} map tasks",
                limits::SPLITS
            ))
            .into());
        } else if all.is_empty() {
            all.push(Split::default());
        }

        let count = stage
            .step
            .partition
            .as_ref()
            .and_then(|partition| partition.count);
        let reduces = if stage.step.reduce.is_some() {
            count.unwrap_or(if traits.single_part {
                1
            } else {
                splits::default_parts(bytes)
            })
        } else {
            0
        };
        let mut batch = Batch {
            reduces,
            ..asker.batch(protocol::Work::Compute, all.len())
        };
        if stage.step.is_ranged() && reduces > 1 {
            let (windows, weights): (Vec<_>, Vec<_>) =
                ranges::sample_splits(&stage.inputs, &all, reduces)
                    .into_iter()
                    .unzip();
            let samples = asker
                .ask(runner, protocol::Work::Sample, windows, None)?
                .into_iter()
                .map(|success| success.unwrap_or_default().samples);
            let ungrouped =
                traits.ungrouped && stage.step.range_fields() == stage.step.key_fields();
            batch.boundaries = ranges::boundaries(samples.zip(weights), reduces, ungrouped);
        }
        let (part_folder, part_suffix) = (stage.output.url.clone(), stage.part_suffix().into());
        Ok(Plan {
            batch: Some(batch),
            splits: all,
            inputs: self.digest(stage)?,
            part_folder,
            part_suffix,
            hints,
        })
    }

    /// The files of a `PerNode` or `Replicated` input, as the nodes' workers list them.
    fn list_nodes(
        &self,
        runner: &mut Runner,
        asker: &Asker,
        index: u32,
    ) -> Result<Vec<Piece>, Halt> {
        let input = &asker.stage.inputs[index as usize];
        let (url, locality) = (
            input.url.as_deref().unwrap_or_default(),
            input
                .locality
                .as_ref()
                .expect("only such inputs are on nodes"),
        );
        let nodes = self
            .config
            .nodes
            .iter()
            .filter(|node| locality.selects(&node.labels));
        let missing = |node: &str| -> Result<(), Halt> {
            match locality.on_missing_node {
            Some(OnMissingNode::Skip) => {
                tracing::warn!(node, url, "going on without a node's files");
                Ok(())
            }
            _ => Err(Failure::new(format!("the node {node} did not list its files at {url}; to do without them, set locality.onMissingNode: Skip")).into()),
        }
        };
        nodes
            .clone()
            .filter(|node| !node.ready)
            .try_for_each(|node| missing(&node.name))?;
        let names: Vec<_> = nodes
            .filter(|node| node.ready)
            .map(|node| node.name.clone())
            .collect();
        let mut files = BTreeMap::<(&str, String), Piece>::new();
        for (node, answer) in
            names
                .iter()
                .zip(asker.ask_nodes(runner, index, &names, self.config.patience)?)
        {
            let Some(answer) = answer else {
                missing(node)?;
                continue;
            };
            for mut file in answer.listing {
                // A node's own file may grow, but must stay the same file. Replicas share only their size.
                let per_node = locality.mode == LocalityMode::PerNode;
                file.version.truncate(if per_node {
                    file.version.find('-').map_or(0, |dash| dash + 1)
                } else {
                    0
                });
                let (size, known) = (
                    file.size,
                    files
                        .entry((if per_node { node } else { "" }, file.url.clone()))
                        .or_insert(file),
                );
                if known.size != size {
                    return Err(Failure::new(format!(
                        "the replicas of {} differ: {} bytes on {}, {size} on {node}",
                        known.url, known.size, known.holders[0]
                    ))
                    .into());
                }
                known.holders.push(node.clone());
            }
        }
        if files.is_empty() {
            Err(Failure::new(format!(
                "no input matches {url} on any of the {} selected nodes",
                names.len()
            ))
            .into())
        } else {
            Ok(files.into_values().collect())
        }
    }

    /// Marks each piece with the nodes whose cache has it.
    fn find_cached(
        &self,
        runner: &mut Runner,
        asker: &Asker,
        index: u32,
        splits: &mut [Split],
    ) -> Result<(), Halt> {
        let nodes = runner.gather_nodes(self.config.workers, CACHE_WAIT)?;
        for (node, answer) in nodes
            .iter()
            .zip(asker.ask_nodes(runner, index, &nodes, CACHE_WAIT)?)
        {
            let kept: BTreeSet<_> = answer
                .unwrap_or_default()
                .listing
                .into_iter()
                .map(|piece| piece.url)
                .collect();
            let pieces = splits.iter_mut().flat_map(|split| &mut split.pieces);
            pieces
                .filter(|piece| kept.contains(&cache::name(piece)))
                .for_each(|piece| piece.holders.push(node.clone()));
        }
        Ok(())
    }
}

/// Runs the batches that planning a stage needs.
struct Asker<'a> {
    stage: &'a Stage,
    counters: &'a Counters,
    files: Vec<Piece>,
}

impl Asker<'_> {
    fn batch(&self, work: protocol::Work, maps: usize) -> Batch {
        Batch {
            id: fastrand::u64(..),
            stage: self.stage.index,
            work: work.into(),
            maps: maps as u32,
            last_counters: self.counters.clone(),
            files: self.files.clone(),
            ..Batch::default()
        }
    }

    fn ask(
        &self,
        runner: &mut Runner,
        work: protocol::Work,
        splits: Vec<Split>,
        pinned: Option<Duration>,
    ) -> Result<Vec<Option<Success>>, Halt> {
        Ok(runner
            .run(Work {
                batch: self.batch(work, splits.len()),
                splits,
                pinned,
                ..Work::default()
            })?
            .results)
    }

    fn ask_nodes(
        &self,
        runner: &mut Runner,
        input: u32,
        nodes: &[String],
        wait: Duration,
    ) -> Result<Vec<Option<Success>>, Halt> {
        let on = |node: &String| Split {
            input,
            pieces: vec![Piece {
                holders: vec![node.clone()],
                ..Piece::default()
            }],
        };
        self.ask(
            runner,
            protocol::Work::List,
            nodes.iter().map(on).collect(),
            Some(wait),
        )
    }
}
