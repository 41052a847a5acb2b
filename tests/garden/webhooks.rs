//! `When posted`, over real HTTP on loopback.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::support::{Background, Garden, text, wait_until};

const PROGRAM: &str = "# When posted \"github\"\n\n```python\nimport os\n\
    effects.append('seen', '{{body}}' + ''.join(name for name in os.environ if 'SECRET' in name) + '\\n')\n```\n";
const SECRET: &str = "It's a Secret to Everybody";
pub const BEARER: &str = "Authorization: Bearer It's a Secret to Everybody";
/// GitHub's published test vector: that secret over `Hello, World!`.
const SIGNED: &str =
    "X-Hub-Signature-256: sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";

pub struct Server {
    pub process: Background,
    address: String,
}

pub fn serve(garden: &Garden, variable: &str) -> Server {
    let mut command = garden.command(&["serve", "--json", "--listen", "127.0.0.1:0"]);
    command.env(variable, SECRET);
    let process = Background::start(command);
    process.wait_for("hooks");
    let up: serde_json::Value =
        serde_json::from_str(process.printed().lines().next().unwrap()).unwrap();
    Server { address: text(&up["hooks"]).split('/').nth(2).unwrap().into(), process }
}

impl Server {
    pub fn send(&self, path: &str, headers: &[&str], body: &[u8]) -> u16 {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let headers: String = headers.iter().flat_map(|header| [header, "\r\n"]).collect();
        let head =
            format!("POST {path} HTTP/1.1\r\nHost: garden\r\nConnection: close\r\n{headers}\r\n");
        // A refusal may come before the body is all sent.
        stream.write_all(&[head.as_bytes(), body].concat()).ok();
        let mut status_line = [0; 12];
        stream.read_exact(&mut status_line).unwrap();
        str::from_utf8(&status_line[9..]).unwrap().parse().unwrap()
    }

    fn post(&self, headers: &[&str], body: &[u8]) -> u16 {
        self.send(
            "/hooks/github",
            &[headers, &[&format!("Content-Length: {}", body.len())]].concat(),
            body,
        )
    }
}

#[test]
fn a_post_is_on_disk_when_it_is_answered_and_a_repeated_delivery_sends_once() {
    let garden = Garden::of(PROGRAM);
    let delivery = [SIGNED, "X-GitHub-Delivery: 72d3162e"];
    let server = serve(&garden, "GARDEN_HOOK_SECRET_GITHUB");
    assert_eq!(server.post(&delivery, b"Hello, World!"), 202);
    server.process.kill();
    let server = serve(&garden, "GARDEN_HOOK_SECRET");
    assert_eq!(server.post(&delivery, b"Hello, World!"), 200);
    assert_eq!(server.post(&[BEARER], b"it's {{body}} $(x)"), 202);
    wait_until("both", || garden.lines("e/seen").len() == 2);
    assert_eq!(garden.lines("e/seen"), ["Hello, World!", "it's {{body}} $(x)"]);
}

#[test]
fn a_wrong_secret_or_an_oversized_body_sends_nothing() {
    let garden = Garden::of(PROGRAM);
    let server = serve(&garden, "GARDEN_HOOK_SECRET");
    for headers in [
        &[][..],
        &["Authorization: Bearer wrong"],
        &["Authorization: Bearer "],
        &[SIGNED],
        &["X-Hub-Signature-256: sha256="],
    ] {
        assert_eq!(server.post(headers, b"tampered"), 401, "{headers:?}");
    }
    let over = (16 << 20) + 1;
    assert_eq!(
        server.send("/hooks/github", &[BEARER, &format!("Content-Length: {over}")], b""),
        413
    );
    let chunk = [format!("{over:x}\r\n").into_bytes(), vec![b'x'; over]].concat();
    assert_eq!(server.send("/hooks/github", &[BEARER, "Transfer-Encoding: chunked"], &chunk), 413);
    assert_eq!(server.post(&[BEARER], b"\xff"), 400);
    assert_eq!(server.send("/hooks/other", &[BEARER, "Content-Length: 0"], b""), 404);
    server.process.stop().exits(0);
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.log().len(), 0);
}

#[test]
fn without_a_secret_nothing_listens() {
    let ran = Garden::of(PROGRAM).serve().stop().exits(0).says("GARDEN_HOOK_SECRET_GITHUB");
    assert!(!ran.stderr.contains("Taking webhooks"));
}
