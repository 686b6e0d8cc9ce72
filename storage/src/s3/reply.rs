//! A store's reply, and what its status and its code say of the request.

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use reqsign_core::time::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::time::SystemTime;

use super::request::Request;
use crate::error::{Error, Kind, Result};

/// A reply that has arrived whole.
pub(super) struct Reply {
    /// The `s3://` URL that errors name.
    pub url: String,
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// The body, in the pieces in which it came.
    pub body: Vec<Bytes>,
}

/// What a store says of an error. The rest is left out, since it can repeat credentials.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Complaint {
    pub code: String,
    #[serde(default)]
    pub message: String,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// A header that every S3 server sends with this reply.
    fn required_header(&self, name: &str) -> Result<&str> {
        self.header(name)
            .ok_or_else(|| self.is_not_s3(&format!("has no {name} header")))
    }

    pub fn etag(&self) -> Result<String> {
        self.required_header("ETag").map(String::from)
    }

    /// The size of the object that a HEAD asked for.
    pub fn length(&self) -> Result<u64> {
        let length = self.required_header("Content-Length")?.parse();
        length.map_err(|_| self.is_not_s3("has no valid length"))
    }

    /// The store's time. A server error may come from a gateway, which has a clock of its own.
    pub fn date(&self) -> Option<SystemTime> {
        if self.status.is_server_error() {
            return None;
        }
        let date = Timestamp::parse_rfc2822(self.header("Date")?).ok()?;
        Some(date.as_system_time())
    }

    /// The body as XML. XML that does not parse has most likely been cut short.
    pub fn xml<T: DeserializeOwned>(&self, request: &Request) -> Result<T> {
        quick_xml::de::from_reader(&self.body.concat()[..]).map_err(|error| {
            let content_type = self.header("Content-Type");
            if content_type.is_some_and(|name| name.starts_with("text/html")) {
                return self.is_not_s3("is a web page");
            }
            let message = format!("{}: the reply is incomplete: {error}", self.url);
            Error::new(no_clear_answer(request), message)
        })
    }

    fn is_not_s3(&self, why: &str) -> Error {
        let url = &self.url;
        Error::invalid(format!(
            "{url}: the reply {why}; is the endpoint an S3 server?"
        ))
    }

    /// The reply itself if it is a success, and else its error.
    pub fn success(self, request: &Request) -> Result<Self> {
        // Only a POST can fail after its status has been sent.
        if self.status.is_success() && request.method != http::Method::POST {
            return Ok(self);
        }
        let complaint = self.xml::<Complaint>(request).ok();
        if self.status.is_success() && complaint.is_none() {
            return Ok(self);
        }
        let code = complaint.as_ref().map(|complaint| complaint.code.as_str());
        let kind = self.kind(code, request);
        let cause = match &complaint {
            Some(Complaint { code, message }) => {
                format!("{code}: {}", message.trim_end_matches('.'))
            }
            None => self.status.to_string(),
        };
        let advice = match (self.status.as_u16(), code) {
            _ if kind != Kind::Invalid => "",
            (300..=399, _) | (_, Some("AuthorizationHeaderMalformed")) => {
                "; set s3.region or AWS_REGION to the bucket's region"
            }
            (_, Some("RequestTimeTooSkewed")) => "; check this machine's clock",
            (401 | 403, _) => "; check the credentials and what they may do",
            _ => "",
        };
        Err(Error::new(kind, format!("{}: {cause}{advice}", self.url)))
    }

    fn kind(&self, code: Option<&str>, request: &Request) -> Kind {
        match (self.status.as_u16(), code) {
            (404, Some("NoSuchBucket")) => Kind::Invalid,
            (404, _) => Kind::NotFound,
            (412, _) => Kind::Conflict,
            (403, _) if self.is_past_fence(request) => Kind::Expired,
            (408 | 429 | 503, _)
            | (400, Some("RequestTimeout" | "IncompleteBody"))
            | (409, Some("ConditionalRequestConflict" | "OperationAborted")) => Kind::Unavailable,
            (501, _) => Kind::Invalid,
            (507, _) => Kind::Full,
            (200..=299 | 500.., _) => no_clear_answer(request),
            _ => Kind::Invalid,
        }
    }

    fn is_past_fence(&self, request: &Request) -> bool {
        match (request.fence, self.date()) {
            (Some(fence), Some(date)) => date >= fence.expires,
            _ => false,
        }
    }
}

/// The kind of a failure after which we cannot know what the store did.
pub(super) fn no_clear_answer(request: &Request) -> Kind {
    if request.is_change() {
        Kind::InDoubt
    } else {
        Kind::Unavailable
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Fence;
    use http::Method;
    use std::time::{Duration, UNIX_EPOCH};

    const NOON: Duration = Duration::from_secs(12 * 3600);

    fn kind(request: &Request, status: u16, code: &str) -> Kind {
        let mut headers = HeaderMap::new();
        headers.insert("Date", "Thu, 01 Jan 1970 12:00:00 GMT".parse().unwrap());
        // The text must play no part.
        let body = format!("<Error><Code>{code}</Code><Message>expired 503</Message></Error>");
        let reply = Reply {
            url: "s3://b/k".into(),
            status: StatusCode::from_u16(status).unwrap(),
            headers,
            body: vec![body.into()],
        };
        reply.success(request).err().expect("it is an error").kind
    }

    #[test]
    fn status_and_code_decide_the_kind() {
        use Kind::*;
        let read = Request::new(Method::GET, "k");
        let change = Request::new(Method::POST, "k");
        for (status, code, of_read, of_change) in [
            (503, "SlowDown", Unavailable, Unavailable),
            (429, "TooManyRequests", Unavailable, Unavailable),
            (409, "ConditionalRequestConflict", Unavailable, Unavailable),
            (400, "RequestTimeout", Unavailable, Unavailable),
            (500, "InternalError", Unavailable, InDoubt),
            (502, "BadGateway", Unavailable, InDoubt),
            (504, "GatewayTimeout", Unavailable, InDoubt),
            (412, "PreconditionFailed", Conflict, Conflict),
            (404, "NoSuchUpload", NotFound, NotFound),
            (404, "NoSuchBucket", Invalid, Invalid),
            (403, "AccessDenied", Invalid, Invalid),
            (501, "NotImplemented", Invalid, Invalid),
            (400, "InvalidPart", Invalid, Invalid),
        ] {
            assert_eq!(kind(&read, status, code), of_read, "{code}");
            assert_eq!(kind(&change, status, code), of_change, "{code}");
        }
        assert_eq!(kind(&change, 200, "InternalError"), InDoubt);
    }

    #[test]
    fn a_refusal_is_an_expiry_only_once_the_stores_clock_has_reached_the_fence() {
        let fenced_until = |time| {
            let expires = UNIX_EPOCH + time;
            Request::new(Method::PUT, "k").fence(Some(Fence { expires }))
        };
        assert_eq!(
            kind(&fenced_until(NOON), 403, "AccessDenied"),
            Kind::Expired
        );
        let later = NOON + Duration::from_secs(1);
        assert_eq!(
            kind(&fenced_until(later), 403, "AccessDenied"),
            Kind::Invalid
        );
    }
}
