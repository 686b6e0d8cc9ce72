//! Listing and reading objects.

use http::Method;
use mapreduce_protocol::FileRange;
use std::io::Read;

use super::bucket::Bucket;
use super::download::Download;
use super::listing::list_files;
use super::network::RUNTIME;
use crate::error::Result;
use crate::store::{Entry, Object, Reading};

impl Reading for Bucket {
    fn check(&self) -> Result<()> {
        RUNTIME.block_on(self.client.check())
    }

    fn endpoint(&self) -> Option<&str> {
        self.client.endpoint.server.as_deref()
    }

    fn head(&self, path: &str) -> Result<Option<Entry>> {
        if path.is_empty() {
            return Ok(None);
        }
        let Some(reply) = RUNTIME.block_on(self.fetch(Method::HEAD, path))? else {
            return Ok(None);
        };
        Ok(Some(Entry {
            path: path.into(),
            size: reply.length()?,
            version: reply.etag()?,
        }))
    }

    fn read(&self, path: &str) -> Result<Option<Object>> {
        let Some(reply) = RUNTIME.block_on(self.fetch(Method::GET, path))? else {
            return Ok(None);
        };
        Ok(Some(Object {
            bytes: reply.body.concat(),
            version: reply.etag()?,
        }))
    }

    fn list(&self, folder: &str, enter: &(dyn Fn(&str) -> bool + Sync)) -> Result<Vec<Entry>> {
        RUNTIME.block_on(list_files(&self.client, folder, enter))
    }

    fn reader(&self, range: &FileRange, from: u64) -> Result<Box<dyn Read + Send>> {
        Ok(Box::new(Download::start(self.client.clone(), range, from)?))
    }
}
