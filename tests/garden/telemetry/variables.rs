//! The `OTEL_*` variables, and trouble with what they name.

use std::fs;

use super::collector::Collector;
use super::{ENDPOINT, GO, start, traced};
use crate::console_pty::Console;
use crate::support::{BINARY, Background, Garden, wait_until};

const PROGRAM: &str = "# To go\n\n```sh\nenv | grep ^OTEL_ | cut -d= -f1 | sort\n```\n";
const HEADERS: &str = "OTEL_EXPORTER_OTLP_HEADERS";

fn has_thread(process: &Background) -> bool {
    let threads = fs::read_dir(format!("/proc/{}/task", process.pid().as_raw_nonzero()));
    let mut names = threads.unwrap().flatten().map(|it| fs::read(it.path().join("comm")));
    names.any(|name| name.is_ok_and(|name| name == b"telemetry\n"))
}

#[test]
fn nothing_is_sent_and_no_thread_starts_unless_an_endpoint_is_named() {
    let (garden, collector) = (Garden::of(PROGRAM), Collector::healthy());
    let url = &*collector.url;
    let exports = |variables: &[(&str, &str)]| {
        let serving = start(&garden, variables, &["serve"]);
        serving.wait_for("Serving");
        garden.reply("do go");
        let has_thread = has_thread(&serving);
        assert!(!serving.stop().exits(0).stderr.contains("warning"));
        (has_thread, collector.spans().len())
    };
    assert_eq!(exports(&[(HEADERS, "key=k"), ("OTEL_SERVICE_NAME", "s")]), (false, 0));
    assert_eq!(exports(&[(ENDPOINT, ""), ("OTEL_EXPORTER_OTLP_LOGS_ENDPOINT", url)]), (false, 0));
    assert_eq!(exports(&[(ENDPOINT, url), ("OTEL_SDK_DISABLED", "TRUE")]), (false, 0));
    assert_eq!(exports(&[(ENDPOINT, url), ("OTEL_TRACES_EXPORTER", "none")]), (false, 0));
    let serving = start(&garden, &[(ENDPOINT, url)], &["serve"]);
    serving.wait_for("Serving");
    garden.reply("do go");
    wait_until("the spans", || collector.spans().len() == 2);
    assert!(has_thread(&serving));
}

#[test]
fn the_variables_reach_the_collector_and_not_the_steps() {
    let (garden, collector) = (Garden::of(PROGRAM), Collector::healthy());
    let (base, own) = (format!("{}/base/", collector.url), format!("{}/own", collector.url));
    let mut variables = vec![
        (HEADERS, "x-key=a%20b,x-other=c"),
        ("OTEL_EXPORTER_OTLP_LOGS_HEADERS", "x-key=logs"),
        ("OTEL_RESOURCE_ATTRIBUTES", "service.name=lost, team=a%2Cb"),
        ("OTEL_SERVICE_NAME", "mine"),
    ];
    assert!(start(&garden, &variables, &GO).wait().exits(0).stdout.contains(HEADERS));
    variables.push((ENDPOINT, &base));
    let inherited = start(&garden, &variables, &GO).wait().exits(0).stdout;
    let others = "OTEL_EXPORTER_OTLP_LOGS_HEADERS\nOTEL_RESOURCE_ATTRIBUTES\nOTEL_SERVICE_NAME\n";
    assert_eq!(inherited, others);
    assert_eq!(collector.spans()[0].values("service.name team"), "mine a,b");
    variables.push(("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", &own));
    start(&garden, &variables, &GO).wait().exits(0);
    let [first, last] = &collector.requests()[..] else { panic!("not two requests") };
    for part in ["POST /base/v1/traces ", "x-key: a b\r\n", "x-other: c\r\n", "x-protobuf\r\n"] {
        assert!(first.head.contains(part), "{}", first.head);
    }
    assert!(last.head.starts_with("POST /own "), "{}", last.head);
}

#[test]
fn https_needs_a_certificate_that_is_trusted() {
    let garden = Garden::of(PROGRAM);
    let collector = Collector::secure(garden.scratch.path());
    traced(&garden, &collector, &GO).exits(0).says("certificate");
    assert!(collector.requests().is_empty());
    for name in ["OTEL_EXPORTER_OTLP_CERTIFICATE", "SSL_CERT_FILE"] {
        start(&garden, &[(ENDPOINT, &collector.url), (name, "../cert.pem")], &GO).wait().exits(0);
    }
    assert_eq!(collector.spans().len(), 4);
}

#[test]
fn a_busy_collector_is_tried_again() {
    let collector = Collector::answering(|n| Some((if n == 0 { 503 } else { 200 }, b"")));
    assert!(!traced(&Garden::of(PROGRAM), &collector, &GO).exits(0).stderr.contains("warning"));
    assert_eq!(collector.paths(), ["run e > e go", "run e"]);
}

#[test]
fn trouble_is_one_warning_that_quotes_no_secret() {
    let garden = Garden::of(PROGRAM);
    // Bound, so that nobody else has its port, but not listening.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let dead = format!("http://me:hush@{}/hush", closed.local_addr().unwrap());
    let (locked, healthy) = (Collector::answering(|_| Some((401, b"hush"))), Collector::healthy());
    let partial = Collector::answering(|_| Some((200, b"\x0a\x02\x08\x02")));
    let silent = Collector::answering(|_| None);
    let secure = healthy.url.replace("http", "https");
    let cases = [
        (&*dead, (HEADERS, "key=hush"), "Connection refused"),
        (&locked.url, (HEADERS, "key=hush"), "said 401 Unauthorized"),
        (&partial.url, (HEADERS, ""), "rejected 2"),
        (&silent.url, ("OTEL_EXPORTER_OTLP_TIMEOUT", "50"), "timeout"),
        ("hush:4318", (HEADERS, ""), "OTEL_EXPORTER_OTLP_ENDPOINT is not a URL"),
        (&healthy.url, ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"), "speaks only http/protobuf"),
        (&secure, ("OTEL_EXPORTER_OTLP_CERTIFICATE", "no.pem"), "can be read from no.pem"),
    ];
    for (url, variable, cause) in cases {
        let ran = start(&garden, &[(ENDPOINT, url), variable], &GO).wait().exits(0).says(cause);
        assert_eq!(ran.stderr.matches("warning").count(), 1, "{}", ran.stderr);
        assert!(!ran.stderr.contains("hush"), "{}", ran.stderr);
    }
    assert!(healthy.requests().is_empty());
}

#[test]
fn a_runtime_that_stays_up_warns_at_once_and_only_once() {
    let (garden, collector) = (Garden::of(PROGRAM), Collector::answering(|_| Some((401, b""))));
    let serving = start(&garden, &[(ENDPOINT, &collector.url)], &["serve"]);
    serving.wait_for("Serving");
    garden.reply("do go");
    serving.wait_for("said 401");
    garden.run(&["status"]).exits(0).says("said 401");
    garden.reply("do go");
    assert_eq!(serving.stop().exits(0).stderr.matches("warning").count(), 1);

    garden.chirp("e", "do go");
    let mut console = Console::open_with(&garden, &[BINARY], &[(ENDPOINT, &collector.url)]);
    console.shows("OpenTelemetry spans were dropped");
    assert!(!console.wrote("warning: Open"));
}
