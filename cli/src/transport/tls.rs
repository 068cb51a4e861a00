//! Whom a TLS connection trusts, and how it proves who is calling.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustls_platform_verifier::Verifier;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::client::verify_server_name;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio_rustls::rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme, crypto,
};

pub const HTTP2: &[u8] = b"h2";

/// A client certificate with its key.
#[derive(Clone)]
pub struct Identity(Arc<CertifiedKey>);

impl Identity {
    pub fn read(certificate: &Path, key: &Path) -> Result<Self> {
        let chain = certificates(certificate)?;
        let secret =
            PrivateKeyDer::from_pem_file(key).with_context(|| unreadable(key, "an unencrypted key"))?;
        let pair = CertifiedKey::from_der(chain, secret, &provider());
        let mismatch = || format!("{}: this is not the key of {}", key.display(), certificate.display());
        Ok(Self(Arc::new(pair.with_context(mismatch)?)))
    }
}

fn unreadable(file: &Path, what: &str) -> String {
    format!("{}: cannot read {what} in PEM", file.display())
}

/// At least one.
pub fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let all = CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let all = all.with_context(|| unreadable(file, "a certificate"))?;
    ensure!(!all.is_empty(), unreadable(file, "a certificate"));
    Ok(all)
}

#[allow(deprecated, reason = "the provider with post-quantum key exchange needs a C++ toolchain to build")]
pub fn provider() -> Arc<crypto::CryptoProvider> {
    Arc::new(crypto::ring::default_provider())
}

/// For HTTPS.
pub fn config(identity: Option<&Identity>) -> Result<Arc<ClientConfig>, Error> {
    let mut config = trusting(Arc::new(Trust(Verifier::new(provider())?)), identity)?;
    config.alpn_protocols = vec![HTTP2.to_vec(), b"http/1.1".to_vec()];
    Ok(Arc::new(config))
}

pub fn trusting(
    trust: Arc<dyn ServerCertVerifier>,
    identity: Option<&Identity>,
) -> Result<ClientConfig, Error> {
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    let builder = builder.dangerous().with_custom_certificate_verifier(trust);
    Ok(match identity {
        Some(Identity(pair)) => {
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(pair.clone())))
        }
        None => builder.with_no_client_auth(),
    })
}

/// The system's verdict. Like curl, it also takes a server whose own certificate is a trusted authority,
/// which is what `openssl req -x509` makes.
#[derive(Debug)]
struct Trust(Verifier);

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.0.verify_server_cert(own, chain, name, ocsp, now) {
            // Dates are checked first and have errors of their own, so an expired one does not come here.
            Err(Error::InvalidCertificate(CertificateError::Other(_)))
                if rustls_native_certs::load_native_certs().certs.contains(own) =>
            {
                verify_server_name(&ParsedCertificate::try_from(own)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.0.verify_tls12_signature(message, own, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.0.verify_tls13_signature(message, own, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_verify_schemes()
    }
}
