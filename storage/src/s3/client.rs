//! Signs and sends the requests to one bucket.

use http::header::CONNECTION;
use http::request::Parts;
use http::{HeaderValue, Method};
use mapreduce_job::S3;
use reqsign_aws_v4::SharedConfig;
use std::time::Duration;
use tokio::time::timeout;

use super::clock::StoreClock;
use super::context::context;
use super::credentials::{Signer, Sources};
use super::endpoint::Endpoint;
use super::network::{Network, RUNTIME, root_cause};
use super::reply::{Reply, no_clear_answer};
use super::request::Request;
use crate::environment::Environment;
use crate::error::{Error, Kind, Result};
use crate::retries::{Retries, repeat};

/// How long an endpoint has to show that it exists.
const CHECK_TIME: Duration = Duration::from_secs(6);
/// A request gets time to send its body at this speed.
const SLOWEST_BYTES_PER_SECOND: u64 = 128 << 10;
/// The variables that say how new objects are encrypted, and the headers that pass them on.
const ENCRYPTION: [(&str, &str); 3] = [
    ("AWS_SERVER_SIDE_ENCRYPTION", "x-amz-server-side-encryption"),
    (
        "AWS_SSE_KMS_KEY_ID",
        "x-amz-server-side-encryption-aws-kms-key-id",
    ),
    (
        "AWS_SSE_BUCKET_KEY_ENABLED",
        "x-amz-server-side-encryption-bucket-key-enabled",
    ),
];

pub(super) struct Client {
    bucket: String,
    environment: Environment,
    http: reqwest::Client,
    /// None for an anonymous client.
    signer: Option<Signer>,
    pub endpoint: Endpoint,
    pub clock: StoreClock,
    pub retries: Retries,
}

impl Client {
    pub fn new(
        bucket: &str,
        settings: &S3,
        environment: &Environment,
        retries: Retries,
    ) -> Result<Self> {
        refuse_customer_key(environment)?;
        let ca_bundle = settings.ca_bundle.as_deref();
        let network = Network {
            environment: environment.clone(),
            ca_bundle: ca_bundle
                .or(environment.get("AWS_CA_BUNDLE"))
                .map(Into::into),
        };
        let context = context(&network);
        let profile = RUNTIME
            .block_on(SharedConfig::new().load(&context))
            .map_err(|error| Error::invalid(format!("cannot read the AWS profiles: {error}")))?;
        let endpoint = Endpoint::new(bucket, settings, environment, &profile)?;
        let sources = Sources {
            environment,
            profile: &profile,
            region: &endpoint.region,
            node_role: settings.node_role == Some(true),
        };
        let is_anonymous = settings
            .anonymous
            .unwrap_or(environment.is_on("AWS_SKIP_SIGNATURE"));
        let signer = if is_anonymous {
            None
        } else {
            Some(Signer::new(bucket, context, &sources)?)
        };
        Ok(Self {
            bucket: bucket.into(),
            environment: environment.clone(),
            http: network.client_for(&endpoint.url)?,
            signer,
            endpoint,
            clock: StoreClock::default(),
            retries,
        })
    }

    /// The URL of a key, as users write it.
    pub fn url(&self, key: &str) -> String {
        format!("s3://{}/{key}", self.bucket)
    }

    /// A request that creates an object, or starts its upload.
    pub fn create(&self, method: Method, key: &str) -> Request {
        let mut request = Request::new(method, key);
        for (variable, header) in ENCRYPTION {
            if let Some(value) = self.environment.get(variable) {
                request = request.header(header, value);
            }
        }
        request
    }

    /// Fails within seconds unless the endpoint gives some reply and there are credentials.
    pub async fn check(&self) -> Result<()> {
        let request = Request::to_bucket(Method::GET, "").query("location", "");
        let unsigned = || async {
            self.transmit(&request, request.head(&self.endpoint.url)?)
                .await
        };
        let reply = timeout(CHECK_TIME, repeat(Retries::Brief.patience(), unsigned)).await;
        reply.map_err(|_| self.unreachable(Kind::Unavailable, &silent_for(CHECK_TIME)))??;
        match &self.signer {
            Some(signer) => repeat(Retries::Brief.patience(), || signer.check()).await,
            None => Ok(()),
        }
    }

    /// Repeats an operation that is safe to repeat, for as long as this client's retries say.
    pub async fn repeat<T, Try>(&self, operation: impl FnMut() -> Try) -> Result<T>
    where
        Try: Future<Output = Result<T>>,
    {
        repeat(self.retries.patience(), operation).await
    }

    /// Sends a request that is safe to repeat, until it has a clear answer.
    pub async fn send(&self, request: &Request) -> Result<Reply> {
        self.repeat(|| self.send_once(request)).await
    }

    /// Sends a request once. Any reply but a success is an error.
    pub async fn send_once(&self, request: &Request) -> Result<Reply> {
        self.exchange(request).await?.success(request)
    }

    /// Sends a request once, and returns the reply whatever its status.
    pub async fn exchange(&self, request: &Request) -> Result<Reply> {
        let mut head = request.head(&self.endpoint.url)?;
        if self.requester_pays() {
            let payer = HeaderValue::from_static("requester");
            head.headers.insert("x-amz-request-payer", payer);
        }
        match (&self.signer, request.fence) {
            (Some(signer), Some(fence)) => signer.presign(&mut head, fence).await?,
            (Some(signer), None) => signer.sign(&mut head, &request.body).await?,
            (None, _) => {}
        }
        if !request.keep_alive {
            // Added after the signing, since proxies change this header.
            head.headers
                .insert(CONNECTION, HeaderValue::from_static("close"));
        }
        // The store would refuse it too, but not from an anonymous client.
        if let (Some(fence), Some(now)) = (request.fence, self.clock.lower_bound())
            && now >= fence.expires
        {
            let url = self.url(&request.subject);
            let message = format!("{url}: the claim's fence expired before the change was sent");
            return Err(Error::new(Kind::Expired, message));
        }
        self.transmit(request, head).await
    }

    fn requester_pays(&self) -> bool {
        const PAYER: &str = "AWS_REQUEST_PAYER";
        self.environment.is_on(PAYER) || self.environment.get(PAYER) == Some("requester")
    }

    async fn transmit(&self, request: &Request, head: Parts) -> Result<Reply> {
        let signed = http::Request::from_parts(head, request.body.clone());
        let signed = signed
            .try_into()
            .map_err(|error| self.unreachable(Kind::Invalid, root_cause(&error)))?;
        let sending = Duration::from_secs(request.body.len() as u64 / SLOWEST_BYTES_PER_SECOND);
        let silence = self.retries.silence();
        let mut response = self
            .await_store(request, sending + silence, self.http.execute(signed))
            .await?;
        let mut reply = Reply {
            url: self.url(&request.subject),
            status: response.status(),
            headers: std::mem::take(response.headers_mut()),
            body: Vec::new(),
        };
        if let Some(date) = reply.date() {
            self.clock.observe(date);
        }
        while let Some(bytes) = self.await_store(request, silence, response.chunk()).await? {
            reply.body.push(bytes);
        }
        Ok(reply)
    }

    /// Waits for the next thing that the store should send.
    async fn await_store<T>(
        &self,
        request: &Request,
        limit: Duration,
        next: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T> {
        let error = match timeout(limit, next).await {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => error,
            Err(_) => return Err(self.unreachable(no_clear_answer(request), &silent_for(limit))),
        };
        let cause = root_cause(&error);
        let kind = match cause.downcast_ref() {
            Some(rustls::Error::InvalidCertificate(_)) => Kind::Invalid,
            _ if error.is_connect() => Kind::Unavailable,
            _ => no_clear_answer(request),
        };
        Err(self.unreachable(kind, cause))
    }

    fn unreachable(&self, kind: Kind, cause: &(impl std::fmt::Display + ?Sized)) -> Error {
        let url = &self.endpoint.url;
        Error::new(kind, format!("cannot reach the S3 endpoint {url}: {cause}"))
    }
}

/// We never send such a key, and a store may then keep objects that the key does not protect.
fn refuse_customer_key(environment: &Environment) -> Result<()> {
    if environment.get("AWS_SERVER_SIDE_ENCRYPTION") != Some("sse-c") {
        return Ok(());
    }
    Err(Error::invalid(
        "AWS_SERVER_SIDE_ENCRYPTION is sse-c, but encryption with a customer's key is not \
         supported; use AES256 or aws:kms",
    ))
}

fn silent_for(time: Duration) -> String {
    format!("no answer within {} s", time.as_secs())
}
