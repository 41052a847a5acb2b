//! `garden mcp`, spoken to in plain JSON-RPC.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value as Json, json};

use super::{Garden, PATIENCE, text, wait_until};

pub struct Rpc {
    pub child: Child,
    lines: Receiver<String>,
    unclaimed: Vec<Json>,
    last_id: u64,
}

#[derive(Debug)]
pub struct Called {
    pub is_error: bool,
    pub text: String,
    pub state: String,
    pub run: String,
}

impl Rpc {
    pub fn start(garden: &Garden, args: &[&str]) -> Self {
        let mut command = garden.command(&[&["mcp"], args].concat());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || output.lines().try_for_each(|it| sender.send(it.unwrap()).ok()));
        let mut rpc = Self { child, lines, unclaimed: Vec::new(), last_id: 0 };
        rpc.ask("initialize", Self::hello());
        rpc.notify("notifications/initialized", json!({}));
        rpc
    }

    pub fn hello() -> Json {
        let client = json!({ "name": "test", "version": "1" });
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client })
    }

    pub fn write(&mut self, line: impl ToString) {
        let line = line.to_string() + "\n";
        self.child.stdin.as_ref().unwrap().write_all(line.as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Json) {
        self.write(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    fn send(&mut self, method: &str, params: Json) -> u64 {
        self.last_id += 1;
        self.write(
            json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }),
        );
        self.last_id
    }

    /// The first message with this field. Every line has to be of the protocol.
    #[track_caller]
    pub fn hear(&mut self, field: &str, value: impl Into<Json>) -> Json {
        let value = value.into();
        loop {
            if let Some(at) = self.unclaimed.iter().position(|it| it[field] == value) {
                return self.unclaimed.remove(at);
            }
            let line = self.lines.recv_timeout(PATIENCE).expect("it says more");
            let message: Json = serde_json::from_str(&line).expect(&line);
            assert_eq!(message["jsonrpc"], "2.0");
            self.unclaimed.push(message);
        }
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Json) -> Json {
        let id = self.send(method, params);
        self.hear("id", id)
    }

    /// Without the garden's own five.
    pub fn tools(&mut self) -> Vec<Json> {
        self.ask("tools/list", json!({}))["result"]["tools"].as_array().unwrap()[5..].to_vec()
    }

    pub fn begin(&mut self, name: &str, arguments: Json) -> u64 {
        let meta = json!({ "progressToken": self.last_id + 1 });
        self.send("tools/call", json!({ "name": name, "arguments": arguments, "_meta": meta }))
    }

    #[track_caller]
    pub fn finish(&mut self, id: u64) -> Called {
        let response = self.hear("id", id);
        let result = &response["result"];
        let blocks = result["content"].as_array().unwrap_or_else(|| panic!("{response}"));
        Called {
            is_error: result["isError"] == true,
            text: super::column(blocks, "text").join("\n"),
            state: text(&result["_meta"]["garden/state"]),
            run: text(&result["_meta"]["garden/run"]),
        }
    }

    #[track_caller]
    pub fn call(&mut self, name: &str, arguments: Json) -> Called {
        let id = self.begin(name, arguments);
        self.finish(id)
    }

    /// Closes its input, and gives its exit status.
    pub fn close(&mut self) -> Option<i32> {
        self.child.stdin.take();
        wait_until("its end", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code()
    }
}

impl Drop for Rpc {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

impl Called {
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(!self.is_error && self.text.contains(text), "no {text:?} in {self:?}");
        self
    }

    #[track_caller]
    pub fn fails(self, text: &str) -> Self {
        assert!(self.is_error && self.text.contains(text), "no error {text:?} in {self:?}");
        self
    }
}
