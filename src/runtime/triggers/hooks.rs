//! `When posted`: `POST /hooks/NAME` or a path of its own, answered only once its message is on disk.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4};
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::{Router, routing};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use tokio::sync::{Semaphore, mpsc, oneshot, watch};

use super::Source;
use crate::engine::Incoming;
use crate::model::{HOOK_SECRET, limit};
use crate::protocol::{Delivery, Respond, Response};
use crate::runtime::Runtime;

pub const DEFAULT_ADDRESS: SocketAddr =
    SocketAddr::V4(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 7878));
const SIGNATURE: &str = "x-hub-signature-256";
const DELIVERY_IDS: [&str; 3] = ["x-github-delivery", "idempotency-key", "x-delivery-id"];
/// A signature can be checked only after the body is read, so strangers' bodies are bounded in
/// number and in time.
const BODIES_AT_ONCE: usize = 16;
const BODY_TIME: Duration = Duration::from_secs(30);

#[derive(Clone)]
struct Hook {
    secret: String,
    sources: Vec<Source>,
}

pub struct Post {
    message: Incoming,
    respond: Respond,
}

pub(super) struct Hooks {
    pub posts: mpsc::UnboundedReceiver<Post>,
    endpoint: Endpoint,
    hooks: watch::Sender<HashMap<String, Hook>>,
    wanted: SocketAddr,
    bound: Option<SocketAddr>,
}

#[derive(Clone)]
struct Endpoint {
    hooks: watch::Receiver<HashMap<String, Hook>>,
    posts: mpsc::UnboundedSender<Post>,
    bodies: Arc<Semaphore>,
}

impl Hooks {
    pub fn new(wanted: SocketAddr) -> Self {
        let (sender, posts) = mpsc::unbounded_channel();
        let hooks = watch::Sender::default();
        let endpoint = Endpoint {
            hooks: hooks.subscribe(),
            posts: sender,
            bodies: Semaphore::new(BODIES_AT_ONCE).into(),
        };
        Self { posts, endpoint, hooks, wanted, bound: None }
    }

    pub fn address(&self) -> Option<SocketAddr> {
        self.bound
    }

    /// Listens once there is a hook with a secret. Gives warnings.
    pub fn arm(&mut self, posted: HashMap<String, Vec<Source>>) -> Vec<String> {
        let (mut hooks, mut warnings) = (HashMap::<_, Hook>::new(), Vec::new());
        for (name, sources) in posted {
            let own = format!(
                "{HOOK_SECRET}_{}",
                name.trim_matches('/').to_uppercase().replace(['-', '/', '.', '+'], "_")
            );
            let path = if name.starts_with('/') { name } else { format!("/hooks/{name}") };
            let mut secrets =
                [&own, HOOK_SECRET].into_iter().filter_map(|name| std::env::var(name).ok());
            match secrets.find(|secret| !secret.is_empty()) {
                Some(secret) => hooks
                    .entry(path)
                    .or_insert(Hook { secret, sources: Vec::new() })
                    .sources
                    .extend(sources),
                None => warnings.push(format!(
                    "{path} is off, since it has no secret: set {own} or {HOOK_SECRET}"
                )),
            }
        }
        if !hooks.is_empty() && self.bound.is_none() {
            match self.listen() {
                Ok(bound) => self.bound = Some(bound),
                Err(error) => warnings.push(format!("webhooks are off: cannot listen on {}: {error}; choose another address with --listen", self.wanted)),
            }
        }
        self.hooks.send_replace(hooks);
        warnings
    }

    fn listen(&self) -> std::io::Result<SocketAddr> {
        let listener = std::net::TcpListener::bind(self.wanted)?;
        listener.set_nonblocking(true)?;
        let bound = listener.local_addr()?;
        let router =
            Router::new().route("/{*path}", routing::post(post)).with_state(self.endpoint.clone());
        tokio::spawn(
            axum::serve(tokio::net::TcpListener::from_std(listener)?, router).into_future(),
        );
        Ok(bound)
    }
}

type Refused = (StatusCode, &'static str);
const UNKNOWN: Refused = (StatusCode::NOT_FOUND, "there is no such hook\n");
const UNAUTHORISED: Refused = (StatusCode::UNAUTHORIZED, "the secret or the signature is wrong\n");
const TOO_LARGE: Refused =
    (StatusCode::PAYLOAD_TOO_LARGE, "the body is over the limit of 16 MiB\n");
const TOO_SLOW: Refused = (StatusCode::REQUEST_TIMEOUT, "the body took too long\n");
const NOT_TEXT: Refused = (StatusCode::BAD_REQUEST, "the body is not UTF-8\n");
const NOT_TAKEN: Refused =
    (StatusCode::SERVICE_UNAVAILABLE, "the garden is stopping; send it again\n");

async fn post(
    State(endpoint): State<Endpoint>,
    Path(path): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> Result<(StatusCode, [(header::HeaderName, &'static str); 1], String), Refused> {
    let path = format!("/{path}");
    let hook = endpoint.hooks.borrow().get(&path).cloned().ok_or(UNKNOWN)?;
    let body = authentic_body(&endpoint, &hook.secret, &headers, body).await?;
    let id = DELIVERY_IDS
        .iter()
        .find_map(|name| headers.get(*name)?.to_str().ok().filter(|id| !id.is_empty()));
    let mut runs = Vec::new();
    let mut is_new = false;
    for source in &hook.sources {
        let key = id.map(|id| format!("{path} {id}"));
        let message = Incoming { key, ..source.message([("body", body.as_str().into())]) };
        let (respond, response) = oneshot::channel();
        endpoint.posts.send(Post { message, respond }).map_err(|_| NOT_TAKEN)?;
        let Ok(Ok(Response::Chirp(sent))) = response.await else { return Err(NOT_TAKEN) };
        is_new |= sent.delivery != Delivery::Repeated;
        runs.push(sent.run);
    }
    let status = if is_new { StatusCode::ACCEPTED } else { StatusCode::OK };
    let answer = format!("{}\n", serde_json::json!({ "runs": runs, "sent": is_new }));
    Ok((status, [(header::CONTENT_TYPE, "application/json")], answer))
}

async fn authentic_body(
    endpoint: &Endpoint,
    secret: &str,
    headers: &HeaderMap,
    body: Body,
) -> Result<String, Refused> {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let bearer = text(header::AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
    let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    // Comparing their signatures takes the same time wherever the two differ.
    let tag = signer(secret, secret.as_bytes())?.finalize().into_bytes();
    let is_known = bearer.map(|(_, token)| signer(secret, token.trim().as_bytes())).transpose()?;
    let is_known = is_known.is_some_and(|token| token.verify(&tag).is_ok());
    let signature = match is_known {
        true => None,
        false => Some(
            text(SIGNATURE)
                .and_then(|value| hex::decode(value.strip_prefix("sha256=")?).ok())
                .ok_or(UNAUTHORISED)?,
        ),
    };
    let declared =
        text(header::CONTENT_LENGTH.as_str()).and_then(|length| length.parse::<u64>().ok());
    if declared.is_some_and(|bytes| bytes > limit::MESSAGE_BYTES as u64) {
        return Err(TOO_LARGE);
    }
    let _turn = if is_known { None } else { endpoint.bodies.acquire().await.ok() };
    let read = tokio::time::timeout(BODY_TIME, to_bytes(body, limit::MESSAGE_BYTES));
    let bytes = read.await.map_err(|_| TOO_SLOW)?.map_err(|_| TOO_LARGE)?;
    if let Some(signature) = signature {
        signer(secret, &bytes)?.verify_slice(&signature).map_err(|_| UNAUTHORISED)?;
    }
    String::from_utf8(bytes.into()).map_err(|_| NOT_TEXT)
}

fn signer(secret: &str, bytes: &[u8]) -> Result<Hmac<Sha256>, Refused> {
    let signer = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).map_err(|_| UNAUTHORISED)?;
    Ok(signer.chain_update(bytes))
}

impl Runtime {
    pub(super) fn posted(&mut self, first: Post) {
        // Those that came together share a sync.
        let waiting = std::iter::from_fn(|| self.triggers.hooks.posts.try_recv().ok());
        for Post { message, respond } in [first].into_iter().chain(waiting).collect::<Vec<_>>() {
            match self.receive(message) {
                Ok(sent) => self.batch.responses.push((respond, Response::Chirp(sent))),
                Err(reason) => _ = respond.send(Err(reason.into())),
            }
        }
    }
}
