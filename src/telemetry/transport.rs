//! The exporter's HTTP client. It tells the queue why a request failed, which the exporter hides.

use std::fmt;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceResponse;
use prost::Message;
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use super::queue::{Queue, Setback};
use super::variables::{self, Variable};

const LONGEST_ANSWER: u64 = 1 << 20;

pub struct Transport {
    agent: Agent,
    /// Without the rest of its URL, which may hold a secret.
    collector: String,
    queue: Arc<Queue>,
}

impl Transport {
    pub fn new(endpoint: &Uri, timeout: Duration, queue: Arc<Queue>) -> Result<Self> {
        let host = endpoint.host().unwrap_or_default();
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        let is_local = host == "localhost" || address.is_ok_and(|it| it.is_loopback());
        let roots = if endpoint.scheme_str() == Some("https") { roots()? } else { Vec::new() };
        #[expect(deprecated, reason = "it has no post-quantum keys, but aws-lc is slow to build")]
        let ciphers = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(ciphers.into())
            .root_certs(RootCerts::new_with_certs(&roots));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .proxy(Proxy::try_from_env().filter(|_| !is_local))
            .timeout_global(Some(timeout))
            .http_status_as_error(false)
            // The headers are for this collector alone.
            .max_redirects(0);
        let port = endpoint.port().map(|port| format!(":{port}")).unwrap_or_default();
        let collector = format!("the collector at {host}{port}");
        Ok(Self { agent: config.build().into(), collector, queue })
    }

    fn post(&self, request: Request<Bytes>) -> Result<Response<Bytes>, ureq::Error> {
        let (head, body) = request.into_parts();
        let (head, body) = self.agent.run(Request::from_parts(head, &body[..]))?.into_parts();
        let body = body.into_with_config().limit(LONGEST_ANSWER).read_to_vec()?;
        Ok(Response::from_parts(head, body.into()))
    }
}

fn roots() -> Result<Vec<Certificate<'static>>> {
    let found = match variables::option("CERTIFICATE") {
        None => rustls_native_certs::load_native_certs(),
        Some(Variable { name, value }) => {
            let found = rustls_native_certs::load_certs_from_paths(Some(Path::new(&value)), None);
            ensure!(!found.certs.is_empty(), "{name}: no certificate can be read from {value}");
            found
        }
    };
    Ok(found.certs.iter().map(|der| Certificate::from_der(der).to_owned()).collect())
}

#[async_trait::async_trait]
impl HttpClient for Transport {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let (answer, collector) = (self.post(request), &self.collector);
        self.queue.attempted(match &answer {
            Err(error) => Some(Setback::Unreachable(format!("cannot reach {collector}: {error}"))),
            Ok(answer) if answer.status().is_success() => None,
            Ok(answer) => Some(Setback::Refused(format!("{collector} said {}", answer.status()))),
        });
        let answer = answer?;
        let verdict = ExportTraceServiceResponse::decode(&answer.body()[..]).ok();
        let rejected = verdict.and_then(|it| it.partial_success).map_or(0, |it| it.rejected_spans);
        if answer.status().is_success() && rejected > 0 {
            self.queue.lose(format_args!("{collector} rejected {rejected} of them"));
        }
        Ok(answer)
    }
}

impl fmt::Debug for Transport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.collector)
    }
}
