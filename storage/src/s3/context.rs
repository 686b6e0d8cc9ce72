//! What reqsign may use to find credentials: our environment, and never this process's own.

use aws_lc_rs::{digest, hmac};
use bytes::Bytes;
use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{
    CommandExecute, CommandOutput, Context, Error, FileRead, HttpSend, Result, StaticEnv,
};
use std::process::Stdio;
use std::time::Duration;

use super::network::Network;

/// How long a service may take to hand out credentials.
const REPLY_TIME: Duration = Duration::from_secs(10);

pub(super) fn context(network: &Network) -> Context {
    let environment = StaticEnv {
        home_dir: network.environment.get("HOME").map(Into::into),
        envs: network.environment.variables().clone(),
    };
    Context::new()
        .with_env(environment)
        .with_file_read(Files)
        .with_http_send(network.clone())
        .with_command_execute(network.clone())
        .with_crypto(AwsLc)
}

#[derive(Debug)]
struct Files;

impl FileRead for Files {
    async fn file_read(&self, path: &str) -> Result<Vec<u8>> {
        Ok(std::fs::read(path)?)
    }
}

impl HttpSend for Network {
    async fn http_send(&self, request: http::Request<Bytes>) -> Result<http::Response<Bytes>> {
        let failed = |error: reqwest::Error| {
            Error::unexpected("no reply")
                .with_source(error)
                .set_retryable(true)
        };
        // Credentials last for hours, so there is no connection to keep.
        let client = self
            .client_for(&request.uri().to_string())
            .map_err(|error| Error::config_invalid(error.to_string()))?;
        let mut request = reqwest::Request::try_from(request).map_err(failed)?;
        *request.timeout_mut() = Some(REPLY_TIME);
        let reply = client.execute(request).await.map_err(failed)?;
        // reqsign would take this for final if it came from a container's credential service.
        if reply.status() == http::StatusCode::TOO_MANY_REQUESTS {
            return Err(Error::rate_limited("429 Too Many Requests"));
        }
        let mut head = http::Response::new(());
        *head.status_mut() = reply.status();
        *head.headers_mut() = reply.headers().clone();
        let body = reply.bytes().await.map_err(failed)?;
        Ok(head.map(|()| body))
    }
}

/// Runs a profile's `credential_process`.
impl CommandExecute for Network {
    async fn command_execute(&self, program: &str, args: &[&str]) -> Result<CommandOutput> {
        let child = tokio::process::Command::new(program)
            .args(args)
            .env_clear()
            .envs(self.environment.variables())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| Error::config_invalid(format!("cannot run {program}: {error}")))?;
        let output = child.wait_with_output().await?;
        Ok(CommandOutput {
            status: output.status.code().unwrap_or(-1),
            stdout: output.stdout,
            stderr: output.stderr,
        })
    }
}

/// The hashes of the library that TLS brings anyway.
#[derive(Debug)]
struct AwsLc;

impl CryptoProvider for AwsLc {
    fn sha1(&self, input: &[u8]) -> Result<[u8; 20]> {
        Ok(array(digest::digest(
            &digest::SHA1_FOR_LEGACY_USE_ONLY,
            input,
        )))
    }

    fn sha256(&self, input: &[u8]) -> Result<[u8; 32]> {
        Ok(array(digest::digest(&digest::SHA256, input)))
    }

    fn hmac_sha1(&self, key: &[u8], input: &[u8]) -> Result<[u8; 20]> {
        let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key);
        Ok(array(hmac::sign(&key, input)))
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> Result<[u8; 32]> {
        let key = hmac::Key::new(hmac::HMAC_SHA256, key);
        Ok(array(hmac::sign(&key, input)))
    }
}

fn array<const LENGTH: usize>(hash: impl AsRef<[u8]>) -> [u8; LENGTH] {
    hash.as_ref().try_into().expect("a hash has its length")
}
