//! What the console does with the terminal: wide characters, the mouse, the clipboard, colours,
//! the user's own keys, and giving it back.

use std::path::PathBuf;
use std::{env, thread};

use promptran::internals::client::{Options, Role, Session, Start};
use promptran::internals::console;

use crate::console_pty::Console;
use crate::support::{BINARY, Garden, wait_until};

const SAY: &str = "# To say with text\n\n```python\nprint('\\x1b[31m{{text}}')\n```\n";

#[test]
fn wide_characters_and_emoji_line_up_in_names_and_output() {
    let garden = Garden::with(&[("設計🌱/entity.md", SAY), ("plain/entity.md", SAY)]);
    let mut console = Console::open(&garden, &[]);
    let text = "日本語のテキスト🎉e\u{301}".repeat(4);
    console.press(&format!("c設計🌱 do say with text = \"{text}\"\r")).shows("✓ 設計🌱 say");
    for (columns, rows) in [(80, 24), (131, 37), (81, 25)] {
        console.resize(columns, rows).press("\x1b").until("straight borders", |console| {
            let screen = console.screen();
            let edge = |row| screen.cell(row, columns - 1).unwrap().contents().to_owned();
            (1..rows - 1).all(|row| !edge(row).is_empty() && "┓┃█┛╮│╯".contains(&edge(row)))
                && screen.contents().contains("日本語のテキスト🎉e\u{301}日本")
                && screen.contents().matches("passive").count() == 2
        });
        let screen = console.screen();
        let is_state = |row, column| {
            "passive"
                .chars()
                .zip(column..)
                .all(|(letter, at)| screen.cell(row, at).unwrap().contents() == letter.to_string())
        };
        let cells = (0..rows).flat_map(|row| (0..columns - 7).map(move |column| (row, column)));
        let states: Vec<_> = cells.filter(|&(row, column)| is_state(row, column)).collect();
        assert_eq!(states[0].1, states[1].1);
    }
    console.press("q").ends();
}

#[test]
fn a_click_selects_and_the_output_is_copied() {
    let garden = Garden::of(SAY);
    garden.run(&["run", "e", "do say with text = first"]).exits(0);
    garden.run(&["run", "e", "do say with text = second"]).exits(0);
    let mut console = Console::open(&garden, &[]);
    console.click("┃ say").shows("│ first").click("Output").press("y").shows("Copied 1 line");
    assert!(console.wrote("\x1b]52;c;Zmlyc3QK"));
    console.press("M").shows("selects text");
    assert_eq!(console.screen().mouse_protocol_mode(), vt100::MouseProtocolMode::None);
    console.press("M").shows("clicks and scrolls").press("q").ends();
}

#[test]
fn a_decision_sends_a_notification_that_cannot_escape() {
    let garden =
        Garden::of("# To ask with what\n\n{{what}}?\n\n```settings\nanimator: human\n```\n");
    let mut console = Console::open(&garden, &[]);
    garden.run(&["chirp", "e", "do ask", "what=Tea\x1b\\\x1b]0;x\x07"]).exits(0);
    console.until("it", |it| it.wrote("\x07\x1b]9;garden: e asks: Tea␛\\␛]0;x␇?\x1b\\"));
    console.press("q").ends();
}

#[test]
fn no_color_leaves_every_cell_plain_and_still_marks_the_selection() {
    let garden = Garden::of(SAY);
    garden.run(&["run", "e", "do say with text = red"]).exits(0);
    let mut console = Console::open_with(&garden, &[BINARY], &[("NO_COLOR", "1")]);
    let (column, row) = console.press("kk").place_of("┃ say");
    let is_marked = |it: &Console| it.screen().cell(row as u16, column as u16).unwrap().inverse();
    let screen = console.until("the selection", is_marked).shows("│ red").screen();
    let mut cells = (0..24).flat_map(|row| (0..80).map(move |column| (row, column)));
    assert!(cells.all(|(row, column)| {
        let cell = screen.cell(row, column).unwrap();
        [cell.fgcolor(), cell.bgcolor()] == [vt100::Color::Default; 2]
    }));
    console.press("q").ends();
}

#[test]
fn the_users_keys_replace_the_usual_ones_everywhere() {
    let garden = Garden::of(SAY);
    garden.write(".config/promptran/keys.toml", "chirp = \"f2\"\r\nquit = \"Q\"\r\n");
    let config = garden.root.join(".config");
    let variables = [("XDG_CONFIG_HOME", config.to_str().unwrap())];
    let mut console = Console::open_with(&garden, &[BINARY], &variables);
    console.shows("f2 chirp").shows("Press f2 to chirp").press("q\x1bOQe do say with text = hi\r");
    console.shows("│ hi").shows("at rest").press("Q").ends();
}

#[test]
fn a_panic_gives_the_terminal_back_before_its_message() {
    let (garden, tests) = (Garden::of(SAY), env::current_exe().unwrap());
    let command = [tests.to_str().unwrap(), "--ignored", "--nocapture", "console_with_a_thread"];
    let mut console = Console::open_with(&garden, &command, &[("DOOMED", "1")]);
    garden.write("panic", "");
    console.until("the panic", |console| console.wrote("as planned")).press("\n");
    console.ends_with(101);
    assert!(console.screen().contents().contains("as planned"));
}

#[tokio::test]
#[ignore = "run by the test above"]
async fn console_with_a_thread_that_panics() {
    let root: PathBuf = env::var_os("DOOMED").and(env::current_dir().ok()).expect("a garden");
    let options = Options::new(root, Role::Server, Start::Paused).unwrap();
    let mut session = Session::open(&options, true).await.unwrap();
    thread::spawn(|| {
        wait_until("the word", || std::fs::exists("panic").unwrap());
        panic!("as planned");
    });
    let looks = console::Options { attached: false, theme: None, greeting: None };
    console::run(session.client.clone(), session.events(), looks).await.unwrap();
}
