//! A receiver of OTLP over HTTP, on a free port of loopback.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::{KeyValue, any_value::Value};
use prost::Message;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub struct Collector {
    pub url: String,
    heard: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone)]
pub struct Request {
    pub head: String,
    pub body: Vec<u8>,
    is_taken: bool,
}

#[derive(Debug)]
pub struct Span {
    pub trace: String,
    pub id: String,
    pub parent: String,
    pub name: String,
    pub nanos: (u64, u64),
    pub is_error: bool,
    /// With those of its resource.
    pub attributes: BTreeMap<String, String>,
}

/// The status and body for the request of this number. With `None` it never answers.
type Answer = fn(usize) -> Option<(u16, &'static [u8])>;

impl Collector {
    pub fn healthy() -> Self {
        Self::answering(|_| Some((200, b"")))
    }

    pub fn answering(answer: Answer) -> Self {
        Self::start(answer, None)
    }

    /// With a certificate of its own, which it leaves in `folder` as `cert.pem`.
    pub fn secure(folder: &Path) -> Self {
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=c \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE \
            -keyout key.pem -out cert.pem";
        let made = Command::new("openssl").args(request.split(' ')).current_dir(folder).output();
        assert!(made.expect("this test needs openssl").status.success());
        #[expect(deprecated, reason = "it takes whichever provider the binary has")]
        let builder = ServerConfig::builder();
        let config = builder.with_no_client_auth().with_single_cert(
            vec![CertificateDer::from_pem_file(folder.join("cert.pem")).unwrap()],
            PrivateKeyDer::from_pem_file(folder.join("key.pem")).unwrap(),
        );
        Self::start(|_| Some((200, b"")), Some(config.unwrap().into()))
    }

    fn start(answer: Answer, tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let collector = Self { url, heard: Arc::default() };
        let heard = collector.heard.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let heard = heard.clone();
                let tls = tls.clone().map(|config| ServerConnection::new(config).unwrap());
                thread::spawn(move || match tls {
                    Some(tls) => serve(StreamOwned::new(tls, stream), answer, &heard),
                    None => serve(stream, answer, &heard),
                });
            }
        });
        collector
    }

    pub fn requests(&self) -> Vec<Request> {
        self.heard.lock().unwrap().clone()
    }

    /// Those that it accepted, in the order that they came.
    pub fn spans(&self) -> Vec<Span> {
        let taken = self.requests().into_iter().filter(|request| request.is_taken);
        let decoded = taken.map(|it| ExportTraceServiceRequest::decode(&it.body[..]).unwrap());
        let mut spans = Vec::new();
        for group in decoded.flat_map(|request| request.resource_spans) {
            let shared = group.resource.unwrap().attributes;
            for span in group.scope_spans.into_iter().flat_map(|scope| scope.spans) {
                spans.push(Span {
                    trace: hex::encode(span.trace_id),
                    id: hex::encode(span.span_id),
                    parent: hex::encode(span.parent_span_id),
                    name: span.name,
                    nanos: (span.start_time_unix_nano, span.end_time_unix_nano),
                    is_error: span.status.is_some_and(|status| status.code == 2),
                    attributes: shared.iter().chain(&span.attributes).map(pair).collect(),
                });
            }
        }
        spans
    }

    /// Each span's name after those above it. They must make one whole trace.
    #[track_caller]
    pub fn paths(&self) -> Vec<String> {
        let spans = self.spans();
        let by_id: BTreeMap<_, _> = spans.iter().map(|span| (&span.id, span)).collect();
        assert_eq!(by_id.len(), spans.len(), "a span came twice");
        let path = |span: &Span| {
            assert_eq!(span.trace, spans[0].trace);
            let (mut path, mut parent) = (span.name.clone(), &span.parent);
            while !parent.is_empty() {
                path = format!("{} > {path}", by_id[parent].name);
                parent = &by_id[parent].parent;
            }
            path
        };
        spans.iter().map(path).collect()
    }
}

impl Span {
    /// The values of these attributes, with `-` for one that it lacks.
    pub fn values(&self, keys: &str) -> String {
        let value = |key| self.attributes.get(key).map_or("-", String::as_str);
        keys.split_whitespace().map(value).collect::<Vec<_>>().join(" ")
    }
}

fn pair(attribute: &KeyValue) -> (String, String) {
    let value = match attribute.value.clone().and_then(|any| any.value) {
        Some(Value::StringValue(text)) => text,
        Some(Value::IntValue(number)) => number.to_string(),
        Some(Value::DoubleValue(number)) => format!("{number:?}"),
        other => panic!("{} is {other:?}", attribute.key),
    };
    (attribute.key.clone(), value)
}

fn serve(stream: impl Read + Write, answer: Answer, heard: &Mutex<Vec<Request>>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if stream.read_line(&mut head)? == 0 {
                return Ok(());
            }
        }
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.unwrap().parse().unwrap()];
        stream.read_exact(&mut body)?;
        let mut heard = heard.lock().unwrap();
        let answer = answer(heard.len());
        heard.push(Request { head, body, is_taken: matches!(answer, Some((200, _))) });
        drop(heard);
        if let Some((status, body)) = answer {
            let head = format!("HTTP/1.1 {status} X\r\ncontent-length: {}\r\n\r\n", body.len());
            stream.get_mut().write_all(&[head.as_bytes(), body].concat())?;
        }
    }
}
