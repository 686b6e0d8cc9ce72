//! Where a bucket is. The job's settings come first, then the environment, then the profile.

use mapreduce_job::S3;
use reqsign_aws_v4::Profile;
use reqwest::Url;

use crate::environment::Environment;
use crate::error::{Error, Result};

const SERVER_VARIABLES: [&str; 3] = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"];
const DEFAULT_REGION: &str = "us-east-1";
const R2_DOMAIN: &str = ".r2.cloudflarestorage.com";

pub(super) struct Endpoint {
    /// The server's URL. None stands for AWS.
    pub server: Option<String>,
    pub region: String,
    /// The bucket's URL, with no slash at its end.
    pub url: String,
    /// Cloudflare R2 refuses an upload whose chunks differ in size, and says so only at its end.
    pub demands_equal_chunks: bool,
}

impl Endpoint {
    pub fn new(
        bucket: &str,
        settings: &S3,
        environment: &Environment,
        profile: &Profile,
    ) -> Result<Self> {
        // The profile's region gives way to AWS_REGION and AWS_DEFAULT_REGION by itself.
        let region = settings.region.as_deref().or(profile.region());
        let region = region.unwrap_or(DEFAULT_REGION);
        let server = settings
            .endpoint
            .as_deref()
            .or(environment.first(&SERVER_VARIABLES))
            .or(profile.endpoint_url());
        let server = server.map(normalise).transpose()?;
        let is_virtual_host = environment.is_on("AWS_VIRTUAL_HOSTED_STYLE_REQUEST");
        let url = match &server {
            Some(server) if is_virtual_host => server.clone(),
            Some(server) => format!("{server}/{bucket}"),
            None if is_virtual_host => format!("https://{bucket}.s3.{region}.amazonaws.com"),
            None => format!("https://s3.{region}.amazonaws.com/{bucket}"),
        };
        Ok(Self {
            server,
            region: region.into(),
            demands_equal_chunks: is_r2(&url),
            url,
        })
    }
}

fn is_r2(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| url.domain().is_some_and(|name| name.ends_with(R2_DOMAIN)))
}

/// The URL as it will be sent, which is how it must be signed: with no default port, for one.
fn normalise(server: &str) -> Result<String> {
    let is_usable = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.password().is_none()
            && !server.contains(char::is_whitespace)
    };
    match Url::parse(server) {
        Ok(url) if is_usable(&url) => Ok(url.as_str().trim_end_matches('/').into()),
        _ => Err(Error::invalid(
            "the S3 endpoint must be an https:// or http:// URL with no password in it",
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn r2_is_known_by_its_host_alone() {
        assert!(is_r2("https://account.r2.cloudflarestorage.com/bucket"));
        assert!(is_r2("https://account.eu.r2.cloudflarestorage.com/bucket"));
        assert!(!is_r2("https://s3.example.com/a.r2.cloudflarestorage.com"));
    }
}
