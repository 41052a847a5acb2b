//! The console, used through a terminal as a person uses it.

use rustix::process::Signal;

use crate::console_pty::Console;
use crate::support::{Garden, column, wait_until};

/// Says that it has begun, and ends once the test has written `e/go`.
const SLOW: &str = "# To work\n\n```sh\necho begun $GARDEN_ATTEMPT\n\
                    until test -e go; do sleep 0.02; done\necho finished\n```\n";

/// Takes order W-1 through any garden whose `sprint-orders` follows the paper's process.
pub fn sprint(garden: &Garden) {
    garden.chirp("sprint-orders", "do open with order = W-1");
    let mut console = Console::open(garden, &["--paused"]);
    console.shows("next: sprint-orders open");
    assert!(garden.methods().is_empty());

    console.press("sss").shows("next: director receive");
    console.shows("Have draft").shows("open+1 rides along").shows("resumes open+1");
    assert_eq!(garden.methods(), ["open", "draft", "open+1"]);

    console.press(" ").shows("please issue W-1").shows("do issued with");
    console.until("the bell", |console| console.wrote("\x07"));
    console.press("a\r").shows("W-1 closed").shows("at rest").press("q").ends();
    assert!(garden.read("sprint-orders/state.md").contains("closed"));
    assert_eq!(garden.methods().iter().filter(|method| *method == "issued").count(), 1);
}

#[test]
fn the_sample_sprint_is_stepped_resumed_and_issued() {
    sprint(&Garden::sample());
}

#[test]
#[ignore = "needs the paper"]
fn so_is_the_sprint_of_the_papers_appendix() {
    sprint(&crate::paper::appendix());
}

#[test]
fn the_order_is_issued_past_a_heap_of_older_notices() {
    let garden = Garden::sample();
    let nag = "# To nag with list\n\n\
               Have director do receive with channel = n, text = \"{{n}}\" for each n in {{list}}\n";
    garden.write("nagger/entity.md", nag);
    garden.run(&["run", "nagger", "do nag", &format!("list={}", "news\n".repeat(150))]).exits(0);
    garden.run(&["run", "sprint-orders", "do open with order = W-1"]).exits(0);
    Console::open(&garden, &[]).press("a\r").shows("W-1 closed").press("q").ends();
}

#[test]
fn a_decision_is_answered_with_pasted_lines_and_another_with_a_choice() {
    let garden = Garden::with(&[
        ("e/config.md", "```settings\nanimator: human, python\n```\n"),
        (
            "e/entity.md",
            "# To ask\n\nWhat **now**?\n\nDo keep with text = \"{{output.text}}\"\n\n\
             # To pick\n\nShip it?\n\n```settings\nchoices: ship, hold\n```\n\n\
             Do keep with text = \"{{output.text}}\"\n\n\
             # To keep with text\n\n```python\neffects.append('kept', '{{text}}' + '|')\n```\n",
        ),
    ]);
    garden.chirp("e", "do ask");
    garden.chirp("e", "do pick");
    let mut console = Console::open(&garden, &[]);
    console.shows("2 need you").press("a").shows("What now?");
    console.paste("q one\r\n\"two\" 日本語\r").shows("\"two\" 日本語");
    assert_eq!(garden.inbox().len(), 2, "a paste sends nothing");
    console.press("three\nfour\ra2");
    console.until("both answers", |_| garden.read("e/kept").ends_with("hold|")).press("q").ends();
    assert_eq!(garden.read("e/kept"), "q one\n\"two\" 日本語\nthree\nfour|hold|");
}

#[test]
fn a_chirp_is_completed_refused_mended_and_sent() {
    let program = "# To greet with name\n\n```sh\necho hello, {{name}}\n```\n";
    let garden = Garden::with(&[("team/greeter/entity.md", program)]);
    let mut console = Console::open(&garden, &[]);
    console.shows("Nothing has happened yet").press("cgr\t\t");
    console.shows("team/greeter do greet with name =").press("Ada, x = 1\r").shows("✗");
    assert!(garden.methods().is_empty());
    console.press(&"\x7f".repeat(7)).press("\r").shows("hello, Ada").press("q").ends();
}

#[test]
fn escape_sequences_in_output_arguments_and_notices_do_not_reach_the_terminal() {
    let hostile = "\x1b]0;TITLE\x07\x1b]52;c;Q0xJUA==\x07\x1b[?1049l\x1b[99;99H\x1bc";
    let garden = Garden::of(
        "# To say with text\n\n```python\nprint('{{text}}\\x1b[31m♥\\x1b[0m 1%\\n2%\\r3%')\n```\n\n\
         Do receive with channel = c, text = \"{{text}}\"\n",
    );
    garden.run(&["chirp", "e", "do say", &format!("text={hostile}")]).exits(0);
    let mut console = Console::open(&garden, &[]);
    console.shows("␛]0;TITLE␇").shows("♥ 1%").shows("│ 3% ");
    let screen = console.screen();
    let mut cells = (0..24).flat_map(|row| (0..80).map(move |column| (row, column)));
    let heart = cells.find_map(|(y, x)| screen.cell(y, x).filter(|cell| cell.contents() == "♥"));
    assert_eq!(heart.unwrap().fgcolor(), vt100::Color::Idx(1));
    console.press("ll").shows("sent e do receive");
    for sequence in ["\x1b]0", "\x1b]52", "\x1b[?1049l", "\x1b[99;99H", "\x1bc"] {
        assert!(!console.wrote(sequence), "{sequence:?}");
    }
    console.press("q").ends();
}

#[test]
fn a_step_that_is_stopped_at_quit_runs_again_and_one_that_is_waited_for_does_not() {
    let garden = Garden::of(SLOW);
    garden.chirp("e", "do work");
    let mut console = Console::open(&garden, &[]);
    console.shows("begun 1").press("q").shows("Wait for 1 running step?").press("s").ends();

    garden.chirp("e", "do work");
    let mut console = Console::open(&garden, &[]);
    console.shows("begun 2").press("qw").shows("Waiting for 1 running step");
    garden.write("e/go", "");
    console.ends();
    assert_eq!(column(&garden.log(), "outcome"), ["interrupted", "ok"]);
    assert_eq!(column(&garden.json(&["status"]), "hopper"), ["1"]);
}

#[test]
fn a_signal_in_mid_step_restores_the_terminal() {
    let garden = Garden::of(SLOW);
    garden.chirp("e", "do work");
    for signal in [Signal::TERM, Signal::HUP, Signal::INT] {
        Console::open(&garden, &[]).shows("begun").signal(signal).ends();
    }
}

#[test]
fn an_attached_console_leaves_the_runtime_running_and_takes_over_from_it() {
    let garden = Garden::of(SLOW);
    let serving = garden.serve();
    Console::open(&garden, &[]).press("ce do work\r").shows("begun 1").press("q").ends();
    let mut console = Console::open(&garden, &[]);
    garden.write("e/go", "");
    console.shows("begun 1").shows("finished");
    serving.stop();
    console.shows("has the garden now").press(" ce do work\r");
    wait_until("its own step", || garden.log().len() == 2);
    console.shows("at rest").press("q").ends();
}

#[test]
fn it_follows_the_size_of_the_terminal_and_the_files_on_disk() {
    let garden = Garden::of(SLOW);
    let mut console = Console::open(&garden, &[]);
    console.resize(60, 20).shows("too small").resize(160, 50).shows("Entities");
    garden.write("設計/entity.md", "# To plan\n\n```sh\necho {{nope}}\n```\n");
    console.shows("broken").press("\tG").shows("設計/entity.md:4:6").press("\x03").ends();
}
