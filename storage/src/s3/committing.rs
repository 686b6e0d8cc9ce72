//! Writing and deleting objects.

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::{StreamExt, TryStreamExt, stream};
use http::Method;
use mapreduce_protocol::Staged;
use md5::{Digest, Md5};
use quick_xml::escape::escape;
use serde::Deserialize;

use super::bucket::Bucket;
use super::listing::{uploads_below, uploads_with_prefix};
use super::multipart;
use super::network::RUNTIME;
use super::request::Request;
use super::upload::ChunkWriter;
use crate::error::{Error, Kind, Result};
use crate::folder::locate;
use crate::store::{Committing, Condition, Fence, Staging, Upload};

/// S3 deletes no more with one request.
const KEYS_PER_DELETE: usize = 1000;
const PARALLEL_DELETES: usize = 16;

impl Committing for Bucket {
    fn stage(&self, path: &str, staging: &Staging) -> Result<Box<dyn Upload>> {
        let writer = ChunkWriter::new(self.client.clone(), path, staging.attempt);
        Ok(Box::new(writer))
    }

    fn is_staged(&self, staged: &Staged) -> Result<bool> {
        let key = locate(&staged.url)?.path;
        match RUNTIME.block_on(uploads_with_prefix(&self.client, &key)) {
            Ok(open) => Ok(open.iter().any(|open| open.upload == staged.upload)),
            Err(error) if error.is_transient() => Err(error),
            Err(_) => Ok(true),
        }
    }

    fn publish(&self, staged: &Staged, fence: Option<Fence>) -> Result<()> {
        let key = locate(&staged.url)?.path;
        self.change(fence, || {
            multipart::complete(&self.client, &key, staged, fence)
        })
    }

    fn discard(&self, staged: &Staged) -> Result<()> {
        let key = locate(&staged.url)?.path;
        RUNTIME.block_on(multipart::abort(&self.client, &key, &staged.upload))
    }

    fn open_uploads(&self, folder: &str) -> Result<Vec<Staged>> {
        RUNTIME.block_on(uploads_below(&self.client, folder))
    }

    fn write(
        &self,
        path: &str,
        bytes: &[u8],
        condition: &Condition,
        fence: Option<Fence>,
    ) -> Result<()> {
        self.change(fence, || self.put_once(path, bytes, condition, fence))?;
        Ok(())
    }

    fn remove(&self, _root: &str, path: &str, condition: &Condition, fence: Fence) -> Result<()> {
        let delete = Request::new(Method::DELETE, path).fence(Some(fence));
        RUNTIME.block_on(async {
            let removed = self
                .conditions
                .delete(&self.client, &delete, condition)
                .await;
            // For some stores, no condition holds for a missing object.
            if removed
                .as_ref()
                .is_err_and(|error| error.kind == Kind::Conflict)
                && self.fetch(Method::HEAD, path).await?.is_none()
            {
                return Ok(());
            }
            removed
        })
    }

    fn delete(&self, root: &str, paths: &[String]) -> Result<()> {
        let batches = stream::iter(paths.chunks(KEYS_PER_DELETE)).map(Ok);
        RUNTIME.block_on(batches.try_for_each_concurrent(PARALLEL_DELETES, |keys| {
            self.client.repeat(|| self.delete_once(root, keys))
        }))
    }
}

impl Bucket {
    /// Makes a change: exactly once if it has a fence, and else until there is a clear answer.
    fn change<T, Try>(&self, fence: Option<Fence>, mut once: impl FnMut() -> Try) -> Result<T>
    where
        Try: Future<Output = Result<T>>,
    {
        match fence {
            Some(_) => RUNTIME.block_on(once()),
            None => RUNTIME.block_on(self.client.repeat(once)),
        }
    }

    async fn delete_once(&self, root: &str, keys: &[String]) -> Result<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Outcome {
            #[serde(default)]
            error: Vec<Failure>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Failure {
            key: String,
            code: String,
        }
        let request = bulk_delete(root, keys);
        let outcome: Outcome = self.client.send_once(&request).await?.xml(&request)?;
        for Failure { key, code } in outcome.error {
            let kind = match code.as_str() {
                "NoSuchKey" => continue,
                "InternalError" | "SlowDown" | "ServiceUnavailable" => Kind::InDoubt,
                _ => Kind::Invalid,
            };
            let url = self.client.url(&key);
            return Err(Error::new(kind, format!("cannot delete {url}: {code}")));
        }
        Ok(())
    }
}

fn bulk_delete(root: &str, keys: &[String]) -> Request {
    let mut body = String::from("<Delete><Quiet>true</Quiet>");
    for key in keys {
        body += &format!("<Object><Key>{}</Key></Object>", escape(key.as_str()));
    }
    body += "</Delete>";
    Request::to_bucket(Method::POST, root)
        .query("delete", "")
        .header("Content-MD5", &BASE64_STANDARD.encode(Md5::digest(&body)))
        .body(body)
}
