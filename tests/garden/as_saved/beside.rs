//! What editors leave beside a file, names in other letter case, and the console's own files.

use std::os::unix::fs::symlink;

use super::utf16;
use super::variations::{VARIATIONS, any_text, backups};
use crate::console_pty::Console;
use crate::support::{BINARY, Garden, wait_until};

#[test]
fn backups_are_neither_programs_nor_messages_nor_arrivals() {
    let note = "```sh\nbasename {{path}} >> seen\n```\n";
    let program = format!(
        "# When added \"in/*\"\n\n{note}\n# When added \"old/*.bak\"\n\n{note}\n# To note with path\n\n{note}"
    );
    let garden = Garden::with(&[("e/entity.md", &program), ("e/entity copy.md", &program)]);
    for (folder, text) in [("methods", &*program), ("hopper", "Do note with path = x"), ("in", "x")]
    {
        backups("a.md").iter().for_each(|name| garden.write(&format!("e/{folder}/{name}"), text));
        garden.write(&format!("e/{folder}/4913"), "");
        symlink("someone@host.1234", garden.path(&format!("e/{folder}/.#b.md"))).unwrap();
    }
    garden.write("e/hopper/last.md", "Do note with path = dropped");
    for path in ["in/a copy.md", "in/shop.bak", "old/b.md.bak", "in/z.md"] {
        garden.write(&format!("e/{path}"), "x");
    }
    let serving = garden.serve();
    wait_until("five files", || garden.lines("e/seen").len() >= 5);
    serving.stop().exits(0);
    garden.run(&["run"]).exits(0);
    let mut seen = garden.lines("e/seen");
    seen.sort();
    seen.dedup();
    assert_eq!(seen, ["a copy.md", "b.md.bak", "dropped", "shop.bak", "z.md"]);
}

#[test]
fn a_copy_among_the_methods_is_named() {
    let go = "# To go\n\n```sh\ntrue\n```\n";
    let files = [("e/entity.md", ""), ("e/methods/go.md", go), ("e/methods/go copy.md", go)];
    Garden::with(&files).run(&["check"]).exits(1).says("already defined at e/methods/go copy.md");
}

#[test]
fn a_gate_that_forbids_backups_sees_them() {
    let garden = Garden::of("# To go\n\n```sh\ntouch a.md~\n```\n\n```gate\nabsent: *~\n```\n");
    garden.run(&["run", "e", "do go"]).exits(1).says("found a.md~");
}

#[test]
fn the_brief_has_the_state_under_any_name_and_lists_no_backup() {
    let program = "# To go\n\nWork.\n\n```settings\nanimator: claude\n```\n";
    let garden =
        Garden::with(&[("e/entity.md", program), ("e/State.MD", "\u{feff}one\r\ntwo\r\n")]);
    backups("entity.md").iter().for_each(|name| garden.write(&format!("e/{name}"), program));
    let brief = garden.run(&["brief", "e", "do go"]).exits(0).says("\none\ntwo\n").stdout;
    assert!(backups("entity.md").iter().all(|name| !brief.contains(name)), "{brief}");
}

#[test]
fn the_runtimes_folders_are_passed_over_beside_a_program_in_capitals() {
    let program = "# To go\n\nHave e do speak\n\n```sh\necho {{reply}}\n```\n\n\
                   ```gate\nabsent: */*.md\n```\n\n# To speak\n\n```sh\necho x\n```\n";
    Garden::with(&[("e/Entity.md", program)]).reply("do go");
}

#[test]
fn keys_and_themes_are_the_same_however_they_were_saved() {
    let garden = Garden::of("");
    let write =
        |name: &str, text: &[u8]| garden.write(&format!("../.config/promptran/{name}"), text);
    let saved = |text| any_text(text, VARIATIONS).replace('#', "\r#").into_bytes();
    write("Keys.TOML", &saved("# mine\nCHIRP\u{a0}=\t“F2”\n# and\nquit = [‘Q’]\n"));
    write("Keys.TOML~", b"chirp = 'f3'");
    write("themes/Mine.toml", &saved("Key\u{a0}= “Bold\u{a0}123”\n# the rest as usual\n"));
    let mut console = Console::open(&garden, &["--theme", "mine"]);
    let (column, row) = console.place_of("f2 chirp");
    let colour = console.screen().cell(row as u16, column as u16).unwrap().fgcolor();
    assert_eq!(colour, vt100::Color::Idx(123));
    console.press("Q").ends();

    for name in ["Keys.TOML", "themes/Mine.toml"] {
        write("Keys.TOML", b"");
        write(name, &utf16("# nothing\n"));
        let mut console = Console::spawn(&garden, &[BINARY, "--theme", "mine"], &[]);
        console.until("the cause", |it| it.wrote("UTF-16") && it.wrote(".toml")).ends_with(2);
    }
}
