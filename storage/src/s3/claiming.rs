//! Holding a claim in a bucket, which has conditional writes in place of locks.

use http::{Method, StatusCode};
use std::time::{Duration, UNIX_EPOCH};

use super::bucket::Bucket;
use super::network::RUNTIME;
use super::request::Request;
use crate::error::{Error, Kind, Result, unless_missing};
use crate::output::layout::{CLAIM, WorkFile};
use crate::store::{Claiming, Condition, FENCE_LIFETIME, Fence, Lock, Renewal};

impl Claiming for Bucket {
    fn try_lock(&self, _folder: &str) -> Result<Lock> {
        Ok(Lock::Unsupported)
    }

    fn check_conditions(&self, claim: &str) -> Result<()> {
        let output = claim.strip_suffix(CLAIM).expect("the path is a claim's");
        let probe = || self.client.repeat(|| self.probe(output));
        RUNTIME.block_on(async {
            // Another master may have swept the first probe's file away while it was in use.
            if probe().await?.is_none() {
                return Ok(());
            }
            let Some(flaw) = probe().await? else {
                return Ok(());
            };
            Err(Error::invalid(format!(
                "{} cannot be an output: its store has no conditional writes, which keep two \
                 jobs apart (it {flaw}); such a store can still hold inputs",
                self.client.url(output.trim_end_matches('/'))
            )))
        })
    }

    fn write_claim(&self, path: &str, bytes: &[u8], condition: &Condition) -> Result<Renewal> {
        RUNTIME.block_on(async {
            // Fixed before the write is sent, so that no pause of ours can make it later.
            let fence = self.new_fence(path).await?;
            let version = self.put_once(path, bytes, condition, None).await?;
            Ok(Renewal { version, fence })
        })
    }
}

/// What a store does wrong, as the end of a sentence that starts with "it".
type Flaw = String;

/// What became of a conditional write.
enum Answer {
    Written { version: String },
    Refused,
    NotImplemented,
}

impl Bucket {
    /// A fence that expires within its lifetime from now, by the store's clock.
    async fn new_fence(&self, any_key: &str) -> Result<Fence> {
        let clock = &self.client.clock;
        let mut now = clock.lower_bound();
        if now.is_none() {
            self.fetch(Method::HEAD, any_key).await?;
            now = clock.lower_bound();
        }
        let Some(now) = now else {
            let url = &self.client.endpoint.url;
            let message = format!("{url} cannot hold an output: its replies have no Date header");
            return Err(Error::invalid(message));
        };
        // A signature counts in whole seconds.
        let since_epoch = now.duration_since(UNIX_EPOCH).map_err(Error::invalid)?;
        let expires = UNIX_EPOCH + Duration::from_secs(since_epoch.as_secs()) + FENCE_LIFETIME;
        Ok(Fence { expires })
    }

    /// Tries both conditions on a file with a new name, and deletes that file.
    async fn probe(&self, output: &str) -> Result<Option<Flaw>> {
        let key = format!("{output}{}", WorkFile::Probe(fastrand::u64(..)));
        let found = self.find_flaw(&key).await;
        let delete = Request::new(Method::DELETE, &key);
        let deleted = unless_missing(self.client.send_once(&delete).await);
        let flaw = found?;
        deleted?;
        Ok(flaw)
    }

    async fn find_flaw(&self, key: &str) -> Result<Option<Flaw>> {
        let flaw = |answer, header| {
            Ok(Some(match answer {
                Answer::Written { .. } => format!("ignores {header}"),
                Answer::Refused => format!("refuses an {header} that holds"),
                Answer::NotImplemented => format!("answers 501 Not Implemented to {header}"),
            }))
        };
        let write = |text: &'static str| self.client.create(Method::PUT, key).body(text);
        // MinIO resets the connection after it has refused a write, and gives no notice.
        let doomed = |text| write(text).last_on_its_connection();

        let first = match self.try_write(write("1"), &Condition::Absent).await? {
            Answer::Written { version } => Condition::Version(version),
            other => return flaw(other, "If-None-Match"),
        };
        match self.try_write(doomed("2"), &Condition::Absent).await? {
            Answer::Refused => {}
            other => return flaw(other, "If-None-Match"),
        }
        // With a fence, so that a store that forbids presigned requests says so before any work.
        let fence = self.new_fence(key).await?;
        match self
            .try_write(write("3").fence(Some(fence)), &first)
            .await?
        {
            Answer::Written { .. } => {}
            other => return flaw(other, "If-Match"),
        }
        match self.try_write(doomed("4"), &first).await? {
            Answer::Refused => Ok(None),
            other => flaw(other, "If-Match"),
        }
    }

    async fn try_write(&self, put: Request, condition: &Condition) -> Result<Answer> {
        let reply = self.conditions.put(&self.client, &put, condition).await?;
        if reply.status == StatusCode::NOT_IMPLEMENTED {
            return Ok(Answer::NotImplemented);
        }
        match reply.success(&put) {
            Ok(reply) => Ok(Answer::Written {
                version: reply.etag()?,
            }),
            Err(error) if error.kind == Kind::Conflict => Ok(Answer::Refused),
            Err(error) => Err(error),
        }
    }
}
