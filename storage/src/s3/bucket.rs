//! The store's type, and the small requests that its parts share.

use http::Method;
use mapreduce_job::S3;
use std::sync::Arc;

use super::client::Client;
use super::conditions::Conditions;
use super::reply::Reply;
use super::request::Request;
use crate::environment::Environment;
use crate::error::{Result, unless_missing};
use crate::retries::Retries;
use crate::store::{Condition, Fence};

pub(crate) struct Bucket {
    pub(super) client: Arc<Client>,
    pub(super) conditions: Conditions,
}

impl Bucket {
    /// No request is made yet.
    pub(crate) fn new(
        name: &str,
        settings: &S3,
        environment: &Environment,
        retries: Retries,
    ) -> Result<Self> {
        Ok(Self {
            client: Arc::new(Client::new(name, settings, environment, retries)?),
            conditions: Conditions::default(),
        })
    }

    /// The reply to a GET or a HEAD of an object, if it exists.
    pub(super) async fn fetch(&self, method: Method, key: &str) -> Result<Option<Reply>> {
        unless_missing(self.client.send(&Request::new(method, key)).await)
    }

    /// Tries once to write a small object, and returns its version.
    pub(super) async fn put_once(
        &self,
        key: &str,
        bytes: &[u8],
        condition: &Condition,
        fence: Option<Fence>,
    ) -> Result<String> {
        let put = self.client.create(Method::PUT, key);
        let put = put.body(bytes.to_vec()).fence(fence);
        let reply = self.conditions.put(&self.client, &put, condition).await?;
        reply.success(&put)?.etag()
    }
}
