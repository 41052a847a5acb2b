//! The thread that turns queued spans into OTLP requests.

use std::sync::Arc;

use anyhow::Result;
use opentelemetry::InstrumentationScope;
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::trace::SpanExporter as _;

use super::queue::Queue;
use super::transport::Transport;
use super::variables;

pub fn work(queue: Arc<Queue>) {
    let exporter = build(&queue);
    let scope = InstrumentationScope::builder(env!("CARGO_PKG_NAME"))
        .with_version(env!("CARGO_PKG_VERSION"))
        .build();
    loop {
        let spans = queue.take().into_iter().map(|span| span.into_data(&scope));
        match &exporter {
            Ok(exporter) => futures_executor::block_on(exporter.export(spans.collect()))
                .unwrap_or_else(|error| queue.lose(error)),
            Err(error) => queue.lose(format_args!("{error:#}")),
        }
        queue.done();
    }
}

/// It reads the variables for headers and compression itself, and retries with a backoff.
fn build(queue: &Arc<Queue>) -> Result<SpanExporter> {
    variables::check_protocol()?;
    let (endpoint, timeout) = (variables::endpoint()?, variables::timeout());
    let mut exporter = SpanExporter::builder()
        .with_http()
        .with_protocol(Protocol::HttpBinary)
        .with_endpoint(endpoint.to_string())
        .with_timeout(timeout)
        .with_http_client(Transport::new(&endpoint, timeout, queue.clone())?)
        .build()?;
    exporter.set_resource(&variables::resource());
    Ok(exporter)
}
