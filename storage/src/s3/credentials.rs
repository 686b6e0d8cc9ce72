//! Chooses where credentials come from, and signs requests with them.

use bytes::Bytes;
use http::request::Parts;
use reqsign_aws_v4::{
    AssumeRoleWithWebIdentityCredentialProvider as WebIdentity, Credential,
    DefaultCredentialProvider, ECSCredentialProvider, EnvCredentialProvider,
    IMDSv2CredentialProvider, PayloadHash, ProcessCredentialProvider, Profile, RequestSigner,
};
use reqsign_core::{Context, ProvideCredentialDyn, hash::hex_sha256, time::Timestamp};
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use super::network::root_cause;
use crate::environment::Environment;
use crate::error::{Error, Kind, Result};
use crate::store::{FENCE_LIFETIME, Fence};

const SERVICE: &str = "s3";
const KEYS: [&str; 2] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];
const WEB_IDENTITY: [&str; 2] = ["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"];
const CONTAINER: [&str; 2] = [
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
];
/// A profile with one of these has keys, a role or single sign-on.
const PROFILE_SOURCES: [&str; 4] = [
    "aws_access_key_id",
    "role_arn",
    "sso_session",
    "sso_start_url",
];

type Provider = Arc<dyn ProvideCredentialDyn<Credential = Credential>>;

/// The places that may hold credentials.
pub(super) struct Sources<'a> {
    pub environment: &'a Environment,
    pub profile: &'a Profile,
    pub region: &'a str,
    /// Whether the instance metadata service may be asked.
    pub node_role: bool,
}

impl Sources<'_> {
    /// The first source that is set up. If it then fails, we do not go on as someone else.
    fn choose(&self, bucket: &str) -> Result<Provider> {
        let is_set = |name: &&str| self.environment.get(name).is_some();
        let is_in_profile = |name: &&str| self.profile.get(name).is_some();
        if KEYS.iter().all(is_set) {
            self.check_keys()?;
            Ok(Arc::new(EnvCredentialProvider::new()))
        } else if WEB_IDENTITY.iter().all(is_set) {
            Ok(Arc::new(self.web_identity()))
        } else if PROFILE_SOURCES.iter().any(is_in_profile) {
            Ok(Arc::new(self.whole_profile()))
        } else if is_in_profile(&"credential_process") {
            Ok(Arc::new(ProcessCredentialProvider::new()))
        } else if CONTAINER.iter().any(is_set) {
            Ok(Arc::new(ECSCredentialProvider::new()))
        } else if self.node_role {
            Ok(Arc::new(self.metadata_service()))
        } else {
            Err(Error::invalid(format!(
                "no credentials for s3://{bucket}: set AWS_ACCESS_KEY_ID and \
                 AWS_SECRET_ACCESS_KEY (in a cluster, through envFrom), put some in the profile \
                 {:?} of ~/.aws, use a service account with a role, or set s3.anonymous or \
                 s3.nodeRole",
                self.profile.name()
            )))
        }
    }

    /// A Secret made with echo ends in a line break, which no header can hold.
    fn check_keys(&self) -> Result<()> {
        for name in KEYS.iter().chain(&["AWS_SESSION_TOKEN"]) {
            let value = self.environment.get(name);
            if value.is_some_and(|value| value.contains(char::is_control)) {
                let message = format!("{name} holds a line break or another control character");
                return Err(Error::invalid(message));
            }
        }
        Ok(())
    }

    /// By itself, reqsign would take the S3 server in `AWS_ENDPOINT_URL` for the token service.
    fn web_identity(&self) -> WebIdentity {
        let regional = format!("https://sts.{}.amazonaws.com", self.region);
        let endpoint = self.environment.get("AWS_ENDPOINT_URL_STS");
        WebIdentity::new().with_sts_endpoint(endpoint.unwrap_or(&regional))
    }

    fn whole_profile(&self) -> DefaultCredentialProvider {
        let builder = DefaultCredentialProvider::builder();
        if self.node_role {
            builder.imds(self.metadata_service()).build()
        } else {
            builder.no_imds().build()
        }
    }

    fn metadata_service(&self) -> IMDSv2CredentialProvider {
        let provider = IMDSv2CredentialProvider::new();
        match self.environment.get("AWS_METADATA_ENDPOINT") {
            Some(endpoint) => provider.with_endpoint(endpoint),
            None => provider,
        }
    }
}

/// Signs requests. It keeps the credentials, and renews them before they expire.
pub(super) struct Signer {
    signer: reqsign_core::Signer<Credential>,
    context: Context,
    bucket: String,
    region: String,
}

impl Signer {
    pub fn new(bucket: &str, context: Context, sources: &Sources) -> Result<Self> {
        let provider = sources.choose(bucket)?;
        let request_signer = RequestSigner::new(SERVICE, sources.region);
        Ok(Self {
            signer: reqsign_core::Signer::new(context.clone(), provider, request_signer),
            context,
            bucket: bucket.into(),
            region: sources.region.into(),
        })
    }

    /// Fails if there are no credentials to be had.
    pub async fn check(&self) -> Result<()> {
        let credential = self.signer.credential_for(None).await;
        credential.map(drop).map_err(|error| self.explain(&error))
    }

    /// Signs in the usual way, by a header.
    pub async fn sign(&self, head: &mut Parts, body: &Bytes) -> Result<()> {
        let signed = async {
            // TLS protects the bytes already, and hashing them costs a third of a sort.
            if head.uri.scheme_str() == Some("http") {
                let hash = hex_sha256(self.context.crypto_provider()?, body)?;
                head.extensions.insert(PayloadHash::new(hash)?);
            }
            self.signer.sign(head, None).await
        };
        signed.await.map_err(|error| self.explain(&error))
    }

    /// Signs in the URL, so that the store refuses the request once the fence has expired.
    pub async fn presign(&self, head: &mut Parts, fence: Fence) -> Result<()> {
        // Dated back to the fence's start, so that the time of this call plays no part.
        let start = fence.expires - FENCE_LIFETIME;
        let since_epoch = start.duration_since(UNIX_EPOCH).map_err(Error::invalid)?;
        let start = Timestamp::default() + since_epoch;
        let dated = RequestSigner::new(SERVICE, &self.region).with_time(start);
        let signer = self.signer.clone().with_request_signer(dated);
        let signed = async {
            let mut credential = signer.credential_for(Some(FENCE_LIFETIME)).await?;
            // Some sources give an empty token for none, and MinIO refuses that in a URL.
            credential.session_token.take_if(|token| token.is_empty());
            let lifetime = Some(FENCE_LIFETIME);
            signer
                .sign_with_credential(head, &credential, lifetime)
                .await
        };
        signed.await.map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &reqsign_core::Error) -> Error {
        let mut message = format!("got no credentials for s3://{}: {error}", self.bucket);
        if let Some(source) = std::error::Error::source(error) {
            message = format!("{message}: {}", root_cause(source));
        }
        if error.is_retryable() {
            Error::new(Kind::Unavailable, message)
        } else {
            Error::invalid(message)
        }
    }
}
