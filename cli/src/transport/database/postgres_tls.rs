//! TLS for PostgreSQL, as libpq's `sslmode`, `sslrootcert`, `sslcert` and `sslkey` ask for it.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use tokio_postgres_rustls::MakeRustlsConnect;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use tokio_rustls::rustls::crypto::{self, WebPkiSupportedAlgorithms};
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::SubjectAltName;

use super::postgres_address::in_home;
use super::settings::{Settings, Variable};
use crate::transport::tls::{self, Identity};

/// In place of a file, this `sslrootcert` means the authorities that the system trusts.
const SYSTEM: &str = "system";

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Mode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl Mode {
    pub fn of(settings: &Settings) -> Result<Self> {
        let trusts_the_system = settings.get("sslrootcert") == Some(SYSTEM);
        let usual = if trusts_the_system { "verify-full" } else { "prefer" };
        let mode = match settings.get("sslmode").unwrap_or(usual).to_lowercase().replace('-', "").as_str() {
            "disable" => Self::Disable,
            "allow" => Self::Allow,
            "prefer" => Self::Prefer,
            // Node's driver has the second.
            "require" | "noverify" => Self::Require,
            "verifyca" => Self::VerifyCa,
            "verifyfull" => Self::VerifyFull,
            _ => {
                bail!("`sslmode` is none of disable, allow, prefer, require, verify-ca and verify-full");
            }
        };

        // Anybody can get a certificate from those authorities.
        if trusts_the_system && mode != Self::VerifyFull {
            bail!("`sslrootcert=system` needs `sslmode=verify-full`");
        }
        Ok(mode)
    }
}

/// Paths start in `folder`.
pub(super) fn connector(
    mode: Mode,
    settings: &Settings,
    folder: &Path,
    variable: Variable<'_>,
) -> Result<MakeRustlsConnect> {
    let file = |key: &str, usual: &str| match settings.get(key) {
        Some(given) => Some(folder.join(given)),
        None => in_home(&format!(".postgresql/{usual}"), variable).filter(|file| file.exists()),
    };

    let connector = || -> Result<_> {
        let authorities = match file("sslrootcert", "root.crt") {
            _ if settings.get("sslrootcert") == Some(SYSTEM) => {
                Some(rustls_native_certs::load_native_certs().certs)
            }
            Some(file) => Some(tls::certificates(&file).context("`sslrootcert`")?),
            None if mode >= Mode::VerifyCa => {
                anyhow::bail!(
                    "`sslmode` asks to verify the server, so `sslrootcert` must name a file or be `system`"
                )
            }
            None => None,
        };
        let identity = match file("sslcert", "postgresql.crt") {
            Some(certificate) => {
                let key = file("sslkey", "postgresql.key").context("`sslcert` needs an `sslkey`")?;
                Some(Identity::read(&certificate, &key)?)
            }
            None => None,
        };

        let algorithms = tls::provider().signature_verification_algorithms;
        let trust = Trust { authorities, checks_name: mode == Mode::VerifyFull, algorithms };
        Ok(MakeRustlsConnect::new(tls::trusting(Arc::new(trust), identity.as_ref())?))
    };
    connector().map_err(|error| anyhow!("{error:#}"))
}

#[derive(Debug)]
struct Trust {
    /// Without any, the connection is encrypted and the server is not verified.
    authorities: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

/// PostgreSQL's manual makes certificates that name their host only in the subject.
fn has_only_the_common_name(certificate: &CertificateDer<'_>, name: &ServerName<'_>) -> bool {
    let Ok(Certificate { tbs_certificate: own, .. }) = Certificate::from_der(certificate) else {
        return false;
    };
    let mut attributes = own.subject.0.iter().flat_map(|names| names.0.iter());
    let common_name = attributes.find(|attribute| attribute.oid == COMMON_NAME);
    matches!(own.get::<SubjectAltName>(), Ok(None))
        && common_name.is_some_and(|it| it.value.value().eq_ignore_ascii_case(name.to_str().as_bytes()))
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(authorities) = &self.authorities else { return Ok(ServerCertVerified::assertion()) };
        let (parsed, mut roots) = (ParsedCertificate::try_from(own)?, RootCertStore::empty());
        roots.add_parsable_certificates(authorities.iter().cloned());

        match verify_server_cert_signed_by_trust_anchor(&parsed, &roots, chain, now, self.algorithms.all) {
            // The certificate is itself a trusted authority. An expired one has another error.
            Err(Error::InvalidCertificate(CertificateError::Other(_))) if authorities.contains(own) => {}
            verdict => verdict?,
        }
        if self.checks_name && !has_only_the_common_name(own, name) {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, own, signed, &self.algorithms)
    }

    /// By the key alone, since rustls reads no certificate of version 1, and `openssl x509 -req` makes those.
    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key =
            Certificate::from_der(own).and_then(|it| it.tbs_certificate.subject_public_key_info.to_der());
        let key = key.map_err(|_| CertificateError::BadEncoding)?;
        crypto::verify_tls13_signature_with_raw_key(message, &key.into(), signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests;
