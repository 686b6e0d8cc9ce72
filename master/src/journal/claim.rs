//! Reading the claim, and writing it as its holder.

use mapreduce_storage::output::{Claim, JournalPage, layout::CLAIM, layout::WorkFile};
use mapreduce_storage::{Condition, Error, FENCE_LIFETIME, Fence, Kind, Result};
use std::{any::Any, sync::Arc, time::Duration};

use crate::scheduler::Time;
use crate::store_client::StoreClient;

/// Entries move to a page when the claim has more bytes of them, since each append writes it whole.
const PAGE_BYTES: usize = 64 << 10;

/// A fence has surely expired this long after its write was answered.
/// The margin is for a store whose servers' clocks differ a little.
pub(super) const QUIET: Duration = Duration::from_secs(FENCE_LIFETIME.as_secs() + 2);

/// The claim as it is stored. A missing one counts as released and empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct StoredClaim {
    pub claim: Claim,
    version: Option<String>,
}

pub(crate) async fn read_claim(client: &StoreClient) -> Result<StoredClaim> {
    match client.on_output(|folder| folder.read(CLAIM)).await? {
        Some(object) => Ok(StoredClaim {
            claim: Claim::parse(&object.bytes)?,
            version: Some(object.version),
        }),
        None => Ok(StoredClaim::default()),
    }
}

/// One try at writing the claim.
pub(super) struct ClaimWrite {
    /// It counts only if the write went through.
    fence: Fence,
    /// The claim's new version, or why there is no word of one.
    pub answer: Result<String>,
}

impl StoredClaim {
    /// Writes `self.claim`, unless somebody else has written since `self` was read or written.
    pub(super) async fn try_write(&self, client: &StoreClient) -> Result<ClaimWrite> {
        let bytes = self.claim.to_bytes();
        let condition = self
            .version
            .clone()
            .map_or(Condition::Absent, Condition::Version);
        // Only the making of the fence is repeated here, since the write's error is part of `Ok`.
        let write = client.on_output(move |folder| {
            let path = folder.path(CLAIM);
            let fence = folder.store.next_fence(&path)?;
            let answer = folder.store.write_claim(&path, &bytes, &condition);
            Ok(ClaimWrite { fence, answer })
        });
        write.await
    }
}

/// What keeps other masters away.
pub(super) enum Exclusion {
    /// The store's lock, which no other master gets while this one lives.
    Lock { _guard: Box<dyn Any + Send> },
    /// The claim itself, which another master may take at any time.
    Lease,
}

/// A fence. Its life began at some moment between these two, since a request may wait to be made.
#[derive(Clone, Copy)]
pub(super) struct DatedFence {
    pub fence: Fence,
    /// When the master asked for the write that earned it.
    pub asked_at: Time,
    /// When it heard the answer.
    pub answered_at: Time,
}

/// The claim of the master that holds it.
pub(super) struct HeldClaim {
    client: StoreClient,
    /// The number by which this master knows its own writes.
    pub holder: u64,
    /// What the next write will store, and the version that it will replace.
    pub stored: StoredClaim,
    /// The fence of the last write.
    pub fence: Option<DatedFence>,
}

impl HeldClaim {
    /// Marks a claim as this master's. It is not, until a lock or a [`Self::write`] says so.
    pub fn new(client: &StoreClient, mut stored: StoredClaim, job: &str, process: &str) -> Self {
        let holder = client.io.random();
        stored.claim.holder = holder;
        stored.claim.holder_job = Some(job.into());
        stored.claim.process = process.into();
        // Pages are named after it, so it must be far from every other master's.
        stored.claim.serial = holder;
        Self {
            client: client.clone(),
            holder,
            stored,
            fence: None,
        }
    }

    /// Stores the claim. It fails with [`Kind::Conflict`] if another master has taken over.
    pub async fn write(&mut self) -> Result<()> {
        let mut backoff = self.client.backoff();
        self.stored.claim.challenged = false;
        loop {
            self.stored.claim.serial = self.stored.claim.serial.wrapping_add(1);
            let asked_at = self.client.io.now();
            let ClaimWrite { fence, answer } = self.stored.try_write(&self.client).await?;
            let fence = DatedFence {
                fence,
                asked_at,
                answered_at: self.client.io.now(),
            };
            let error = match answer {
                Ok(version) => {
                    self.stored.version = Some(version);
                    self.fence = Some(fence);
                    return Ok(());
                }
                Err(error) if error.is_transient() || error.kind == Kind::Conflict => error,
                Err(error) => return Err(error),
            };
            let found = read_claim(&self.client).await?;
            if found.claim == self.stored.claim {
                // The write went through, and only its reply was lost.
                self.stored = found;
                self.fence = Some(fence);
                return Ok(());
            }
            if found.claim.holder == self.holder {
                // A rival has added a challenge, or an earlier try of ours has arrived late.
                self.stored.version = found.version;
            } else if found.version != self.stored.version {
                return Err(taken_over());
            }
            backoff.pause(error).await?;
        }
    }

    /// Adds entries, and stores the claim.
    pub async fn append(&mut self, entries: Vec<Vec<u8>>) -> Result<()> {
        let claim = &mut self.stored.claim;
        claim.entries.extend(entries);
        if claim.entries.iter().map(Vec::len).sum::<usize>() > PAGE_BYTES {
            claim.serial = claim.serial.wrapping_add(1);
            let name = WorkFile::JournalPage(claim.serial).to_string();
            let page = JournalPage {
                entries: std::mem::take(&mut claim.entries),
            };
            let bytes = Arc::new(page.to_bytes());
            let page_name = name.clone();
            self.client
                .on_output(move |folder| folder.write_new(&page_name, &bytes))
                .await?;
            claim.pages.push(name);
        }
        self.write().await
    }

    /// All entries, oldest first.
    pub async fn read_entries(&self) -> Result<Vec<Vec<u8>>> {
        let mut entries = Vec::new();
        for name in &self.stored.claim.pages {
            let page_name = name.clone();
            let Some(page) = self
                .client
                .on_output(move |folder| folder.read(&page_name))
                .await?
            else {
                // A successor may have finished the job meanwhile, and deleted its pages.
                let found = read_claim(&self.client).await?;
                if found.claim.pages.contains(name) {
                    return Err(Error::new(
                        Kind::Invalid,
                        format!("the output's {name} is missing"),
                    ));
                }
                return Err(taken_over());
            };
            entries.extend(JournalPage::parse(name, &page.bytes)?.entries);
        }
        entries.extend_from_slice(&self.stored.claim.entries);
        Ok(entries)
    }
}

pub(super) fn taken_over() -> Error {
    Error::new(Kind::Conflict, "another master has taken over the output")
}
