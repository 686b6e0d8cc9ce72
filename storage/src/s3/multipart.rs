//! The requests of a multipart upload. Its object stays invisible until the upload is completed.

use bytes::Bytes;
use http::Method;
use mapreduce_protocol::{AttemptId, Staged};
use quick_xml::escape::partial_escape;
use serde::Deserialize;

use super::client::Client;
use super::reply::Reply;
use super::request::Request;
use crate::error::{Error, Kind, Result, unless_missing};
use crate::store::Fence;

/// The metadata by which a master knows whose bytes a published object has.
const ATTEMPT_HEADER: &str = "x-amz-meta-mapreduce-attempt";

fn attempt_mark(attempt: AttemptId) -> String {
    format!("{attempt:x}")
}

/// Starts an upload, and returns its id.
pub(super) async fn create(client: &Client, key: &str, attempt: AttemptId) -> Result<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Created {
        upload_id: String,
    }
    let request = client
        .create(Method::POST, key)
        .query("uploads", "")
        .header(ATTEMPT_HEADER, &attempt_mark(attempt));
    let send = || async { client.send_once(&request).await?.xml::<Created>(&request) };
    Ok(client.repeat(send).await?.upload_id)
}

/// The request that uploads a chunk. They are numbered from 1.
pub(super) fn chunk(key: &str, upload: &str, number: usize, bytes: Bytes) -> Request {
    Request::new(Method::PUT, key)
        .query("partNumber", &number.to_string())
        .query("uploadId", upload)
        .body(bytes)
}

/// Sends a chunk, and returns its id.
pub(super) async fn send_chunk(client: &Client, chunk: Request) -> Result<String> {
    match client.send(&chunk).await {
        // An upload is gone when a master has swept it, which is no fault of the task.
        Err(error) if error.kind == Kind::NotFound => Err(Error::new(Kind::Unavailable, error)),
        sent => sent?.etag(),
    }
}

/// Tries once to complete an upload.
///
/// A reply may be lost, and a repeat is then refused. So the object decides, not the reply.
pub(super) async fn complete(
    client: &Client,
    key: &str,
    staged: &Staged,
    fence: Option<Fence>,
) -> Result<()> {
    let request = completion(key, staged).fence(fence);
    let completed = client.send_once(&request).await.and_then(|reply| {
        #[derive(Deserialize)]
        struct Completed {}
        reply.xml::<Completed>(&request)
    });
    let object = unless_missing(client.send(&Request::new(Method::HEAD, key)).await);
    match (completed, object) {
        (_, Ok(Some(object))) if is_from(&object, staged) => Ok(()),
        (Err(error), Ok(_)) => Err(error),
        (Ok(_), Ok(_)) => {
            let message = format!("{} was replaced as soon as it was written", staged.url);
            Err(Error::new(Kind::NotFound, message))
        }
        (Err(error), Err(_)) if error.is_transient() => Err(error),
        (Ok(_), Err(error)) if error.is_transient() => Err(Error::new(Kind::InDoubt, error)),
        // The refusal may only mean that an earlier try has succeeded.
        (_, Err(error)) => Err(error),
    }
}

fn completion(key: &str, staged: &Staged) -> Request {
    let mut body = String::from("<CompleteMultipartUpload>");
    for (number, id) in (1..).zip(&staged.chunks) {
        let id = partial_escape(id.as_str());
        body += &format!("<Part><PartNumber>{number}</PartNumber><ETag>{id}</ETag></Part>");
    }
    body += "</CompleteMultipartUpload>";
    Request::new(Method::POST, key)
        .query("uploadId", &staged.upload)
        .body(body)
}

fn is_from(object: &Reply, staged: &Staged) -> bool {
    object.length().is_ok_and(|length| length == staged.size)
        && object.header(ATTEMPT_HEADER) == Some(&attempt_mark(staged.attempt))
}

/// Drops an upload, if it is still open.
pub(super) async fn abort(client: &Client, key: &str, upload: &str) -> Result<()> {
    let request = Request::new(Method::DELETE, key).query("uploadId", upload);
    unless_missing(client.send(&request).await)?;
    Ok(())
}
