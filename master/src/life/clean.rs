//! The life of a master that only clears up after a job that was killed or deleted.

use mapreduce_storage::output::{Claim, layout::WORK};

use super::recovery::{end_unfinished, release};
use crate::halt::Halt;
use crate::journal::{Claimant, Journal, read_claim};
use crate::store_client::StoreClient;

/// With `job`, only that job's remains are touched.
pub(crate) async fn clean(
    job: Option<String>,
    process: String,
    client: StoreClient,
) -> Result<(), Halt> {
    client
        .on_output_once(|folder| folder.store.check())
        .await
        .map_err(Halt::failed)?;
    let claim = read_claim(&client).await?.claim;
    let has_remains = match &job {
        Some(job) => claim.job == *job,
        None => {
            claim != Claim::default()
                || !client
                    .on_output(|folder| folder.list(WORK))
                    .await?
                    .is_empty()
        }
    };
    if !has_remains {
        return Ok(());
    }

    let claimant = Claimant {
        job: job.as_deref().unwrap_or(""),
        process: &process,
        successor: job.is_some(),
    };
    let journal = Journal::open(&client, claimant).await?;
    // Another job may have taken the journal meanwhile.
    let owner = journal.owner().await.map(|owner| owner.job);
    let mut ended = Ok(());
    if job.is_none() || job == owner {
        ended = end_unfinished(&journal, &|_| true).await.map(drop);
    }
    release(&journal).await;
    Ok(ended?)
}
