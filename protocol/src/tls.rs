//! Mutual TLS.
//!
//! Each job has its own CA, whose key is dropped once it has signed the pods' certificate.

use anyhow::{Context, Result};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose as Usage, IsCa, Issuer,
    KeyPair, KeyUsagePurpose,
};
use std::path::Path;
use tonic::transport::{Certificate, ClientTlsConfig, Identity, ServerTlsConfig};

/// The name in every job's certificate. The CA tells jobs apart, so pods can be dialled by address.
pub const JOB_NAME: &str = "job.mapreduce.dev";

/// A certificate and its key, with the CA that the other side must have a certificate from.
#[derive(Clone)]
pub struct Credentials {
    ca: String,
    certificate: String,
    key: String,
}

/// A CA that can sign.
pub struct Authority {
    certificate: String,
    issuer: Issuer<'static, KeyPair>,
}

/// What a certificate may be used for.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "TLS's own terms")]
pub enum Role {
    Client,
    Server,
    Both,
}

impl Authority {
    /// A new CA.
    pub fn generate() -> Result<Self> {
        let mut params = CertificateParams::default();
        params
            .distinguished_name
            .push(DnType::CommonName, "mapreduce job CA");
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let key = KeyPair::generate()?;
        Ok(Self {
            certificate: params.self_signed(&key)?.pem(),
            issuer: Issuer::new(params, key),
        })
    }

    /// The CA in a mounted Secret of the type kubernetes.io/tls.
    pub fn load(folder: &Path) -> Result<Self> {
        let certificate = read(&folder.join("tls.crt"))?;
        let key = KeyPair::from_pem(&read(&folder.join("tls.key"))?)?;
        Ok(Self {
            issuer: Issuer::from_ca_cert_pem(&certificate, key)?,
            certificate,
        })
    }

    /// Signs a new certificate for `name`. It lasts as long as any job could.
    pub fn issue(&self, name: &str, role: Role) -> Result<Credentials> {
        let mut params = CertificateParams::new([name.to_owned()])?;
        params.distinguished_name.push(DnType::CommonName, name);
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = match role {
            Role::Client => vec![Usage::ClientAuth],
            Role::Server => vec![Usage::ServerAuth],
            Role::Both => vec![Usage::ClientAuth, Usage::ServerAuth],
        };
        let key = KeyPair::generate()?;
        let certificate = params.signed_by(&key, &self.issuer)?.pem();
        Ok(Credentials {
            ca: self.certificate.clone(),
            certificate,
            key: key.serialize_pem(),
        })
    }
}

fn read(path: &Path) -> Result<String> {
    std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

impl Credentials {
    /// The names of the files that hold the credentials called `name`.
    pub fn file_names(name: &str) -> [String; 3] {
        ["ca", "crt", "key"].map(|suffix| format!("{name}.{suffix}"))
    }

    /// File names and contents, as [`Self::load`] reads them.
    pub fn into_files(self, name: &str) -> impl Iterator<Item = (String, String)> {
        Self::file_names(name)
            .into_iter()
            .zip([self.ca, self.certificate, self.key])
    }

    /// Reads the credentials called `name` from a folder.
    pub fn load(folder: &Path, name: &str) -> Result<Self> {
        let [ca, certificate, key] = Self::file_names(name).map(|file| read(&folder.join(file)));
        Ok(Self {
            ca: ca?,
            certificate: certificate?,
            key: key?,
        })
    }

    pub(crate) fn server(&self) -> ServerTlsConfig {
        ServerTlsConfig::new()
            .identity(self.identity())
            .client_ca_root(Certificate::from_pem(&self.ca))
    }

    pub(crate) fn client(&self, server_name: &str) -> ClientTlsConfig {
        ClientTlsConfig::new()
            .identity(self.identity())
            .ca_certificate(Certificate::from_pem(&self.ca))
            .domain_name(server_name)
    }

    fn identity(&self) -> Identity {
        Identity::from_pem(&self.certificate, &self.key)
    }
}
