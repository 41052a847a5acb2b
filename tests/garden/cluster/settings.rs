//! What the settings of a cluster mean before any server is reached.

use std::net::TcpListener;

use super::settings;
use crate::console_pty::Console;
use crate::support::{Garden, text};

const CALLER: &str = "# To go\n\n```sh\necho here\n```\n\nHave builder@lab do execute\n";

#[test]
fn check_names_what_is_wrong_with_them() {
    let cases = [
        ("", "", "e/entity.md:7:6", "joins no cluster; set `name` and `nats` in garden.md"),
        ("nats: nats://h", "", "garden.md:2:1", "needs a name"),
        ("name: my lab\nnats: h", "", "garden.md:2:7", "cannot be a garden's name"),
        ("name: a\nnats: http://h", "", "garden.md:3:7", "`nats://HOST:4222`"),
        (
            "name: a\nnats: nats://me:word@h",
            "",
            "garden.md:3:7",
            "credentials do not belong in the garden",
        ),
        ("name: a\nnats: h", "name: b", "e/config.md:2:1", "set it in garden.md"),
        ("name: a\nnats: h", "exposes: *", "e/config.md:2:10", "the names of methods"),
    ];
    for (own, config, place, why) in cases {
        let files = [
            ("garden.md", &*settings(own)),
            ("e/config.md", &settings(config)),
            ("e/entity.md", CALLER),
        ];
        Garden::with(&files).run(&["check"]).exits(1).says(place).says(why);
    }
    let garden = Garden::of(CALLER);
    garden.write(
        "garden.md",
        "\u{feff}```Settings\r\n\r\nName: “HQ”\r\nNATS: nats://a:1, tls://b # two\r\n```\r\n",
    );
    garden.run(&["check"]).exits(0).says("nothing to mend");
    assert_eq!(garden.link()["name"], "hq");
    garden.write("e/config.md", settings("exposes: Go, og"));
    garden.run(&["check"]).exits(0).says("`e` has no method `og`");
}

#[test]
fn a_cast_called_name_and_a_folder_with_an_at_sign_are_what_they_were() {
    let garden = Garden::with(&[
        ("e/entity.md", CALLER),
        ("e/config.md", "---\nname: e\n---\n\n- name: unused\n"),
        ("builder@lab/entity.md", "# To execute\n\n```sh\necho local\n```\n"),
    ]);
    garden.run(&["check"]).exits(0).says("nothing to mend");
    assert_eq!(garden.reply("do go"), "local");
    garden.run(&["chirp", "other@lab", "do go"]).exits(2).says("joins no cluster");
    assert!(!garden.path("@remote").exists());
}

#[test]
fn nothing_connects_without_the_settings_before_the_first_run_or_in_a_fork() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("nats://{}", listener.local_addr().unwrap());
    let garden = Garden::of(
        "# To go\n\n```sh\n:\n```\n\nDo call\n\n# To call\n\nHave \"{{to}}\" do receive with channel = a, text = b\n",
    );
    garden.write("e/config.md", "- to: e\n");
    let mut unlinked = garden.command(&["run", "e", "do go"]);
    assert!(unlinked.env("NATS_URL", &url).output().unwrap().status.success());

    garden.join("hq", &url, "");
    garden.write("e/config.md", "- to: e@lab\n");
    let fork = garden.scratch.path().join("fork").display().to_string();
    garden.run(&["fork", &text(&garden.log()[0]["id"]), &fork]).exits(0);
    garden
        .run(&["-C", &fork, "run"])
        .exits(1)
        .says("a fork or a scratch copy calls no other garden");

    let cloned = Garden::of("");
    cloned.join("hq", &url, "");
    let mut console = Console::open(&cloned, &[]);
    console.shows("paused").shows("⇄ hq off");
    assert!(listener.accept().is_err());
    console.press(" ").until("a connection", |_| listener.accept().is_ok());
}

#[test]
fn calls_are_held_while_the_settings_that_they_left_under_are_away() {
    let garden = Garden::of("");
    let unused = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    garden.join("hq", &unused.to_string(), "");
    let run = garden.chirp("e@lab", "do go");
    garden.join("renamed", &unused.to_string(), "");
    garden.run(&["run"]).exits(1).says("wait for the settings `name: hq` and `nats`");
    garden.write("garden.md", "");
    garden.run(&["run"]).exits(1).says("wait for the settings `name: hq` and `nats`");
    garden.run(&["cancel", &run]).exits(0);
    garden.run(&["run"]).exits(0);
}
