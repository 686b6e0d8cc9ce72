//! Sends a change with its condition, in the form that this store understands.
//!
//! A change may be sent a second time here, but only after the store has clearly refused the first.

use http::StatusCode;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::client::Client;
use super::reply::Reply;
use super::request::Request;
use crate::error::{Result, unless_missing};
use crate::store::Condition;

/// How an ETag is written in `If-Match`.
#[derive(Clone, Copy)]
enum Spelling {
    /// As HTTP demands it, and some stores do.
    Quoted,
    /// Ceph and DigitalOcean Spaces take the quotes for part of the ETag, so that none matches.
    Bare,
}

impl Spelling {
    fn apply(self, request: &Request, etag: &str) -> Request {
        let bare = etag.trim_matches('"');
        match self {
            Self::Quoted => request.clone().header("If-Match", &format!("\"{bare}\"")),
            Self::Bare => request.clone().header("If-Match", bare),
        }
    }
}

/// What we have learnt of a store's conditions.
#[derive(Default)]
pub(super) struct Conditions {
    /// Known once a condition on a version has held.
    spelling: OnceLock<Spelling>,
    deletes_take_none: AtomicBool,
}

impl Conditions {
    /// Sends a PUT, and returns the reply whatever its status.
    pub async fn put(
        &self,
        client: &Client,
        put: &Request,
        condition: &Condition,
    ) -> Result<Reply> {
        match condition {
            Condition::Any => client.exchange(put).await,
            Condition::Absent => {
                client
                    .exchange(&put.clone().header("If-None-Match", "*"))
                    .await
            }
            Condition::Version(etag) => {
                let mut reply = self.if_match(client, put, etag).await?;
                // AWS says "no such key" where the version that we want has been deleted.
                if reply.status == StatusCode::NOT_FOUND {
                    reply.status = StatusCode::PRECONDITION_FAILED;
                }
                Ok(reply)
            }
        }
    }

    /// Sends a DELETE. A missing object is fine.
    pub async fn delete(
        &self,
        client: &Client,
        delete: &Request,
        condition: &Condition,
    ) -> Result<()> {
        let reply = match condition {
            Condition::Absent => return Ok(()),
            Condition::Version(etag) if !self.deletes_take_none.load(Ordering::Relaxed) => {
                let reply = self.if_match(client, delete, etag).await?;
                if reply.status == StatusCode::NOT_IMPLEMENTED {
                    self.deletes_take_none.store(true, Ordering::Relaxed);
                    client.exchange(delete).await?
                } else {
                    reply
                }
            }
            Condition::Version(_) | Condition::Any => client.exchange(delete).await?,
        };
        unless_missing(reply.success(delete))?;
        Ok(())
    }

    async fn if_match(&self, client: &Client, request: &Request, etag: &str) -> Result<Reply> {
        if let Some(spelling) = self.spelling.get() {
            return client.exchange(&spelling.apply(request, etag)).await;
        }
        let quoted = client
            .exchange(&Spelling::Quoted.apply(request, etag))
            .await?;
        if quoted.status != StatusCode::PRECONDITION_FAILED {
            self.learn(Spelling::Quoted, request, &quoted);
            return Ok(quoted);
        }
        let bare = client
            .exchange(&Spelling::Bare.apply(request, etag))
            .await?;
        // A store that insists on quotes has given its answer already.
        if bare.status == StatusCode::BAD_REQUEST {
            return Ok(quoted);
        }
        self.learn(Spelling::Bare, request, &bare);
        Ok(bare)
    }

    /// A DELETE proves nothing, since many stores ignore its condition.
    fn learn(&self, spelling: Spelling, request: &Request, reply: &Reply) {
        if request.method == http::Method::PUT && reply.status.is_success() {
            let _ = self.spelling.set(spelling);
        }
    }
}
