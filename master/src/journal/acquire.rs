//! Taking an output's claim: by the store's lock, or else from the master that held it last.
//!
//! A holder does not renew its claim to show that it lives, since a versioned bucket would keep
//! every renewal. A rival sets a flag in the claim instead. A live holder answers this challenge
//! within seconds, and the claim of one that does not has lapsed.

use mapreduce_storage::output::{Claim, layout::CLAIM};
use mapreduce_storage::{Kind, Lock};
use std::time::Duration;

use super::claim::{Exclusion, HeldClaim, StoredClaim, read_claim};
use crate::halt::Halt;
use crate::scheduler::Time;
use crate::store_client::StoreClient;

/// How long a holder has to answer a challenge.
const LEASE: Duration = Duration::from_secs(15);
/// How often a master that waits looks at the claim or tries the lock.
const LOOK_EVERY: Duration = Duration::from_millis(250);
/// How long a master waits for the lock of its own job's last master, whose pod is still ending.
const LOCK_PATIENCE: Duration = Duration::from_secs(10 * 60);

/// A master that wants the claim.
pub(crate) struct Claimant<'a> {
    /// The id of its job. It is empty for a `clean` of whatever is there.
    pub job: &'a str,
    /// Its process.
    pub process: &'a str,
    /// Whether its job has had a master before.
    pub successor: bool,
}

pub(super) struct Acquired {
    pub claim: HeldClaim,
    pub exclusion: Exclusion,
    /// The last holder's last write was sent before this time.
    pub silent_since: Time,
}

impl Claimant<'_> {
    /// Fails if a live master of another job holds the claim.
    pub(super) async fn acquire(&self, client: &StoreClient) -> Result<Acquired, Halt> {
        let exclusion = self.lock(client).await?;
        if let Exclusion::Lease = exclusion {
            client
                .on_output(|folder| folder.store.check_conditions(&folder.path(CLAIM)))
                .await?;
            return self.take_lease(client).await;
        }
        let claim = HeldClaim::new(client, read_claim(client).await?, self.job, self.process);
        Ok(Acquired {
            claim,
            exclusion,
            silent_since: client.io.now(),
        })
    }

    async fn lock(&self, client: &StoreClient) -> Result<Exclusion, Halt> {
        let deadline = client.io.now() + LOCK_PATIENCE;
        let mut waiting = None;
        loop {
            match client
                .on_output(|folder| folder.store.try_lock(&folder.location.path))
                .await?
            {
                Lock::Held(guard) => return Ok(Exclusion::Lock { _guard: guard }),
                Lock::Unsupported => return Ok(Exclusion::Lease),
                Lock::Busy => {}
            }
            let claim = read_claim(client).await?.claim;
            // A master that has just taken the lock does not show in the claim yet, which may still
            // name a dead job. So a successor cannot tell its predecessor from a rival, and waits.
            if !self.successor && !self.is_held_by_own_job(&claim) {
                return Err(in_use(client));
            }
            let what = "waiting for the job's last master to end and unlock the output";
            if client.io.now() > deadline {
                return Err(Halt::Interrupted(format!("it gave up {what}")));
            }
            waiting.get_or_insert_with(|| client.report.wait_for(what.into()));
            self.check_stop(client, &claim)?;
            client.io.sleep(LOOK_EVERY).await;
        }
    }

    async fn take_lease(&self, client: &StoreClient) -> Result<Acquired, Halt> {
        let mut found = read_claim(client).await?;
        let mut silent_since = client.io.now();
        let mut challenged_at = None;
        let mut waiting = None;
        loop {
            self.check_stop(client, &found.claim)?;
            let has_lapsed = challenged_at.is_some_and(|time| client.io.now() > time + LEASE);
            if has_lapsed || self.is_free(client, &found.claim).await {
                let mut claim = HeldClaim::new(client, found.clone(), self.job, self.process);
                match claim.write().await {
                    Ok(()) => {
                        return Ok(Acquired {
                            claim,
                            exclusion: Exclusion::Lease,
                            silent_since,
                        });
                    }
                    Err(error) if error.kind == Kind::Conflict => {}
                    Err(error) => return Err(error.into()),
                }
            } else {
                let what = "waiting to see whether the job that holds the output still runs";
                waiting.get_or_insert_with(|| client.report.wait_for(what.into()));
                if challenged_at.is_none() && challenge(client, &found).await? {
                    challenged_at = Some(client.io.now());
                }
                client.io.sleep(LOOK_EVERY).await;
            }

            let before = std::mem::replace(&mut found, read_claim(client).await?);
            // A challenge leaves the serial as it is, so only a holder changes it.
            if found.claim.serial != before.claim.serial {
                if !self.is_free(client, &found.claim).await {
                    return Err(in_use(client));
                }
                silent_since = client.io.now();
                challenged_at = None;
            }
        }
    }

    /// A job that is to fail still needs its own journal, which may hold a commit to finish.
    fn check_stop(&self, client: &StoreClient, claim: &Claim) -> Result<(), Halt> {
        match client.io.check_stop() {
            Err(Halt::Failed(_)) if claim.job == self.job => Ok(()),
            checked => checked,
        }
    }

    /// Whether the claim can be taken with no challenge.
    async fn is_free(&self, client: &StoreClient, claim: &Claim) -> bool {
        if claim.holder == 0 || self.is_held_by_own_job(claim) {
            return true;
        }
        let process = claim.process.clone();
        client
            .io
            .request(move |_| mapreduce_process::has_ended(&process))
            .await
    }

    fn is_held_by_own_job(&self, claim: &Claim) -> bool {
        // Release 0.1.0 named only the journal's job.
        let holder_job = claim.holder_job.as_ref().unwrap_or(&claim.job);
        !self.job.is_empty() && holder_job == self.job
    }
}

/// Asks the holder for a sign of life. Returns whether the question is known to have been put.
async fn challenge(client: &StoreClient, found: &StoredClaim) -> Result<bool, Halt> {
    // A holder of release 0.1.0 renews its claim unasked, and would take our write for a takeover.
    let renews_unasked = found.claim.holder_job.is_none();
    if found.claim.challenged || renews_unasked {
        return Ok(true);
    }
    let mut challenged = found.clone();
    challenged.claim.challenged = true;
    let mut backoff = client.backoff();
    loop {
        match challenged.try_write(client).await?.answer {
            Ok(_) => return Ok(true),
            // The next look at the claim shows who has written it.
            Err(error) if error.kind == Kind::Conflict => return Ok(false),
            Err(error) if error.is_transient() => backoff.pause(error).await?,
            Err(error) => return Err(error.into()),
        }
    }
}

fn in_use(client: &StoreClient) -> Halt {
    Halt::failed(format!(
        "the output {} is in use by another job",
        client.output.url
    ))
}
