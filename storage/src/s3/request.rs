//! One request to a bucket, before it is signed.

use bytes::Bytes;
use http::Method;
use http::header::CONTENT_LENGTH;
use http::request::Parts;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::error::{Error, Result};
use crate::store::Fence;

/// The bytes that a signature demands to be encoded in a query.
const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
const IN_PATH: &AsciiSet = &IN_QUERY.remove(b'/');

#[derive(Clone)]
pub(super) struct Request {
    pub method: Method,
    /// The object's key. It is empty for a request to the bucket itself.
    key: String,
    /// The key or the prefix that an error names.
    pub subject: String,
    query: Vec<String>,
    headers: Vec<(&'static str, String)>,
    pub body: Bytes,
    pub fence: Option<Fence>,
    /// Whether its connection may carry another request afterwards.
    pub keep_alive: bool,
}

impl Request {
    /// A request for an object.
    pub fn new(method: Method, key: &str) -> Self {
        Self {
            key: key.into(),
            ..Self::to_bucket(method, key)
        }
    }

    /// A request to the bucket, about the keys that start with `subject`.
    pub fn to_bucket(method: Method, subject: &str) -> Self {
        Self {
            method,
            key: String::new(),
            subject: subject.into(),
            query: Vec::new(),
            headers: Vec::new(),
            body: Bytes::new(),
            fence: None,
            keep_alive: true,
        }
    }

    pub fn query(mut self, name: &str, value: &str) -> Self {
        let value = utf8_percent_encode(value, IN_QUERY);
        self.query.push(format!("{name}={value}"));
        self
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn body(mut self, body: impl Into<Bytes>) -> Self {
        self.body = body.into();
        self
    }

    pub fn fence(mut self, fence: Option<Fence>) -> Self {
        self.fence = fence;
        self
    }

    pub fn last_on_its_connection(mut self) -> Self {
        self.keep_alive = false;
        self
    }

    /// Whether it may change something in the store.
    pub fn is_change(&self) -> bool {
        !self.method.is_safe()
    }

    /// All of the request but its body.
    pub fn head(&self, bucket_url: &str) -> Result<Parts> {
        // HTTP clients and proxies resolve these, and would so ask for another key.
        if self.key.split('/').any(|name| matches!(name, "." | "..")) {
            let message = format!(
                "cannot use the key {:?}: it has . or .. as a name",
                self.key
            );
            return Err(Error::invalid(message));
        }
        let mut url = bucket_url.to_owned();
        if !self.key.is_empty() {
            url = format!("{url}/{}", utf8_percent_encode(&self.key, IN_PATH));
        }
        if !self.query.is_empty() {
            url = format!("{url}?{}", self.query.join("&"));
        }
        let mut builder = http::Request::builder().method(&self.method).uri(url);
        for (name, value) in &self.headers {
            builder = builder.header(*name, value);
        }
        // AWS demands a length even of an empty body.
        if matches!(self.method, Method::PUT | Method::POST) {
            builder = builder.header(CONTENT_LENGTH, self.body.len());
        }
        let request = builder.body(()).map_err(|error| {
            Error::invalid(format!("cannot make a request to {bucket_url}: {error}"))
        })?;
        Ok(request.into_parts().0)
    }
}
