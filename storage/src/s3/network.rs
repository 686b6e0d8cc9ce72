//! The thread and the HTTP clients that carry requests.

use reqwest::{Certificate, ClientBuilder, NoProxy, Proxy, redirect};
use std::sync::LazyLock;
use std::time::Duration;
use tokio::runtime::{Builder, Runtime};

use crate::environment::Environment;
use crate::error::{Error, Result};

/// Moves bytes while the calling thread computes.
pub(super) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .expect("a thread can start")
});

const CONNECT_TIME: Duration = Duration::from_secs(5);
/// AWS closes an idle connection after 20 s, and a change sent on it then would be in doubt.
const IDLE_TIME: Duration = Duration::from_secs(15);

/// What HTTP clients are built from.
#[derive(Clone, Debug)]
pub(super) struct Network {
    pub environment: Environment,
    /// More CA certificates to trust: PEM text, or the path of a PEM file.
    pub ca_bundle: Option<String>,
}

impl Network {
    /// A client for URLs of this one's scheme.
    pub fn client_for(&self, url: &str) -> Result<reqwest::Client> {
        let mut builder = ClientBuilder::new()
            .user_agent(concat!("mapreduce/", env!("CARGO_PKG_VERSION")))
            .http1_only()
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIME)
            .pool_idle_timeout(IDLE_TIME)
            .no_proxy();
        let proxy_variables;
        if url.starts_with("https://") {
            builder = builder.tls_certs_merge(self.certificates()?);
            proxy_variables = ["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"];
        } else {
            // Loading the system's certificates takes time, and fails in an image that has none.
            builder = builder.tls_certs_only([]);
            proxy_variables = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"];
        }
        if let Some(proxy) = self.environment.first(&proxy_variables) {
            let exceptions = self.environment.first(&["NO_PROXY", "no_proxy"]);
            let proxy = Proxy::all(proxy)
                .map_err(|_| Error::invalid(format!("{} is no URL", proxy_variables[0])))?;
            builder = builder.proxy(proxy.no_proxy(exceptions.and_then(NoProxy::from_string)));
        }
        builder
            .build()
            .map_err(|error| Error::invalid(root_cause(&error)))
    }

    /// The certificates to trust besides the system's, of which an image may have none.
    fn certificates(&self) -> Result<Vec<Certificate>> {
        let mut certificates = Vec::new();
        for root in webpki_root_certs::TLS_SERVER_ROOT_CERTS {
            certificates.push(Certificate::from_der(root).map_err(Error::invalid)?);
        }
        if let Some(bundle) = &self.ca_bundle {
            certificates.append(&mut read_bundle(bundle)?);
        }
        Ok(certificates)
    }
}

fn read_bundle(bundle: &str) -> Result<Vec<Certificate>> {
    let pem = if bundle.contains("-----BEGIN") {
        bundle.into()
    } else {
        let unreadable = |error| Error::invalid(format!("the CA bundle {bundle}: {error}"));
        std::fs::read(bundle).map_err(unreadable)?
    };
    match Certificate::from_pem_bundle(&pem) {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        _ => Err(Error::invalid("the CA bundle holds no PEM certificate")),
    }
}

/// The innermost error. The outer ones repeat the URL, which may hold a signature.
pub(super) fn root_cause<'a>(
    mut error: &'a (dyn std::error::Error + 'static),
) -> &'a (dyn std::error::Error + 'static) {
    loop {
        // An `io::Error` skips the error that it wraps when it is asked for its source.
        let wrapped = error.downcast_ref().and_then(std::io::Error::get_ref);
        error = match (wrapped, error.source()) {
            (Some(wrapped), _) => wrapped,
            (None, Some(source)) => source,
            (None, None) => return error,
        };
    }
}
