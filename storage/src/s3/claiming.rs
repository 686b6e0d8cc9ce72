//! Holding a claim in a bucket, which has conditional writes in place of locks.

use http::{Method, StatusCode};
use std::time::{Duration, UNIX_EPOCH};

use super::bucket::Bucket;
use super::network::RUNTIME;
use super::request::Request;
use crate::error::{Error, Kind, Result, unless_missing};
use crate::output::layout::{CLAIM, WorkFile};
use crate::store::{Claiming, Condition, FENCE_LIFETIME, Fence, Lock};

/// An ETag that the probe's file does not have.
const OTHER_ETAG: &str = "00000000000000000000000000000000";

impl Claiming for Bucket {
    fn try_lock(&self, _folder: &str) -> Result<Lock> {
        Ok(Lock::Unsupported)
    }

    fn check_conditions(&self, claim: &str) -> Result<()> {
        let output = claim.strip_suffix(CLAIM).expect("the path is a claim's");
        RUNTIME.block_on(async {
            // Another master may have swept the first probe's file away while it was in use.
            if self.probe(output).await?.is_none() {
                return Ok(());
            }
            let Some(flaw) = self.probe(output).await? else {
                return Ok(());
            };
            Err(Error::invalid(format!(
                "{} cannot be an output: its store {flaw}, so nothing would keep two jobs apart; \
                 such a store can still hold inputs",
                self.client.url(output.trim_end_matches('/'))
            )))
        })
    }

    fn next_fence(&self, claim: &str) -> Result<Fence> {
        RUNTIME.block_on(self.new_fence(claim))
    }

    fn write_claim(&self, path: &str, bytes: &[u8], condition: &Condition) -> Result<String> {
        RUNTIME.block_on(self.put_once(path, bytes, condition, None))
    }
}

/// What a store does wrong, as the end of a sentence that starts with "the store".
type Flaw = String;

/// What became of a conditional write.
#[derive(PartialEq)]
enum Answer {
    Written { version: String },
    Refused,
    NotImplemented,
}

impl Answer {
    /// What this answer says of a store that should have given another.
    fn as_flaw(&self, header: &str) -> Flaw {
        match self {
            Self::Written { .. } => format!("ignores conditional writes ({header})"),
            Self::Refused => format!("refuses conditional writes that should succeed ({header})"),
            Self::NotImplemented => {
                format!("has no conditional writes (it answers 501 Not Implemented to {header})")
            }
        }
    }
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
        let deleted = unless_missing(self.client.send(&delete).await);
        let flaw = found?;
        deleted?;
        Ok(flaw)
    }

    /// Each request here may be repeated, so none may be upset by an earlier copy of itself.
    async fn find_flaw(&self, key: &str) -> Result<Option<Flaw>> {
        let put = self.client.create(Method::PUT, key).body("probe");
        // MinIO resets the connection after it has refused a write, and gives no notice.
        let doomed = put.clone().last_on_its_connection();

        let mut created = self.try_write(&put, &Condition::Absent).await?;
        if let Answer::Refused = created {
            created = self.try_write(&put, &Condition::Any).await?;
        }
        let Answer::Written { version } = created else {
            return Ok(Some(created.as_flaw("If-None-Match")));
        };
        let again = self.try_write(&doomed, &Condition::Absent).await?;
        if again != Answer::Refused {
            return Ok(Some(again.as_flaw("If-None-Match")));
        }

        // With a fence, so that a store that forbids presigned requests says so before any work.
        let current = Condition::Version(version);
        let fenced = || async {
            let put = put.clone().fence(Some(self.new_fence(key).await?));
            self.try_write_once(&put, &current).await
        };
        let replaced = self.client.repeat(fenced).await?;
        if !matches!(replaced, Answer::Written { .. }) {
            return Ok(Some(replaced.as_flaw("If-Match")));
        }
        let other = Condition::Version(OTHER_ETAG.into());
        match self.try_write(&doomed, &other).await? {
            Answer::Refused => Ok(None),
            answer => Ok(Some(answer.as_flaw("If-Match"))),
        }
    }

    async fn try_write(&self, put: &Request, condition: &Condition) -> Result<Answer> {
        self.client
            .repeat(|| self.try_write_once(put, condition))
            .await
    }

    async fn try_write_once(&self, put: &Request, condition: &Condition) -> Result<Answer> {
        let reply = self.conditions.put(&self.client, put, condition).await?;
        if reply.status == StatusCode::NOT_IMPLEMENTED {
            return Ok(Answer::NotImplemented);
        }
        match reply.success(put) {
            Ok(reply) => Ok(Answer::Written {
                version: reply.etag()?,
            }),
            Err(error) if error.kind == Kind::Conflict => Ok(Answer::Refused),
            Err(error) => Err(error),
        }
    }
}
