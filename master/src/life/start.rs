//! From nothing to a claim and a journal that are this job's.

use mapreduce_job::{Job, Progress, Source};
use mapreduce_storage::output::{Cause, Manifest};
use mapreduce_storage::{Connect, Folder, input};

use super::recovery::{self, Recovery};
use super::run::Run;
use crate::config::Config;
use crate::halt::Halt;
use crate::journal::{Claimant, Entry, Journal, StoredClaim, read_claim};
use crate::output::{Replacing, admit};
use crate::plan::{Listings, list_inputs};
use crate::store_client::StoreClient;
use crate::workers::Workers;

pub(super) enum Start<'a> {
    /// There are stages to run.
    Run(Run<'a>),
    /// An earlier master has decided how the job ends, but may not have carried that out.
    Decided(Run<'a>),
    /// An earlier master has ended the job, with these figures.
    Ended(Box<Progress>),
}

pub(super) async fn start<'a>(
    config: &'a Config,
    process: &str,
    client: &StoreClient,
    workers: &'a Workers,
) -> Result<Start<'a>, Halt> {
    check_stores(config, client).await?;

    // Most mistakes show here, before anything is written.
    // So a mistyped input does not cost a killed run its finished work either.
    let found = read_claim(client).await?;
    // If the journal is this job's own, it has the listings already.
    let mut listings = Listings::new();
    if found.claim.job != config.id {
        if let Some(figures) = earlier_end(config, client).await? {
            return Ok(Start::Ended(figures));
        }
        listings = list_inputs(client, &config.job).await?;
    }
    admit_early(config, client, found).await?;

    let claimant = Claimant {
        job: &config.id,
        process,
        successor: config.successor,
    };
    let journal = Journal::open(client, claimant).await?;
    let started = take_over(config, workers, &journal, listings).await;
    if !matches!(started, Ok(Start::Run(_) | Start::Decided(_))) {
        recovery::release(&journal).await;
    }
    started
}

/// Refuses the output before the claim is taken, if no other job is at work there.
async fn admit_early(
    config: &Config,
    client: &StoreClient,
    found: StoredClaim,
) -> Result<(), Halt> {
    if found.claim.has_work() {
        return Ok(());
    }
    let replacing = Replacing::of(&config.job.output);
    let Err(refusal) = admit(client, replacing, found.claim.all_leftovers()?).await else {
        return Ok(());
    };
    // If a job has come meanwhile, the files may be half its commit. We ask again with the claim.
    if read_claim(client).await? != found {
        return Ok(());
    }
    Err(refusal.into())
}

/// Makes an open journal this job's: as it is, or emptied.
async fn take_over<'a>(
    config: &'a Config,
    workers: &'a Workers,
    journal: &Journal,
    listings: Listings,
) -> Result<Start<'a>, Halt> {
    let client = journal.client();
    let mut run = Run {
        config,
        id: config.id.clone(),
        journal: journal.clone(),
        workers,
        is_resumed: false,
        replacing: Replacing::of(&config.job.output),
    };
    match recovery::recover(config, journal, &listings).await? {
        Recovery::Resume { job } => {
            run.id = job;
            run.is_resumed = true;
            if journal.history().decision.is_some() {
                return Ok(Start::Decided(run));
            }
        }
        Recovery::Afresh {
            replaces_killed_run,
        } => {
            // Another master may have ended the job while this one waited, or was frozen.
            if let Some(figures) = earlier_end(config, client).await? {
                return Ok(Start::Ended(figures));
            }
            if replaces_killed_run {
                run.replacing = Replacing::Allowed;
            }
            if let Err(refusal) = admit(client, run.replacing, journal.leftovers().await?).await {
                // What it saw may be the work of a master that has taken over.
                journal.confirm().await?;
                return Err(refusal.into());
            }
            journal
                .restart(&config.id, config.fingerprint.as_deref().unwrap_or(""))
                .await;
            for (id, files) in listings {
                journal.record(Entry::Listing { id, files });
            }
        }
    }
    workers.attach(&run.id, journal);
    Ok(Start::Run(run))
}

/// The last figures of this very job, if the output shows that it has ended.
async fn earlier_end(config: &Config, client: &StoreClient) -> Result<Option<Box<Progress>>, Halt> {
    let manifest = client.on_output(Manifest::read).await?;
    if let Some(manifest) = manifest.filter(|manifest| manifest.job == config.id) {
        return Ok(Some(Box::new(manifest.into_progress())));
    }
    let cause = client.on_output(Cause::read).await?;
    Ok(cause
        .filter(|cause| cause.job == config.id)
        .map(|cause| Box::new(cause.progress)))
}

async fn check_stores(config: &Config, client: &StoreClient) -> Result<(), Halt> {
    if !config.successor {
        // Asked just once: a store that is silent from the start is most likely a mistyped one.
        let job = config.job.clone();
        let reached = client.io.request(move |stores| reach_stores(stores, &job));
        reached.await.map_err(Halt::failed)?;
    }
    let job = config.job.clone();
    Ok(client
        .call(move |stores| input::check_apart(stores, &job))
        .await?)
}

fn reach_stores(stores: &dyn Connect, job: &Job) -> mapreduce_storage::Result<()> {
    let mut places = Vec::new();
    for input in job.sources() {
        if let Source::Files { url, .. } = input.source {
            places.push((url, input.settings.s3));
        }
    }
    places.push((job.output.url.clone(), job.output.s3.clone()));

    // Buckets with the same settings are on the same server.
    let mut reached = Vec::new();
    for (url, settings) in places {
        let folder = Folder::open(stores, &url, settings.as_ref())?;
        let server = (folder.location.is_local(), settings);
        if !reached.contains(&server) {
            folder.store.check()?;
            reached.push(server);
        }
    }
    Ok(())
}
