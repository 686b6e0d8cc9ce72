//! An S3 bucket as a store.

mod client;
mod download;
mod upload;

use backon::{BlockingRetryable, Retryable};
use futures::{StreamExt, TryStreamExt, stream};
use mapreduce_protocol::{FileRange, Staged};
use object_store::multipart::{MultipartStore, PartId};
use object_store::{
    GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, PutMode, UpdateVersion, path::Path,
};
use std::io::Read;

use crate::{
    Claiming, Committing, Condition, Entry, Error, FENCE_LIFETIME, Fence, Kind, Lock, Object,
    Reading, Renewal, Result, Staging, Upload, input,
};
pub(crate) use client::Bucket;
use client::{RUNTIME, key, pauses};

/// Requests in flight for one bulk operation.
const PARALLEL: usize = 32;

fn entry(meta: ObjectMeta) -> Entry {
    Entry {
        path: meta.location.to_string(),
        size: meta.size,
        version: meta.e_tag.unwrap_or_default(),
    }
}

fn unless_missing<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind == Kind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// object_store does not repeat a conditional put or a bulk delete whose connection was reset. Our callers can bear a repeat.
fn again_if_reset<T>(request: impl FnMut() -> Result<T>) -> Result<T> {
    let started = std::time::Instant::now();
    // A slow failure has had object_store's own retries.
    request
        .retry(pauses(10, 3))
        .when(|error| error.is_transient() && started.elapsed().as_secs() < 30)
        .call()
}

impl Bucket {
    async fn head_entry(&self, path: &str) -> Result<Option<Entry>> {
        unless_missing(
            self.client
                .head(&key(path)?)
                .await
                .map(entry)
                .map_err(self.at(path)),
        )
    }

    async fn list_all(
        &self,
        folder: Path,
        wanted: &(dyn Fn(&Path) -> bool + Sync),
    ) -> Result<Vec<ObjectMeta>> {
        let (mut listing, mut found) = (self.client.list(Some(&folder)), Vec::new());
        while let Some(meta) = listing.try_next().await.map_err(self.at(folder.as_ref()))? {
            found.extend(wanted(&meta.location).then_some(meta));
            input::check_count(folder.as_ref(), found.len())?;
        }
        Ok(found)
    }

    async fn complete(&self, staged: &Staged) -> Result<()> {
        let path = key(&crate::locate(&staged.url)?.path)?;
        let chunks: Vec<_> = staged
            .chunks
            .iter()
            .map(|id| PartId {
                content_id: id.clone(),
            })
            .collect();
        let complete = || async {
            // A reply may be lost, and a repeat is then refused. So the object decides, not the reply.
            let completed = self
                .client
                .complete_multipart(&path, &staged.upload, chunks.clone())
                .await;
            let head = self
                .client
                .get_opts(&path, GetOptions::new().with_head(true))
                .await;
            let head = unless_missing(head.map_err(self.at(path.as_ref())))?;
            let (name, mark) = upload::attempt_mark(staged.attempt);
            if head.is_some_and(|head| {
                head.meta.size == staged.size && head.attributes.get(&name) == Some(&mark)
            }) {
                return Ok(());
            }
            let replaced = || {
                Error::new(
                    Kind::Invalid,
                    format!("{} was replaced as soon as it was written", staged.url),
                )
            };
            Err(completed
                .map_err(self.at(path.as_ref()))
                .err()
                .unwrap_or_else(replaced))
        };
        complete
            .retry(pauses(200, 4))
            .when(Error::is_transient)
            .await
    }
}

impl Bucket {
    fn put(&self, path: &str, bytes: Vec<u8>, condition: Condition) -> Result<String> {
        let mode = match condition {
            Condition::Any => PutMode::Overwrite,
            Condition::Absent => PutMode::Create,
            Condition::Version(version) => PutMode::Update(UpdateVersion {
                e_tag: Some(version),
                version: None,
            }),
        };
        let (key, bytes) = (key(path)?, object_store::PutPayload::from(bytes));
        let put = || {
            RUNTIME
                .block_on(
                    self.client
                        .put_opts(&key, bytes.clone(), mode.clone().into()),
                )
                .map_err(self.at(path))
        };
        Ok(again_if_reset(put)?.e_tag.unwrap_or_default())
    }
}

impl Reading for Bucket {
    fn check(&self) -> Result<()> {
        RUNTIME.block_on(self.probe())
    }
    fn head(&self, path: &str) -> Result<Option<Entry>> {
        if path.is_empty() {
            Ok(None)
        } else {
            RUNTIME.block_on(self.head_entry(path))
        }
    }
    fn list(&self, folder: &str, enter: &(dyn Fn(&str) -> bool + Sync)) -> Result<Vec<Entry>> {
        let wanted = |path: &Path| {
            path.as_ref()
                .get(folder.len()..)
                .is_some_and(|name| enter(name.trim_start_matches('/')))
        };
        RUNTIME.block_on(async {
            // One level first, so that a glob or a hidden name spares us whole subfolders.
            let root = key(folder)?;
            let top = self
                .client
                .list_with_delimiter(Some(&root))
                .await
                .map_err(self.at(folder))?;
            let (entered, spared): (Vec<_>, Vec<_>) =
                top.common_prefixes.into_iter().partition(wanted);
            let found = if spared.is_empty() && entered.len() > PARALLEL {
                self.list_all(root, &wanted).await?
            } else {
                let below = stream::iter(entered)
                    .map(|folder| self.list_all(folder, &wanted))
                    .buffered(PARALLEL);
                let mut found: Vec<_> = below.try_concat().await?;
                found.extend(
                    top.objects
                        .into_iter()
                        .filter(|meta| wanted(&meta.location)),
                );
                found
            };
            input::check_count(folder, found.len())?;
            // A folder marker is listed as an empty object without its slash; no such object exists.
            let (empty, mut entries): (Vec<_>, Vec<_>) = found
                .into_iter()
                .map(entry)
                .partition(|entry| entry.size == 0);
            let real: Vec<_> = stream::iter(&empty)
                .map(|entry| self.head_entry(&entry.path))
                .buffered(PARALLEL)
                .try_collect()
                .await?;
            entries.extend(real.into_iter().flatten().filter(|entry| entry.size == 0));
            Ok(entries)
        })
    }
    fn reader(&self, piece: &FileRange, from: u64) -> Result<Box<dyn Read + Send>> {
        Ok(Box::new(download::Download::start(
            self.clone(),
            piece,
            from,
        )?))
    }
    fn read(&self, path: &str) -> Result<Option<Object>> {
        let key = key(path)?;
        let read = RUNTIME.block_on(async {
            let found = self.client.get(&key).await?;
            let version = found.meta.e_tag.clone().unwrap_or_default();
            Ok(Object {
                bytes: found.bytes().await?.into(),
                version,
            })
        });
        unless_missing(read.map_err(self.at(path)))
    }
}

impl Committing for Bucket {
    fn stage(&self, path: &str, staging: &Staging) -> Result<Box<dyn Upload>> {
        Ok(Box::new(upload::Multipart::new(
            self.clone(),
            path,
            staging.attempt,
        )?))
    }
    fn delete(&self, root: &str, paths: &[String]) -> Result<()> {
        let keys = paths
            .iter()
            .map(|path| key(path))
            .collect::<Result<Vec<_>>>()?;
        again_if_reset(|| {
            let results = self
                .client
                .delete_stream(stream::iter(keys.clone()).map(Ok).boxed());
            let results: Vec<_> = RUNTIME.block_on(results.collect());
            results
                .into_iter()
                .try_for_each(|result| unless_missing(result.map_err(self.at(root))).map(drop))
        })
    }
    fn discard(&self, staged: &Staged) -> Result<()> {
        let path = crate::locate(&staged.url)?.path;
        unless_missing(
            RUNTIME
                .block_on(self.client.abort_multipart(&key(&path)?, &staged.upload))
                .map_err(self.at(&path)),
        )
        .map(drop)
    }

    fn is_staged(&self, staged: &Staged) -> Result<bool> {
        let open = RUNTIME.block_on(self.list_uploads(&crate::locate(&staged.url)?.path));
        Ok(open
            .ok()
            .is_none_or(|open| open.iter().any(|open| open.upload == staged.upload)))
    }

    fn publish(&self, staged: &Staged, _: Option<Fence>) -> Result<()> {
        RUNTIME.block_on(self.complete(staged))
    }

    fn open_uploads(&self, folder: &str) -> Result<Vec<Staged>> {
        let mut open = RUNTIME.block_on(self.list_uploads(""))?;
        let prefix = format!("s3://{}/{folder}/", self.name);
        open.retain(|open| folder.is_empty() || open.url.starts_with(&prefix));
        Ok(open)
    }

    fn write(
        &self,
        path: &str,
        bytes: &[u8],
        condition: &Condition,
        _: Option<Fence>,
    ) -> Result<()> {
        self.put(path, bytes.into(), condition.clone()).map(drop)
    }

    fn remove(&self, root: &str, path: &str, _: &Condition, _: Fence) -> Result<()> {
        self.delete(root, &[path.into()])
    }
}

impl Claiming for Bucket {
    fn try_lock(&self, _: &str) -> Result<Lock> {
        Ok(Lock::Unsupported)
    }

    fn check_conditions(&self, _: &str) -> Result<()> {
        Ok(())
    }

    fn write_claim(&self, path: &str, bytes: &[u8], condition: &Condition) -> Result<Renewal> {
        let expires = std::time::SystemTime::now() + FENCE_LIFETIME;
        let version = self.put(path, bytes.into(), condition.clone())?;
        Ok(Renewal {
            version,
            fence: Fence { expires },
        })
    }
}
