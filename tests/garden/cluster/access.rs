//! Credentials, TLS, and the server's own permissions.

use std::process::Command;

use serde_json::json;

use super::Server;
use crate::support::{Background, Garden};

const SHOW: &str = "# To show with text = a\n\n```python\nimport os\nprint(os.environ.get(\"NATS_PASSWORD\", \"unset\"), \"{{text}}\")\n```\n";

fn start(garden: &Garden, args: &[&str], variables: &[(&str, &str)]) -> Background {
    let mut command = garden.command(args);
    command.envs(variables.iter().copied());
    Background::start(command)
}

/// The manual's own example.
fn permissions() -> &'static str {
    let page = include_str!("../../../docs/cluster.md");
    let start = page.find("authorization {").unwrap();
    &page[start..start + page[start..].find("```").unwrap()]
}

#[test]
fn the_manuals_permissions_let_a_caller_reach_one_entity_and_speak_for_nobody_else() {
    let Some(mut server) = Server::new() else { return };
    server.configure(&format!("HQ_PASSWORD: one\nLAB_PASSWORD: two\n{}", permissions()));
    server.start();
    let (lab, hq) = (server.garden("lab", "", ""), server.garden("hq", "", ""));
    for entity in ["builder", "other"] {
        lab.write(&format!("{entity}/entity.md"), SHOW);
        lab.write(&format!("{entity}/config.md"), super::settings("exposes: show"));
    }
    let user = |name, password, inbox| {
        [("NATS_USER", name), ("NATS_PASSWORD", password), ("NATS_INBOX_PREFIX", inbox)]
    };
    let as_hq = user("hq", "one", "_INBOX.hq");
    let serving = start(&lab, &["serve"], &user("lab", "two", "_INBOX.lab"));
    serving.wait_for(" is up");
    hq.run(&["run"]).exits(0).says("refuses this garden's credentials");

    hq.write("long.txt", "x".repeat(600_000));
    let ran = start(&hq, &["run", "-q", "builder@lab", "do show", "text=@long.txt"], &as_hq)
        .wait()
        .exits(0);
    assert_eq!((&ran.stdout[..7], ran.stdout.len()), ("unset x", 600_007));
    start(&hq, &["run", "other@lab", "do show"], &as_hq).wait_for("Permissions Violation");
    // That letter waits for good, and holds up no other.
    start(&hq, &["run", "builder@lab", "do show"], &as_hq).wait().exits(0).says("1 letter");
    let posing = server.garden("lab", "", "");
    start(&posing, &["run"], &as_hq).wait_for("Permissions Violation");
    assert_eq!(lab.log().len(), 2);
    assert!(hq.all_files().values().all(|text| !text.contains("NATS_PASSWORD")));
}

#[test]
fn a_context_gives_credentials_and_tls_to_its_own_server_alone() {
    let Some(mut server) = Server::new() else { return };
    let folder = server.folder.path().to_owned();
    let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let signed = |name: &str| {
        format!(
            "openssl req -x509 {key} -CA ca.pem -CAkey ca.key -subj /CN={name} -keyout {name}.key -out {name}.pem \
             -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:{}",
            server.host
        )
    };
    let script = format!(
        "openssl req -x509 {key} -subj /CN=ca -keyout ca.key -out ca.pem && {} && {}",
        signed("server"),
        signed("client")
    );
    let made = Command::new("sh").args(["-c", &script]).current_dir(&folder).output().unwrap();
    assert!(made.status.success(), "{made:?}");
    server.configure("authorization { token: word }\ntls { cert_file: server.pem, key_file: server.key, ca_file: ca.pem, verify: true }");
    server.start();

    let garden = server.garden("lab", "exposes: show", SHOW);
    let config = garden.scratch.path().join(".config/nats");
    std::fs::create_dir_all(config.join("context")).unwrap();
    let context = |url: &str| {
        let [ca, cert, key] = ["ca.pem", "client.pem", "client.key"].map(|name| folder.join(name));
        let context = json!({ "url": url, "token": "word", "ca": ca, "cert": cert, "key": key });
        std::fs::write(config.join("context/work.json"), format!("\u{feff}{context:#}\r\n"))
            .unwrap();
    };
    std::fs::write(config.join("context.txt"), "work\r\n").unwrap();
    context("nats://elsewhere:4222");
    garden.run(&["run"]).exits(0).says("The link is down").says("certificate");
    start(&garden, &["run", "e@lab", "do show"], &[("NATS_CONTEXT", "work")])
        .wait()
        .exits(0)
        .says("unset a");
    start(&garden, &["run"], &[("NATS_CREDS", "/no/such.creds")])
        .wait()
        .says("cannot read /no/such.creds");
    context(&server.url());
    garden.run(&["run", "e@lab", "do show"]).exits(0).says("unset a");
}
