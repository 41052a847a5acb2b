//! Programs, messages and output that are too large, or have no end.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixStream;

use promptran::internals::protocol::request::{self, Typed};
use promptran::internals::protocol::wire::ToRuntime;

use super::MIB;
use crate::support::{Background, Garden, text};

const MESSAGE: usize = 16 * MIB;
const MEASURE: &str = "# To measure with x, y = \"\"\n```python\nprint(len(args['x']))\n```\n";

/// It takes no room on disk.
fn make_sparse(garden: &Garden, path: &str, bytes: usize) {
    garden.write(path, "");
    File::create(garden.path(path)).unwrap().set_len(bytes as u64).unwrap();
}

#[test]
fn a_program_or_config_that_is_huge_or_endless_holds_only_its_entity() {
    let garden = Garden::of(MEASURE);
    let files = ["entity.md", "config.md", "methods/more.md"];
    for (n, file) in files.iter().enumerate() {
        let [huge, zero, pipe] = ["huge", "zero", "pipe"].map(|kind| {
            garden.write(&format!("{kind}{n}/methods/go.md"), "# To go\n");
            if n > 0 {
                garden.write(&format!("{kind}{n}/entity.md"), "");
            }
            format!("{kind}{n}/{file}")
        });
        make_sparse(&garden, &huge, [8 * MIB + 1, 64 << 30, 64 << 30][n]);
        symlink("/dev/zero", garden.path(&zero)).unwrap();
        garden.make_pipe(&pipe);
    }
    let said = garden.run_in(150, &["--json", "check"]).exits(1).json();
    for (kind, why) in [("huge", "limit of 8 MiB"), ("zero", "not a file"), ("pipe", "not a file")]
    {
        for (n, file) in files.iter().enumerate() {
            let fault = said.iter().find(|it| it["file"] == format!("{kind}{n}/{file}"));
            assert!(fault.is_some_and(|it| text(&it["message"]).contains(why)), "{kind} {file}");
        }
    }
    garden.run_in(150, &["run", "-q", "e", "do measure with x = abc"]).exits(0).says("3");
    make_sparse(&garden, "garden.md", 64 << 30);
    garden.run_in(150, &["check"]).exits(1).says("limit of 8 MiB");
}

#[test]
fn a_pipe_among_an_entitys_files_hangs_nothing() {
    let program = "# To go\n```python\neffects.write('f', 'x')\n```\nHave e do swap\n\
        # To swap\n```sh\nrm f; mkfifo f; echo swapped\n```\n";
    let garden = Garden::of(program);
    for pipe in ["state.md", "hopper/note.md", "waiting/frame-0123456789abcdef.md"] {
        garden.make_pipe(&format!("e/{pipe}"));
    }
    symlink("/dev/zero", garden.path("e/hopper/zero.md")).unwrap();
    symlink("/dev/zero", garden.path("e/waiting/run-0123456789abcdef.md")).unwrap();
    garden.run_in(150, &["brief", "e", "do go"]).exits(0).says("it is not a file");
    garden
        .run_in(150, &["run", "e", "do go"])
        .exits(0)
        .says("swapped")
        .says("run-0123456789abcdef");
}

#[test]
fn a_message_over_the_limit_is_refused_by_every_way_in() {
    let garden = Garden::of(MEASURE);
    make_sparse(&garden, "over", MESSAGE + 1);
    make_sparse(&garden, "half", MESSAGE / 2);
    let serving = Background::start(garden.capped(300, &["serve"]));
    serving.wait_for("Serving");
    let many = vec!["x=@half"; 100];
    for args in [&["x=@over"][..], &["x=@/dev/zero"], &["x=@/dev/stdin"], &many] {
        let mut chirp = garden.capped(150, &[&["chirp", "e", "do measure"], args].concat());
        chirp.stdin(File::open("/dev/zero").unwrap());
        Background::start(chirp).wait().exits(2).says("limit of 16 MiB");
    }

    let mut socket = UnixStream::connect(garden.path(".garden/socket")).unwrap();
    let args = vec![("x".into(), "a".repeat(MESSAGE))];
    let message = Typed { entity: "e".into(), statement: "do measure".into(), args };
    let request = request::Chirp { message, key: None }.into();
    let line = serde_json::to_string(&ToRuntime::Request { number: 1, request }).unwrap();
    writeln!(socket, "{line}").unwrap();
    let response = BufReader::new(&socket).lines().nth(1).unwrap().unwrap();
    assert!(response.contains("limit of 16 MiB"), "{response}");
    let endless = (0..1000).try_for_each(|_| socket.write_all(&vec![b' '; MIB]));
    assert!(endless.is_err(), "a line without an end is cut off");
    assert_eq!(garden.log().len(), 0);

    make_sparse(&garden, "giant", 64 << 30);
    fs::create_dir_all(garden.path("e/hopper")).unwrap();
    fs::rename(garden.path("giant"), garden.path("e/hopper/giant.md")).unwrap();
    serving.wait_for("limit of 16 MiB");
    let kept = garden.list("e/replies").into_iter().find(|name| name.starts_with("refused"));
    assert_eq!(garden.path("e/replies").join(kept.unwrap()).metadata().unwrap().len(), 64 << 30);
    assert_eq!(garden.reply("do measure with x = abc"), "3");
    serving.stop().exits(0);
}

#[test]
fn an_answer_over_the_limit_leaves_its_decision_open() {
    let garden = Garden::of("# To ask\nWell?\n```settings\nanimator: human\n```\n");
    garden.run(&["run", "e", "do ask"]).exits(3);
    let (id, serving) = (text(&garden.inbox()[0]["id"]), garden.serve());
    let request = request::Answer { id, text: Some("a".repeat(MESSAGE + 1)), status: 0 }.into();
    let mut socket = UnixStream::connect(garden.path(".garden/socket")).unwrap();
    let line = serde_json::to_string(&ToRuntime::Request { number: 1, request }).unwrap();
    writeln!(socket, "{line}").unwrap();
    let response = BufReader::new(&socket).lines().nth(1).unwrap().unwrap();
    assert!(response.contains("16 MiB"), "{response}");
    assert_eq!(garden.inbox().len(), 1);
    serving.stop().exits(0);
}

#[test]
fn a_step_that_sends_or_writes_too_much_fails_whole() {
    for (code, limit) in [
        ("effects.send('e', 'measure', x='a' * 2**24)", "16 MiB"),
        ("effects.write('big', 'a' * (2**27 + 1))", "128 MiB"),
    ] {
        let garden = Garden::of(&format!(
            "{MEASURE}# To go\n```python\neffects.write('small', 'x')\n{code}\n```\n"
        ));
        garden.run_in(600, &["run", "-q", "e", "do go"]).exits(1).says(limit);
        assert_eq!((garden.methods(), garden.read("e/small")), (vec!["go".into()], String::new()));
    }
}

#[test]
fn a_flood_of_short_lines_is_shown_in_little_memory() {
    let garden = Garden::of("# To flood\n```sh\nyes | head -c 1000000 >&2\n```\n");
    // The entity's name is in the margin of every line.
    let name = "n".repeat(200);
    fs::rename(garden.path("e"), garden.path(&name)).unwrap();
    let mut run = garden.capped(100, &["run", &name, "do flood"]);
    assert!(run.stderr(std::process::Stdio::null()).status().unwrap().success());
}

#[test]
#[ignore = "slow"]
fn the_largest_program_and_message_work() {
    let padding = "Words to fill the page. ".repeat(40) + "\n\n";
    let mut program = format!("{MEASURE}# Notes\n") + &padding.repeat(8 * MIB / padding.len() + 1);
    program.truncate(8 * MIB);
    let garden = Garden::of(MEASURE);
    garden.write("most", "a".repeat(MESSAGE - 2));
    let length = (MESSAGE - 2).to_string();
    garden.run_in(600, &["run", "-q", "e", "do measure", "x=@most"]).exits(0).says(&length);
    let statement = "do measure with x = ";
    garden.write("e/hopper/most.md", statement.to_owned() + &"a".repeat(MESSAGE - statement.len()));
    garden.run_in(600, &["run"]).exits(0).says(&(MESSAGE - statement.len()).to_string());
    garden.write("e/entity.md", program);
    garden.run_in(600, &["run", "-q", "e", "do measure with x = abc"]).exits(0).says("3");
}

#[test]
#[ignore = "slow"]
fn the_largest_effect_works() {
    let garden = Garden::of("# To go\n```python\neffects.write('f', 'a' * (2**27 - 100))\n```\n");
    garden.run_in(1500, &["run", "-q", "e", "do go"]).exits(0);
    assert_eq!(garden.path("e/f").metadata().unwrap().len(), (1 << 27) - 100);
}

#[test]
#[ignore = "slow"]
fn output_is_streamed_up_to_its_limit() {
    for (command, status) in [("head -c 1073741824 /dev/zero", 0), ("cat /dev/zero", 1)] {
        let garden = Garden::of(&format!("# To flood\n```sh\n{command}\n```\n"));
        garden.chirp("e", "do flood");
        let ran = garden.run_in(150, &["run", "-q"]).exits(status);
        assert_eq!(ran.stderr.contains("limit of 1 GiB"), status == 1);
        let files = garden.path("e/replies").read_dir().unwrap();
        assert_eq!(files.map(|it| it.unwrap().metadata().unwrap().len()).max(), Some(1 << 30));
    }
}
