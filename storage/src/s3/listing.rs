//! Lists a bucket's objects and its open uploads, page by page.

use futures::{StreamExt, TryStreamExt, stream};
use http::Method;
use mapreduce_protocol::Staged;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::client::Client;
use super::request::Request;
use crate::error::{Error, Kind, Result};
use crate::retries::repeat;
use crate::store::{Entry, check_count};

/// How many subfolders are listed at once.
const PARALLEL: usize = 32;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ObjectPage {
    #[serde(default)]
    contents: Vec<ListedObject>,
    #[serde(default)]
    common_prefixes: Vec<Subfolder>,
    encoding_type: Option<String>,
    is_truncated: bool,
    next_continuation_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ListedObject {
    key: String,
    size: u64,
    #[serde(default)]
    e_tag: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Subfolder {
    prefix: String,
}

/// Its keys are plain text. SeaweedFS would say that it has encoded them, and not do it.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct UploadPage {
    #[serde(default)]
    upload: Vec<ListedUpload>,
    is_truncated: bool,
    next_key_marker: Option<String>,
    next_upload_id_marker: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ListedUpload {
    key: String,
    upload_id: String,
}

/// What all keys in a folder start with.
fn prefix_of(folder: &str) -> String {
    if folder.is_empty() || folder.ends_with('/') {
        folder.into()
    } else {
        format!("{folder}/")
    }
}

/// A store that does not say that it has encoded its keys has not.
fn decode(key: String, encoding: &Option<String>) -> String {
    if encoding.as_deref() != Some("url") || !key.contains(['%', '+']) {
        return key;
    }
    let spaced = key.replace('+', " ");
    percent_decode_str(&spaced).decode_utf8_lossy().into()
}

/// The pages of one listing.
struct Pages<'a> {
    client: &'a Client,
    first: Request,
    next: Option<Request>,
    has_begun: bool,
}

impl<'a> Pages<'a> {
    fn new(client: &'a Client, prefix: &str, query: &[(&str, &str)]) -> Self {
        let mut first = Request::to_bucket(Method::GET, prefix);
        for (name, value) in query {
            first = first.query(name, value);
        }
        let first = first.query("prefix", prefix);
        Self {
            client,
            next: Some(first.clone()),
            first,
            has_begun: false,
        }
    }

    /// The next page, if [`Self::continue_at`] has named one since the last.
    async fn next<Page: DeserializeOwned>(&mut self) -> Result<Option<Page>> {
        let Some(request) = self.next.take() else {
            return Ok(None);
        };
        let client = self.client;
        let patience = if self.has_begun {
            client.retries.patience_for_later_pages()
        } else {
            client.retries.patience()
        };
        self.has_begun = true;
        let fetch = || async { client.send_once(&request).await?.xml(&request) };
        repeat(patience, fetch).await.map(Some)
    }

    fn continue_at(&mut self, markers: &[(&str, Option<String>)]) -> Result<()> {
        let mut request = self.first.clone();
        for (name, value) in markers {
            let Some(value) = value else {
                let url = self.client.url(&request.subject);
                let message = format!("{url}: the store cut a listing short, and gave no {name}");
                return Err(Error::invalid(message));
            };
            request = request.query(name, value);
        }
        self.next = Some(request);
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Depth {
    OneLevel,
    AllLevels,
}

#[derive(Default)]
struct Found {
    files: Vec<Entry>,
    /// Prefixes, each with its slash.
    subfolders: Vec<String>,
}

/// The objects below a folder. `enter` prunes by the path below that folder.
pub(super) async fn list_files(
    client: &Client,
    folder: &str,
    enter: &(dyn Fn(&str) -> bool + Sync),
) -> Result<Vec<Entry>> {
    let prefix = prefix_of(folder);
    let is_wanted = |key: &str| {
        let name = key.strip_prefix(&prefix);
        name.is_some_and(|name| enter(name.strip_suffix('/').unwrap_or(name)))
    };
    // One level first, so that a glob or a hidden name spares us whole subfolders.
    let mut top = list_prefix(client, &prefix, Depth::OneLevel, &is_wanted).await?;
    let subfolders = top.subfolders.len();
    top.subfolders.retain(|subfolder| is_wanted(subfolder));
    if top.subfolders.len() == subfolders && subfolders > PARALLEL {
        let all = list_prefix(client, &prefix, Depth::AllLevels, &is_wanted).await?;
        return Ok(all.files);
    }
    let mut below = stream::iter(&top.subfolders)
        .map(|subfolder| list_prefix(client, subfolder, Depth::AllLevels, &is_wanted))
        .buffer_unordered(PARALLEL);
    while let Some(mut found) = below.try_next().await? {
        top.files.append(&mut found.files);
        check_count(&client.url(folder), top.files.len())?;
    }
    Ok(top.files)
}

async fn list_prefix(
    client: &Client,
    prefix: &str,
    depth: Depth,
    is_wanted: &impl Fn(&str) -> bool,
) -> Result<Found> {
    // XML cannot hold every character that a key can.
    let mut query = vec![("list-type", "2"), ("encoding-type", "url")];
    if depth == Depth::OneLevel {
        query.push(("delimiter", "/"));
    }
    let mut pages = Pages::new(client, prefix, &query);
    let mut found = Found::default();
    while let Some(page) = pages.next::<ObjectPage>().await? {
        for object in page.contents {
            let path = decode(object.key, &page.encoding_type);
            let is_folder_marker = path.ends_with('/') && object.size == 0;
            if !is_folder_marker && is_wanted(&path) {
                found.files.push(Entry {
                    path,
                    size: object.size,
                    version: object.e_tag,
                });
            }
        }
        for subfolder in page.common_prefixes {
            found
                .subfolders
                .push(decode(subfolder.prefix, &page.encoding_type));
        }
        check_count(&client.url(prefix), found.files.len())?;
        if page.is_truncated {
            pages.continue_at(&[("continuation-token", page.next_continuation_token)])?;
        }
    }
    Ok(found)
}

/// The open uploads below a folder, also those whose writers died before they could tell anyone.
pub(super) async fn uploads_below(client: &Client, folder: &str) -> Result<Vec<Staged>> {
    let prefix = prefix_of(folder);
    let found = uploads_with_prefix(client, &prefix).await?;
    if !found.is_empty() || prefix.is_empty() {
        return Ok(found);
    }
    // MinIO takes a prefix for a whole key. With no prefix, it gives all uploads on one page.
    let mut whole_bucket = Pages::new(client, "", &[("uploads", "")]);
    let mut found = match next_uploads(&mut whole_bucket).await {
        Ok(page) => page.expect("a listing has a first page"),
        // Credentials may reach no further than the output.
        Err(error) if error.kind == Kind::Invalid => Vec::new(),
        Err(error) => return Err(error),
    };
    let folder_url = client.url(&prefix);
    found.retain(|upload| upload.url.starts_with(&folder_url));
    Ok(found)
}

pub(super) async fn uploads_with_prefix(client: &Client, prefix: &str) -> Result<Vec<Staged>> {
    let mut pages = Pages::new(client, prefix, &[("uploads", "")]);
    let mut found = Vec::new();
    while let Some(mut uploads) = next_uploads(&mut pages).await? {
        found.append(&mut uploads);
    }
    Ok(found)
}

async fn next_uploads(pages: &mut Pages<'_>) -> Result<Option<Vec<Staged>>> {
    let Some(page) = pages.next::<UploadPage>().await? else {
        return Ok(None);
    };
    if page.is_truncated {
        pages.continue_at(&[
            ("key-marker", page.next_key_marker),
            ("upload-id-marker", page.next_upload_id_marker),
        ])?;
    }
    let staged = |upload: ListedUpload| Staged {
        url: pages.client.url(&upload.key),
        upload: upload.upload_id,
        ..Staged::default()
    };
    Ok(Some(page.upload.into_iter().map(staged).collect()))
}
