//! A real `nats-server` on loopback, and a bare client for saying things that no garden would.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Once;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;

use serde_json::Value as Json;
use tempfile::TempDir;

use crate::support::{Background, PATH, PATIENCE, wait_until};

pub struct Server {
    program: PathBuf,
    /// Its own, so that no other test can take its port while it is down.
    pub host: Ipv4Addr,
    pub folder: TempDir,
    running: Option<Background>,
}

impl Server {
    /// Not started. `None` if the machine has no `nats-server`.
    pub fn new() -> Option<Self> {
        static NEXT: AtomicU8 = AtomicU8::new(1);
        static SAID: Once = Once::new();
        let Ok(program) = which::which_in("nats-server", Some(format!("{}:/usr/sbin", *PATH)), ".")
        else {
            // Past the harness, which shows only what failing tests print.
            let note =
                "\nskipped the tests in cluster:: that need nats-server, which is not installed\n";
            SAID.call_once(|| std::io::stderr().write_all(note.as_bytes()).unwrap());
            return None;
        };
        let [_, _, high, low] = std::process::id().to_be_bytes();
        let host = Ipv4Addr::new(127, high | 1, low, NEXT.fetch_add(1, Ordering::Relaxed));
        let server = Self { program, host, folder: TempDir::new().unwrap(), running: None };
        server.configure("");
        Some(server)
    }

    pub fn started() -> Option<Self> {
        let mut server = Self::new()?;
        server.start();
        Some(server)
    }

    pub fn three() -> Option<[Self; 3]> {
        let mut nodes = [Self::new()?, Self::new()?, Self::new()?];
        let routes =
            nodes.each_ref().map(|node| format!("\"nats://{}:6222\"", node.host)).join(", ");
        for node in &mut nodes {
            let host = node.host;
            node.configure(&format!(
                "cluster {{ name: c, listen: \"{host}:6222\", routes: [{routes}] }}"
            ));
            node.start();
        }
        let has_leader =
            |node: &Self| node.running.iter().any(|it| it.printed().contains("metadata leader"));
        wait_until("the cluster's leader", || nodes.iter().all(has_leader));
        Some(nodes)
    }

    pub fn name(&self) -> String {
        format!("node-{}", self.host.octets()[3])
    }

    pub fn configure(&self, more: &str) {
        let (name, host, store) = (self.name(), self.host, self.folder.path().join("store"));
        let text = format!(
            "server_name: {name}\nlisten: \"{host}:4222\"\njetstream {{ store_dir: {store:?} }}\n{more}\n"
        );
        std::fs::write(self.folder.path().join("nats.conf"), text).unwrap();
    }

    pub fn start(&mut self) {
        let mut command = Command::new(&self.program);
        command.args(["-c", "nats.conf"]).current_dir(self.folder.path()).env_clear();
        self.running.insert(Background::start(command)).wait_for("Server is ready");
    }

    pub fn is_up(&self) -> bool {
        self.running.is_some()
    }

    pub fn kill(&mut self) {
        self.running.take().unwrap().kill();
    }

    pub fn restart_empty(&mut self) {
        self.kill();
        std::fs::remove_dir_all(self.folder.path().join("store")).unwrap();
        self.start();
    }

    pub fn url(&self) -> String {
        format!("nats://{}:4222", self.host)
    }

    pub fn wire(&self) -> Wire {
        let stream = TcpStream::connect((self.host, 4222)).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let inbox = format!("answer.{}", stream.local_addr().unwrap().port());
        let mut wire = Wire { stream: BufReader::new(stream), inbox };
        wire.say(b"CONNECT {\"verbose\":false,\"headers\":true,\"no_responders\":true}\r\n");
        wire.say(format!("SUB {} 1\r\n", wire.inbox).as_bytes());
        wire
    }
}

pub struct Wire {
    stream: BufReader<TcpStream>,
    inbox: String,
}

impl Wire {
    fn say(&mut self, bytes: &[u8]) {
        self.stream.get_mut().write_all(bytes).unwrap();
    }

    /// `Null` if nobody answers for the subject.
    pub fn request(&mut self, subject: &str, payload: impl AsRef<[u8]>) -> Json {
        let (payload, head) = (
            payload.as_ref(),
            format!("PUB {subject} {} {}\r\n", self.inbox, payload.as_ref().len()),
        );
        self.say(&[head.as_bytes(), payload, b"\r\n"].concat());
        serde_json::from_slice(&self.try_next().unwrap_or_default()).unwrap_or_default()
    }

    pub fn watch(&mut self, subject: &str) {
        self.say(format!("SUB {subject} 2\r\n").as_bytes());
        self.request("$JS.API.INFO", "");
    }

    /// The payload of the next message.
    pub fn next(&mut self) -> Vec<u8> {
        self.try_next().expect("no message came")
    }

    /// A cluster that is choosing a leader drops requests.
    pub fn impatient(self) -> Self {
        self.stream.get_ref().set_read_timeout(Some(Duration::from_secs(1))).unwrap();
        self
    }

    fn try_next(&mut self) -> Option<Vec<u8>> {
        loop {
            let mut line = String::new();
            assert!(self.stream.read_line(&mut line).ok()? > 0, "the server hung up");
            let (headers, all) = match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["MSG", .., all] => (0, all.parse::<usize>().unwrap()),
                ["HMSG", .., headers, all] => (headers.parse().unwrap(), all.parse().unwrap()),
                ["PING"] => {
                    self.say(b"PONG\r\n");
                    continue;
                }
                _ => continue,
            };
            let mut message = vec![0; all + 2];
            self.stream.read_exact(&mut message).unwrap();
            return Some(message[headers..all].to_vec());
        }
    }

    pub fn stream(&mut self, name: &str) -> Json {
        self.request(&format!("$JS.API.STREAM.INFO.{name}"), "")
    }
}
