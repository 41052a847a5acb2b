//! What consoles are known to do to terminals, and to each other.

use rustix::process::Signal;

use crate::console_pty::Console;
use crate::support::{BINARY, Garden, column, wait_until};

const NOTE: &str = "# To note with n\n\n```python\neffects.append('notes', '{{n}}\\n')\n```\n";

#[test]
fn a_step_that_blocks_a_hopper_is_shown_and_the_next_runs_once_it_is_cancelled() {
    let garden = Garden::of(&format!("# To hang\n\n```sh\necho stuck\nsleep 600\n```\n\n{NOTE}"));
    let run = garden.chirp("e", "do hang");
    garden.chirp("e", "do note with n = next");
    let mut console = Console::open(&garden, &[]);
    console.shows("│ stuck").shows("e hang").shows("▸ hang").shows("1 note n=next");
    garden.run(&["cancel", &run]).exits(0);
    console
        .until("the next", |_| garden.lines("e/notes") == ["next"])
        .shows("at rest")
        .press("q")
        .ends();
    assert_eq!(column(&garden.log(), "outcome"), ["cancelled", "ok"]);
}

#[test]
fn two_consoles_and_a_command_that_send_at_once_lose_nothing() {
    let garden = Garden::of(NOTE);
    let mut consoles = [Console::open(&garden, &[]), Console::open(&garden, &[])];
    for round in (0..12).step_by(3) {
        let command = garden.start(&["chirp", "e", &format!("do note with n = {:02}", round + 2)]);
        for (console, n) in consoles.iter_mut().zip(round..) {
            console.press(&format!("ce do note with n = {n:02}\r"));
        }
        command.wait().exits(0);
        wait_until("the round", || garden.lines("e/notes").len() == round + 3);
    }
    consoles.iter_mut().rev().for_each(|console| console.shows("at rest").press("q").ends());
    let mut notes = garden.lines("e/notes");
    notes.sort();
    assert_eq!(notes, Vec::from_iter((0..12).map(|n| format!("{n:02}"))));
    assert_eq!(garden.log().len(), 12);
}

#[test]
fn every_mode_and_setting_is_put_back_after_a_question_a_signal_or_an_error() {
    let garden = Garden::of("# To ask\n\nWell?\n\n```settings\nanimator: human\n```\n");
    for is_signalled in [false, true] {
        garden.chirp("e", "do ask");
        let mut console = Console::open(&garden, &[]);
        console.shows("1 needs you").press("ahalf an answer").shows("half an answer");
        match is_signalled {
            true => console.signal(Signal::TERM).ends(),
            false => console.press("\r").shows("at rest").press("q").ends(),
        }
        let modes = console.modes();
        assert!(modes.contains_key("1049") && modes.contains_key("2004"), "{modes:?}");
        // Only the cursor is on to begin with.
        assert!(modes.iter().all(|(mode, is_on)| *is_on == (mode == "25")), "{modes:?}");
    }
    Console::spawn(&garden, &[BINARY, "--theme", "nope"], &[]).shows("no theme").ends_with(2);
}

#[test]
fn scrolling_wide_rows_keeps_the_borders_and_leaves_no_stale_cell() {
    let garden = Garden::of(
        "# To say\n\n```python\nfor n in range(60):\n    \
         print(f'<{n}', ['日本', '❤\\ufe0f', 'x⚠\\ufe0f語'][n % 3] * (1 + n % 5), f'{n}>')\n```\n",
    );
    garden.reply("do say");
    let mut console = Console::open(&garden, &[]);
    console.click("<59").press("z").shows("<45");
    for (key, top) in [("g", 0), ("j", 1), ("j", 2), ("j", 3), ("k", 2)] {
        console.press(key).until("whole rows between straight borders", |console| {
            let screen = console.screen();
            let rows: Vec<_> =
                screen.rows(0, 80).enumerate().filter(|(_, it)| it.contains('<')).collect();
            rows.len() > 10
                && rows.iter().zip(top..).all(|((y, row), n)| {
                    let word = ["日本", "❤", "x⚠語"][n % 3].repeat(1 + n % 5);
                    let inside: String = row.chars().filter(|it| !" ┃│█".contains(*it)).collect();
                    let edge = screen.cell(*y as u16, 79).unwrap().contents();
                    inside == format!("<{n}{word}{n}>") && ["┃", "│", "█"].contains(&edge)
                })
        });
    }
    console.press("q").ends();
}
