//! The S3 client: its settings, its errors, and the two requests that object_store lacks.

use backon::{ExponentialBuilder, Retryable};
use mapreduce_job::S3;
use mapreduce_protocol::Staged;
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Setting, AwsAuthorizer};
use object_store::client::{
    HttpClient, HttpConnector, HttpRequest, HttpRequestBody, ReqwestConnector,
};
use object_store::{BackoffConfig, Certificate, ClientOptions, RetryConfig, path::Path};
use serde::Deserialize;
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;
use tokio::runtime::{Builder, Runtime};

use crate::{Error, Kind, Result};

/// Moves bytes while the calling thread computes.
pub(super) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .expect("a thread can start")
});

const PROBE_TIME: Duration = Duration::from_secs(6);

/// The pauses before `times` repeats of a request. Each is twice the last.
pub(super) fn pauses(first_millis: u64, times: usize) -> ExponentialBuilder {
    ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(first_millis))
        .with_max_times(times)
}

/// Any of these keeps object_store from asking the instance metadata service.
const CREDENTIAL_SOURCES: [&[&str]; 4] = [
    &["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"],
    &["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"],
    &["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"],
    &[
        "AWS_CONTAINER_CREDENTIALS_FULL_URI",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
    ],
];

#[derive(Clone)]
pub(crate) struct Bucket {
    pub(super) client: AmazonS3,
    pub(super) name: Arc<str>,
    direct: Arc<Direct>,
}

/// What a request of our own needs.
struct Direct {
    options: ClientOptions,
    http: OnceLock<HttpClient>,
    url: String,
    region: String,
    anonymous: bool,
}

/// Keeps the text as it is; `Path::from` would name another key.
pub(super) fn key(path: &str) -> Result<Path> {
    Path::parse(path).map_err(invalid)
}

fn invalid(message: impl std::fmt::Display) -> Error {
    Error::new(Kind::Invalid, message)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The S3 server that these settings or the environment name. None stands for AWS.
pub fn endpoint(settings: Option<&S3>) -> Option<String> {
    let from_environment = || {
        ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"]
            .into_iter()
            .find_map(variable)
    };
    let named = settings
        .and_then(|settings| settings.endpoint.clone())
        .or_else(from_environment);
    named.map(|url| url.trim_end_matches('/').into())
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source())
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}

fn client_options(settings: &S3, plain_http: bool) -> Result<ClientOptions> {
    let mut options = ClientOptions::new()
        .with_timeout_disabled()
        .with_read_timeout(Duration::from_secs(60))
        .with_allow_http(plain_http);
    // An image may have no CA files, and the client then fails to build even for plain HTTP.
    let roots = webpki_root_certs::TLS_SERVER_ROOT_CERTS
        .iter()
        .take(if plain_http { 1 } else { usize::MAX });
    let mut certificates = roots
        .map(|root| Certificate::from_der(root))
        .collect::<object_store::Result<Vec<_>>>()
        .map_err(invalid)?;
    if let Some(bundle) = settings
        .ca_bundle
        .clone()
        .or_else(|| variable("AWS_CA_BUNDLE").filter(|_| !plain_http))
    {
        let pem = if bundle.contains("-----BEGIN") {
            bundle.into_bytes()
        } else {
            std::fs::read(&bundle).map_err(Error::at(format!("the CA bundle {bundle}")))?
        };
        let own = Certificate::from_pem_bundle(&pem)
            .ok()
            .filter(|own| !own.is_empty());
        certificates.extend(own.ok_or_else(|| invalid("the CA bundle holds no PEM certificate"))?);
    }
    for certificate in certificates {
        options = options.with_root_certificate(certificate);
    }
    Ok(options)
}

impl Bucket {
    pub(crate) fn connect(name: &str, settings: &S3) -> Result<Self> {
        let mut builder = AmazonS3Builder::from_env().with_bucket_name(name);
        let is_on = |setting| builder.get_config_value(&setting).as_deref() == Some("true");
        let (virtual_host, anonymous) = (
            is_on(Setting::VirtualHostedStyleRequest),
            settings.anonymous.unwrap_or(is_on(Setting::SkipSignature)),
        );
        let is_set = |names: &&[&str]| names.iter().all(|name| variable(name).is_some());
        if !anonymous && settings.node_role != Some(true) && !CREDENTIAL_SOURCES.iter().any(is_set)
        {
            return Err(invalid(format!(
                "no credentials for s3://{name}: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (in a cluster, through envFrom), \
                 use a service account with a role, or set s3.anonymous or s3.nodeRole"
            )));
        }
        let region = settings
            .region
            .clone()
            .or_else(|| variable("AWS_REGION"))
            .or_else(|| variable("AWS_DEFAULT_REGION"));
        let region = region.unwrap_or_else(|| "us-east-1".into());
        let endpoint = endpoint(Some(settings));
        let url = match &endpoint {
            Some(endpoint) if virtual_host => endpoint.clone(),
            Some(endpoint) => format!("{endpoint}/{name}"),
            None => format!("https://s3.{region}.amazonaws.com/{name}"),
        };
        if !url::Url::parse(&url)
            .is_ok_and(|url| url.scheme().starts_with("http") && url.password().is_none())
            || url.contains(char::is_whitespace)
        {
            return Err(invalid(
                "the S3 endpoint must be an https:// or http:// URL with no password in it",
            ));
        }
        // A Secret made with echo ends in a line break, which no header can hold.
        for name in CREDENTIAL_SOURCES[0].iter().chain(&["AWS_SESSION_TOKEN"]) {
            if variable(name).is_some_and(|value| value.contains(char::is_control)) {
                return Err(invalid(format!(
                    "{name} holds a line break or another control character"
                )));
            }
        }
        let plain_http = url.starts_with("http://");
        if let Some(endpoint) = endpoint {
            builder = builder.with_config(Setting::S3Endpoint, endpoint);
        }
        if !plain_http {
            // TLS protects the bytes already, and hashing them costs a third of a sort.
            builder = builder.with_unsigned_payload(true);
        }
        let options = client_options(settings, plain_http)?;
        let backoff = BackoffConfig {
            init_backoff: Duration::from_millis(50),
            max_backoff: Duration::from_secs(5),
            base: 2.0,
        };
        let retry = RetryConfig {
            backoff,
            max_retries: 40,
            retry_timeout: Duration::from_secs(60),
        };
        let builder = builder
            .with_region(&region)
            .with_skip_signature(anonymous)
            .with_client_options(options.clone())
            .with_retry(retry);
        let client = builder
            .build()
            .map_err(|error| invalid(format!("s3://{name}: {}", root_cause(&error))))?;
        Ok(Self {
            client,
            name: name.into(),
            direct: Arc::new(Direct {
                options,
                http: OnceLock::new(),
                url,
                region,
                anonymous,
            }),
        })
    }

    /// For `map_err`. Only the code and message of a reply are kept: the rest can repeat credentials.
    pub(super) fn at(&self, path: &str) -> impl FnOnce(object_store::Error) -> Error + use<> {
        let url = format!("s3://{}/{path}", self.name);
        move |error| {
            use object_store::Error::*;
            let text = root_cause(&error);
            let tag = |name: &str| {
                Some(
                    text.split_once(&format!("<{name}>"))?
                        .1
                        .split_once(&format!("</{name}>"))?
                        .0,
                )
            };
            let refused = text.contains("status code: 4")
                && !text.contains("status code: 429")
                && tag("Code") != Some("RequestTimeout");
            let (kind, hint) = match error {
                NotFound { .. } if tag("Code") != Some("NoSuchBucket") => (Kind::NotFound, ""),
                AlreadyExists { .. } | Precondition { .. } => (Kind::Conflict, ""),
                _ if text.contains("status code: 403") || text.contains("status code: 401") => (
                    Kind::Invalid,
                    "; check the credentials and what they may do",
                ),
                _ if text.contains("redirect") => (
                    Kind::Invalid,
                    "; set s3.region or AWS_REGION to the bucket's region",
                ),
                Generic { .. } if !refused => (Kind::Unavailable, ""),
                _ => (Kind::Invalid, ""),
            };
            let cause = tag("Code").map(|code| {
                format!(
                    "{code}: {}",
                    tag("Message").unwrap_or_default().trim_end_matches('.')
                )
            });
            Error::new(
                kind,
                format!(
                    "{url}: {}{hint}",
                    cause.unwrap_or_else(|| text.chars().take(300).collect())
                ),
            )
        }
    }

    async fn get(&self, query: &str, signed: bool) -> Result<object_store::client::HttpResponse> {
        let direct = &*self.direct;
        let mut request = HttpRequest::new(HttpRequestBody::empty());
        *request.uri_mut() = format!("{}?{query}", direct.url)
            .parse::<http::Uri>()
            .map_err(invalid)?;
        if signed && !direct.anonymous {
            let credential = self
                .client
                .credentials()
                .get_credential()
                .await
                .map_err(self.at(""))?;
            AwsAuthorizer::new(&credential, "s3", &direct.region)
                .try_authorize(&mut request, None)
                .map_err(self.at(""))?;
        }
        let http = direct.http.get_or_init(|| {
            ReqwestConnector::default()
                .connect(&direct.options)
                .expect("these options built a client before")
        });
        let unreachable = |error| {
            Error::new(
                Kind::Unavailable,
                format!(
                    "cannot reach the S3 endpoint {}: {}",
                    direct.url,
                    root_cause(&error)
                ),
            )
        };
        http.execute(request).await.map_err(unreachable)
    }

    /// Any reply will do. The client proper retries for a minute, which suits only a job under way.
    pub(super) async fn probe(&self) -> Result<()> {
        let late = |what| {
            Error::new(
                Kind::Unavailable,
                format!("{what} within {} s", PROBE_TIME.as_secs()),
            )
        };
        let reply = (|| self.get("location", false)).retry(pauses(125, 4));
        tokio::time::timeout(PROBE_TIME, reply)
            .await
            .map_err(|_| {
                late(format!(
                    "cannot reach the S3 endpoint {}: no answer",
                    self.direct.url
                ))
            })??;
        if !self.direct.anonymous {
            let credential =
                tokio::time::timeout(PROBE_TIME, self.client.credentials().get_credential()).await;
            credential
                .map_err(|_| late(format!("got no credentials for s3://{}", self.name)))?
                .map_err(self.at(""))?;
        }
        Ok(())
    }

    /// ListMultipartUploads. It finds even an upload whose writer died before it could tell anyone.
    pub(super) async fn list_uploads(&self, prefix: &str) -> Result<Vec<Staged>> {
        #[derive(Deserialize, Default)]
        #[serde(rename_all = "PascalCase", default)]
        struct Listing {
            upload: Vec<Open>,
            is_truncated: bool,
            next_key_marker: String,
            next_upload_id_marker: String,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Open {
            key: String,
            upload_id: String,
        }
        let (mut found, mut page) = (Vec::new(), Listing::default());
        loop {
            let pairs = [
                ("prefix", prefix),
                ("key-marker", &page.next_key_marker),
                ("upload-id-marker", &page.next_upload_id_marker),
            ];
            let query = url::form_urlencoded::Serializer::new(String::from("uploads="))
                .extend_pairs(pairs.iter().filter(|pair| !pair.1.is_empty()))
                .finish();
            let failed = |kind, why: &dyn std::fmt::Display| {
                Error::new(
                    kind,
                    format!(
                        "cannot list the open uploads of s3://{}/{prefix}: {why}",
                        self.name
                    ),
                )
            };
            let fetch = || async {
                let reply = self.get(&query.replace('+', "%20"), true).await?;
                match reply.status() {
                    status if status.is_success() => reply
                        .into_body()
                        .bytes()
                        .await
                        .map_err(|error| failed(Kind::Unavailable, &root_cause(&error))),
                    status => Err(failed(
                        if status.is_server_error() {
                            Kind::Unavailable
                        } else {
                            Kind::Invalid
                        },
                        &status,
                    )),
                }
            };
            let body = fetch.retry(pauses(50, 8)).when(Error::is_transient).await?;
            page = quick_xml::de::from_reader(&body[..])
                .map_err(|error| failed(Kind::Invalid, &error))?;
            let staged = |open: Open| Staged {
                url: format!("s3://{}/{}", self.name, open.key),
                upload: open.upload_id,
                ..Staged::default()
            };
            found.extend(page.upload.drain(..).map(staged));
            if !page.is_truncated {
                return Ok(found);
            }
        }
    }
}
