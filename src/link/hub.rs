//! What a garden's name has on the server. Each part is made if it is missing and never changed,
//! so an operator may make it first, with other limits.

use std::time::Duration;

use anyhow::{Context as _, Result};
use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::object_store::{self, ObjectStore};
use async_nats::jetstream::stream::{self, DiscardPolicy, RetentionPolicy, Stream};
use async_nats::jetstream::{self, Context, ErrorCode, kv};

use super::Queue;
use crate::model::GardenName;

/// A letter whose receiver dies before its commit is delivered again after this long.
pub const ACK_WAIT: Duration = Duration::from_secs(3);
/// On a cluster. One of them may be lost.
const REPLICAS: usize = 3;

#[derive(Clone)]
pub struct Hub {
    pub jetstream: Context,
    pub name: GardenName,
    pub letters: Stream,
    pub claims: kv::Store,
    pub parcels: ObjectStore,
}

pub fn stream_of(garden: &GardenName) -> String {
    format!("promptran-{garden}")
}

pub fn parcels_of(garden: &GardenName) -> String {
    format!("promptran-{garden}-parcels")
}

/// Whether the server refused a request with this code.
pub fn is_refusal(error: &(dyn std::error::Error + 'static), code: ErrorCode) -> bool {
    use jetstream::context::{
        CreateStreamError, CreateStreamErrorKind, GetStreamError, GetStreamErrorKind,
    };
    let refusal =
        match (error.downcast_ref::<CreateStreamError>(), error.downcast_ref::<GetStreamError>()) {
            (Some(error), _) if let CreateStreamErrorKind::JetStream(refusal) = error.kind() => {
                refusal
            }
            (_, Some(error)) if let GetStreamErrorKind::JetStream(refusal) = error.kind() => {
                refusal
            }
            _ => return false,
        };
    refusal.error_code() == code
}

impl Hub {
    pub async fn open(jetstream: Context, name: &GardenName) -> Result<Self> {
        let config = |num_replicas| stream::Config {
            name: stream_of(name),
            subjects: vec![Queue::every_subject(name)],
            retention: RetentionPolicy::WorkQueue,
            // When the server is full, letters wait in their outboxes.
            discard: DiscardPolicy::New,
            num_replicas,
            ..stream::Config::default()
        };
        let letters = match jetstream.get_or_create_stream(config(REPLICAS)).await {
            Err(error) if is_refusal(&error, ErrorCode::STREAM_REPLICAS_NOT_SUPPORTED) => {
                jetstream.create_stream(config(1)).await
            }
            found => found,
        };
        let letters =
            letters.with_context(|| format!("cannot open the stream {}", stream_of(name)))?;
        let num_replicas = letters.cached_info().config.num_replicas;

        // The library's own way to make a bucket asks for more than a 2.9 server tells.
        let bucket = format!("promptran-{name}-claims");
        let config = stream::Config {
            name: format!("KV_{bucket}"),
            subjects: vec![format!("$KV.{bucket}.>")],
            max_messages_per_subject: 1,
            discard: DiscardPolicy::New,
            allow_rollup: true,
            num_replicas,
            ..stream::Config::default()
        };
        let no_claims = || format!("cannot open the bucket {bucket}");
        jetstream.get_or_create_stream(config).await.with_context(no_claims)?;
        let claims = jetstream.get_key_value(&bucket).await.with_context(no_claims)?;

        let bucket = parcels_of(name);
        let parcels = match jetstream.get_object_store(&bucket).await {
            Ok(found) => found,
            Err(_) => {
                let config = object_store::Config { bucket, num_replicas, ..Default::default() };
                jetstream
                    .create_object_store(config)
                    .await
                    .context("cannot open the object store")?
            }
        };
        Ok(Self { jetstream, name: name.clone(), letters, claims, parcels })
    }

    /// The workers of a pool share it, and the server gives each letter to one of them.
    pub async fn consumer(&self, queue: &Queue) -> Result<PullConsumer> {
        let config = pull::Config {
            durable_name: Some(queue.consumer()),
            filter_subject: queue.subject(&self.name, "*"),
            ack_wait: ACK_WAIT,
            ..pull::Config::default()
        };
        let found = self.letters.get_or_create_consumer(&queue.consumer(), config).await;
        found.with_context(|| format!("cannot open the consumer {queue}"))
    }
}
