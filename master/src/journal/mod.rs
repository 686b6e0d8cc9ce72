//! What a master writes down for the next one, and the claim that keeps two masters off one output.
//!
//! Every append is one conditional put of `_work/claim`, so a master that has been replaced can add
//! nothing. The newest entries lie in the claim itself; older ones move to pages that it names.

mod history;
pub(crate) mod keeper;

use mapreduce_protocol::{Claim, Entry, Message, Page, entry};
use mapreduce_storage::{Condition, Error, Kind, Objects, Result};

pub use history::{History, Step};

/// The claim's name below the output.
pub const CLAIM: &str = "_work/claim";
const PAGE_BYTES: usize = 64 << 10;
const TRIES: u32 = 5;

/// A claim as it was read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Found {
    /// What it says.
    pub claim: Claim,
    version: Option<String>,
}

impl Found {
    /// Reads the claim. A missing one counts as released.
    pub fn read(objects: &impl Objects) -> Result<Self> {
        let Some((bytes, version)) = objects.read(CLAIM)? else {
            return Ok(Self::default());
        };
        Ok(Self {
            claim: decode(CLAIM, &bytes)?,
            version: Some(version),
        })
    }

    /// Whether a job has left anything to resume, finish or abort.
    pub fn has_work(&self) -> bool {
        !self.claim.job.is_empty()
    }
}

fn decode<M: Message + Default>(name: &str, bytes: &[u8]) -> Result<M> {
    M::decode(bytes).map_err(|error| {
        Error::new(
            Kind::Invalid,
            format!("the output's {name} is damaged or not ours: {error}"),
        )
    })
}

/// The journal of the master that holds the claim. After an error of [`Kind::Conflict`], another does.
pub struct Journal<O> {
    objects: O,
    held: Found,
}

impl<O: Objects> Journal<O> {
    /// Takes the claim, if it is still as found. `nonce` is not 0, and no other master has it.
    pub fn take(objects: O, mut found: Found, nonce: u64, process: String) -> Result<Self> {
        (found.claim.holder, found.claim.serial, found.claim.process) = (nonce, nonce, process);
        let mut journal = Self {
            objects,
            held: found,
        };
        journal.save().map(|()| journal)
    }

    /// The claim as this master last wrote it.
    pub fn claim(&self) -> &Claim {
        &self.held.claim
    }

    /// All that the journal says.
    pub fn history(&self) -> Result<History> {
        let mut history = History::default();
        for name in &self.held.claim.pages {
            let (bytes, _) = self.objects.read(name)?.ok_or_else(|| {
                Error::new(Kind::Invalid, format!("the output's {name} is missing"))
            })?;
            decode::<Page>(name, &bytes)?
                .entries
                .into_iter()
                .for_each(|entry| history.apply(entry));
        }
        self.held
            .claim
            .entries
            .iter()
            .for_each(|entry| history.apply(entry.clone()));
        Ok(history)
    }

    /// Empties the journal and gives it to a job, or to none.
    pub fn restart(&mut self, job: &str, fingerprint: &str) -> Result<()> {
        let claim = &mut self.held.claim;
        (claim.job, claim.fingerprint, claim.pages, claim.entries) =
            (job.into(), fingerprint.into(), Vec::new(), Vec::new());
        self.save()
    }

    /// Adds entries durably. With none it renews the claim, and proves that it is still held.
    pub fn append(&mut self, entries: impl IntoIterator<Item = entry::Entry>) -> Result<()> {
        let claim = &mut self.held.claim;
        claim.entries.extend(
            entries
                .into_iter()
                .map(|entry| Entry { entry: Some(entry) }),
        );
        if claim
            .entries
            .iter()
            .map(Message::encoded_len)
            .sum::<usize>()
            > PAGE_BYTES
        {
            let name = format!("_work/journal/{:016x}", claim.serial);
            self.objects.write(
                &name,
                Page {
                    entries: std::mem::take(&mut claim.entries),
                }
                .encode_to_vec(),
                Condition::Any,
            )?;
            claim.pages.push(name);
        }
        self.save()
    }

    /// Lets the next master in at once. The claim is overwritten, never deleted: some stores accept an update of a missing key.
    pub fn release(&mut self) -> Result<()> {
        self.held.claim.holder = 0;
        self.save()
    }

    /// Fails if the store lets a write through that it should refuse.
    pub fn probe(&self) -> Result<()> {
        for condition in [Condition::Absent, Condition::Version("\"0\"".into())] {
            // With no body: MinIO resets a connection on which it refuses one unread.
            match self.objects.write(CLAIM, Vec::new(), condition) {
                Err(error) if error.kind == Kind::Conflict => {}
                Err(error) => return Err(error),
                Ok(_) => {
                    return Err(Error::new(
                        Kind::Invalid,
                        "the output's store ignores conditional writes, so it cannot keep two masters apart",
                    ));
                }
            }
        }
        Ok(())
    }

    fn save(&mut self) -> Result<()> {
        self.held.claim.serial = self.held.claim.serial.wrapping_add(1);
        let mut tries = 0;
        loop {
            let condition = self
                .held
                .version
                .clone()
                .map_or(Condition::Absent, Condition::Version);
            let error = match self
                .objects
                .write(CLAIM, self.held.claim.encode_to_vec(), condition)
            {
                Ok(version) => break self.held.version = Some(version),
                Err(error) if matches!(error.kind, Kind::Conflict | Kind::Unavailable) => error,
                Err(error) => return Err(error),
            };
            // The write may have gone through with its reply lost, and a repeat then conflicts with itself.
            let found = Found::read(&self.objects)?;
            tries += 1;
            if found.claim == self.held.claim {
                break self.held = found;
            } else if found.version != self.held.version {
                return Err(Error::new(
                    Kind::Conflict,
                    "another master has taken over the output",
                ));
            } else if tries == TRIES {
                return Err(Error::new(Kind::Unavailable, error));
            }
        }
        Ok(())
    }
}
