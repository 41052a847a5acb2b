//! Clients that stop reading, or die.

use std::io::{ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::process::Command;

use promptran::internals::protocol::request::{Attend, Break, Show, Status};
use promptran::internals::protocol::wire::ToRuntime;
use promptran::internals::protocol::{Breakpoint, DebugView};

use crate::debugger::{Debugger, sh};
use crate::support::{Background, Garden, text, wait_until};

/// The most memory that the process has had, in MiB.
fn peak(process: &Background) -> u64 {
    let status = format!("/proc/{}/status", process.pid().as_raw_nonzero());
    let status = std::fs::read_to_string(status).unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() >> 10
}

fn line(message: &ToRuntime) -> String {
    serde_json::to_string(message).unwrap() + "\n"
}

#[test]
fn a_client_that_reads_nothing_holds_nothing_up_and_costs_little_memory() {
    let program = format!(
        "# To flood\n\n{}# To keep with text\n",
        sh("dd if=/dev/zero bs=1M count=300 status=none >&2")
    );
    let garden = Garden::of(&program);
    let serving = garden.start(&["serve", "--quiet"]);
    serving.wait_for("Serving");
    garden.write("long", "x".repeat(100_000));
    garden.run(&["run", "e", "do keep", "text=@long"]).exits(0);
    let id = text(&garden.log()[0]["id"]);
    let before = peak(&serving);

    let connect = || UnixStream::connect(garden.path(".garden/socket")).unwrap();
    let (mut deaf, mut greedy) = (connect(), connect());
    let attend = line(&ToRuntime::Request { number: 1, request: Attend.into() });
    deaf.write_all((line(&ToRuntime::Subscribe) + &attend).as_bytes()).unwrap();
    // Each answer has the long argument in it twice.
    let requests =
        line(&ToRuntime::Request { number: 1, request: Show { id }.into() }).repeat(2000);
    greedy.set_nonblocking(true).unwrap();
    let sent = greedy.write_all(requests.as_bytes());
    assert!(sent.is_ok() || sent.is_err_and(|error| error.kind() == ErrorKind::WouldBlock));

    garden.run(&["run", "--quiet", "e", "do flood"]).exits(0);
    assert_eq!(garden.methods(), ["keep", "flood"]);
    let grown = peak(&serving) - before;
    assert!(grown < 60, "the runtime grew by {grown} MiB");
    serving.stop().exits(0);
}

#[test]
fn a_console_that_is_killed_at_a_breakpoint_lets_the_garden_go_on() {
    const CONSOLE: &str = r#"
import socket, sys, time
link = socket.socket(socket.AF_UNIX)
link.connect(".garden/socket")
link.sendall(sys.argv[1].encode())
time.sleep(600)
"#;
    let garden = Garden::of(&format!("# To go\n\n{}", sh("yes | head -c 5000000 >&2; exit 1")));
    let (_serving, onlooker) = (garden.serve(), Debugger::open(&garden));
    let requests = [Attend.into(), Break(Breakpoint::Failure, true).into()];
    let requests = requests.map(|request| line(&ToRuntime::Request { number: 1, request }));
    let mut console = Command::new("python3");
    console.args(["-c", CONSOLE, &(line(&ToRuntime::Subscribe) + &requests.concat())]);
    console.current_dir(&garden.root).envs(garden.environment());
    let console = Background::start(console);
    onlooker.until("the breakpoint", |status| !status.debug.breakpoints.is_empty());
    garden.chirp("e", "do go");
    garden.chirp("e", "do go");
    onlooker.until("the stop", |status| status.paused && status.queued == 1);
    console.kill();
    wait_until("the second run", || garden.methods().len() == 2);
    let status = onlooker.ask(Status);
    assert_eq!((status.paused, status.debug), (false, DebugView::default()));
}
