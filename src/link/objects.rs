//! Reads a large letter out of the object store.
//!
//! The library would make a consumer for it. A 2.9 cluster puts one in three of those on a node
//! that is down, and each then takes ten seconds to fail. So the pieces are asked for one by one.

use std::io;

use async_nats::jetstream::object_store::ObjectInfo;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use futures_util::stream;
use sha2::{Digest, Sha256};
use tokio::io::AsyncBufRead;
use tokio_util::io::StreamReader;

use super::hub::Hub;

impl Hub {
    /// It ends in an error unless the bytes have this digest.
    pub async fn read_object(
        &self,
        about: &ObjectInfo,
        digest: &str,
    ) -> io::Result<impl AsyncBufRead + Unpin> {
        let bucket = super::hub::parcels_of(&self.name);
        let pieces = self
            .jetstream
            .get_stream_no_info(format!("OBJ_{bucket}"))
            .await
            .map_err(io::Error::other)?;
        let subject = format!("$O.{bucket}.C.{}", about.nuid);
        let next = move |(left, from, mut hash): (usize, u64, Sha256)| {
            let (pieces, subject) = (pieces.clone(), subject.clone());
            async move {
                if left == 0 {
                    let is_whole =
                        digest.strip_prefix("SHA-256=") == Some(&URL_SAFE.encode(hash.finalize()));
                    return is_whole.then_some(None).ok_or_else(|| {
                        io::Error::other("its object is not the one that was sent")
                    });
                }
                let piece = pieces
                    .direct_get_next_for_subject(subject, Some(from))
                    .await
                    .map_err(io::Error::other)?;
                hash.update(&piece.payload);
                Ok(Some((piece.payload, (left - 1, piece.sequence + 1, hash))))
            }
        };
        Ok(StreamReader::new(Box::pin(stream::try_unfold((about.chunks, 1, Sha256::new()), next))))
    }
}
