//! The standard `OTEL_*` variables, apart from those that the exporter reads for itself.

use std::env;
use std::ffi::OsString;
use std::time::Duration;

use anyhow::{Result, bail};
use opentelemetry::KeyValue;
use opentelemetry_otlp::{
    OTEL_EXPORTER_OTLP_PROTOCOL_HTTP_PROTOBUF as PROTOCOL, OTEL_EXPORTER_OTLP_TIMEOUT_DEFAULT,
};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::resource::TelemetryResourceDetector;
use percent_encoding::percent_decode_str;
use ureq::http::Uri;

const PREFIX: &str = "OTEL_EXPORTER_OTLP_";

pub struct Variable {
    pub name: String,
    pub value: String,
}

/// An empty variable counts as unset.
fn read(name: &str) -> Option<String> {
    let value = env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

/// An option of the exporter: the one for traces, or else the one for every signal.
pub fn option(name: &str) -> Option<Variable> {
    let mut names = [format!("{PREFIX}TRACES_{name}"), format!("{PREFIX}{name}")].into_iter();
    names.find_map(|name| Some(Variable { value: read(&name)?, name }))
}

/// The specification falls back on localhost. Here nothing is sent unless it is asked for.
pub fn are_on() -> bool {
    let is = |name, word: &str| read(name).is_some_and(|value| value.eq_ignore_ascii_case(word));
    option("ENDPOINT").is_some()
        && !is("OTEL_SDK_DISABLED", "true")
        && !is("OTEL_TRACES_EXPORTER", "none")
}

/// Those that no step inherits. They hold the collector's credentials, and an agent that found
/// them could send it the brief. Those for logs or metrics alone cannot be meant for the garden.
pub fn withheld_variables() -> Vec<OsString> {
    let is_ours = |name: &OsString| {
        let option = name.to_str().and_then(|name| name.strip_prefix(PREFIX));
        option.is_some_and(|it| !it.starts_with("LOGS_") && !it.starts_with("METRICS_"))
    };
    let mut names: Vec<_> = env::vars_os().map(|(name, _)| name).filter(is_ours).collect();
    names.retain(|_| option("ENDPOINT").is_some());
    names
}

/// An error does not quote it, since it may hold a password.
pub fn endpoint() -> Result<Uri> {
    let Some(Variable { name, mut value }) = option("ENDPOINT") else {
        bail!("{PREFIX}ENDPOINT is not set");
    };
    if !name.contains("TRACES") {
        value = format!("{}/v1/traces", value.trim_end_matches('/'));
    }
    match value.parse::<Uri>() {
        Ok(url) if matches!(url.scheme_str(), Some("http" | "https")) => Ok(url),
        _ => bail!("{name} is not a URL such as http://localhost:4318"),
    }
}

pub fn check_protocol() -> Result<()> {
    match option("PROTOCOL") {
        Some(Variable { name, value }) if !value.eq_ignore_ascii_case(PROTOCOL) => bail!(
            "{name} is `{value}`, but garden speaks only {PROTOCOL}, which collectors usually take \
             on port 4318"
        ),
        _ => Ok(()),
    }
}

pub fn timeout() -> Duration {
    let millis = option("TIMEOUT").and_then(|it| it.value.parse::<u32>().ok()).filter(|it| *it > 0);
    millis.map_or(OTEL_EXPORTER_OTLP_TIMEOUT_DEFAULT, |it| Duration::from_millis(it.into()))
}

/// The SDK's own detectors decode no `%`, and let the attributes override `OTEL_SERVICE_NAME`.
pub fn resource() -> Resource {
    let decoded = |text: &str| percent_decode_str(text.trim()).decode_utf8_lossy().into_owned();
    let attributes = read("OTEL_RESOURCE_ATTRIBUTES").unwrap_or_default();
    let attributes = attributes.split(',').filter_map(|pair| pair.split_once('='));
    Resource::builder_empty()
        .with_service_name("garden")
        .with_detector(Box::new(TelemetryResourceDetector))
        .with_attributes(attributes.map(|(key, value)| KeyValue::new(decoded(key), decoded(value))))
        .with_attributes(read("OTEL_SERVICE_NAME").map(|name| KeyValue::new("service.name", name)))
        .build()
}
