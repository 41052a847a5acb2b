//! The console as a debugger, in its own process and attached to a server.

use rustix::process::Signal;

use crate::console_pty::Console;
use crate::support::{Garden, column, wait_until};

/// `top` calls `middle`, which calls `leaf`, and each goes on afterwards.
const NESTED: &str = "\
# To top with n\n\nHave e do middle with n = \"{{n}}\" as got\n\n```sh\necho top got {{got.text}}\n```\n\n\
# To middle with n\n\nHave e do leaf with n = \"{{n}}\"\n\n```sh\necho middle {{reply.text}}\n```\n\n\
# To leaf with n\n\n```python\neffects.append('seen', '{{n}};')\nprint('leaf {{n}}')\n```\n";

/// Runs the test with the runtime in the console's process, and then in a server.
fn both_ways(program: &str, test: impl Fn(&Garden, &mut Console)) {
    for is_attached in [false, true] {
        let garden = Garden::of(program);
        let serving = is_attached.then(|| garden.serve());
        let mut console = Console::open(&garden, &["--paused"]);
        test(&garden, console.shows("paused"));
        console.press("q").ends();
        serving.into_iter().for_each(|serving| _ = serving.stop());
    }
}

#[test]
fn stepping_over_and_out() {
    both_ways(NESTED, |garden, console| {
        console.press("ce do top with n = 1\r").shows("next: e top").shows("Next · Brief");
        console.press("n").shows("next: e top+1");
        assert_eq!(garden.methods(), ["top", "middle", "leaf", "middle+1"]);
        console.press("s").shows("top got middle leaf 1");

        console.press("ce do top with n = 2\rss").shows("next: e leaf");
        console.press("\t\t\tl").shows("↩ e middle+1").shows("↩ e top+1");
        console.press("o").shows("next: e middle+1").press("o").shows("next: e top+1");
        assert_eq!(garden.methods()[5..], ["top", "middle", "leaf", "middle+1"]);
    });
}

#[test]
fn a_breakpoint_stops_before_the_method_whose_message_is_then_edited() {
    both_ways(NESTED, |garden, console| {
        console.press("be leaf\r").shows("1 breakpoint").press(" ce do top with n = 1\r");
        console.shows("◉ breakpoint").shows("next: e leaf");
        assert_eq!(garden.methods(), ["top", "middle"]);
        console.press("e\x7f\x7f7\"\r").shows("Edited").press(" ").shows("top got middle leaf 7");
        assert_eq!(garden.read("e/seen"), "7;");
    });
}

#[test]
fn the_user_answers_in_the_animators_place() {
    both_ways(NESTED, |garden, console| {
        console.press("ce do top with n = 1\rss").shows("next: e leaf");
        console.press("mby hand\r ").shows("top got middle by hand");
        assert_eq!(column(&garden.log(), "animator")[2], "human");
        assert_eq!(garden.read("e/seen"), "");
    });
}

#[test]
fn messages_are_held_dropped_and_released_in_the_hopper() {
    both_ways(NESTED, |garden, console| {
        (1..=3).for_each(|n| _ = garden.chirp("e", &format!("do leaf with n = {n}")));
        console.shows("3 queued").press("\t\t").shows("3 leaf n=3").press("H").shows("‖ held");
        console.press("jx").shows("Drop e do leaf with n = \"2\"?").press("y ");
        console.until("the third", |_| garden.read("e/seen") == "3;").shows("at rest");
        console.press("gH").until("the first", |_| garden.read("e/seen") == "3;1;");
        console.shows("at rest");
    });
}

#[test]
fn a_row_is_retried_and_another_is_cancelled() {
    let program =
        "# To need\n\n```sh\ncat key\n```\n\n# To hang\n\n```sh\necho hanging; sleep 600\n```\n";
    both_ways(program, |garden, console| {
        console.press(" ce do need\r").shows("No such file");
        garden.write("e/key", "the key\n");
        console.press("kR").shows("Retrying").press("G").shows("the key");
        console.press("ce do hang\r").shows("hanging").press("kXy").shows("Cancelled run");
        assert_eq!(column(&garden.log(), "outcome"), ["failed", "ok", "cancelled"]);
        console.shows("at rest");
    });
}

#[test]
fn two_decisions_are_answered_in_reverse_from_two_consoles() {
    let garden = Garden::of(
        "# To ask with what\n\nShip {{what}}?\n\n```settings\nanimator: human\nchoices: yes, no\n```\n\n\
         Do keep with text = \"{{what}} {{output.text}} {{output.note}}\"\n\n\
         # To keep with text\n\n```python\neffects.append('kept', '{{text}}|')\n```\n",
    );
    garden.chirp("e", "do ask with what = tea");
    garden.chirp("e", "do ask with what = cake");
    let mut first = Console::open(&garden, &[]);
    let mut second = Console::open(&garden, &[]);
    second.shows("2 need you").press("a\x0e").shows("Ship cake?").press("too dry\r2");
    first.shows("1 needs you").until("cake", |_| !garden.read("e/kept").is_empty()).press("a1");
    second
        .until("both", |_| garden.read("e/kept") == "cake no too dry|tea yes |")
        .press("q")
        .ends();
    first.shows("at rest").press("q").ends();
}

#[test]
fn a_console_that_is_frozen_or_killed_at_a_breakpoint_holds_nothing_up() {
    let garden = Garden::of(&format!("{NESTED}\n# To flood\n\n```sh\nseq 1000000\n```\n"));
    let serving = garden.serve();
    let mut console = Console::open(&garden, &[]);
    console.press("be leaf\r").shows("1 breakpoint").signal(Signal::STOP);
    garden.run(&["run", "e", "do flood"]).exits(0);
    garden.chirp("e", "do top with n = 1");
    console.signal(Signal::CONT).shows("◉ breakpoint").signal(Signal::KILL);
    wait_until("the run", || garden.methods().contains(&"top+1".into()));
    serving.stop();
}

#[test]
fn a_fork_is_made_and_visited() {
    both_ways(NESTED, |garden, console| {
        let folder = tempfile::tempdir().unwrap();
        let fork = folder.path().join("a fork");
        console.press(" ce do top with n = 1\r").shows("top got").press("/leaf \r\x1b");
        console.press("g/leaf\x0e\x0e\r").shows("✓ e leaf");
        console
            .press(&format!("F{}{}\r", "\x7f".repeat(200), fork.display()))
            .shows("open the fork");
        console
            .press("\r")
            .shows(" a fork ")
            .shows("next: e leaf")
            .press("q")
            .shows("open the fork");
        console.press("\x1b").shows("Timeline");
        assert!(!fork.join("e/seen").exists() && garden.read("e/seen") == "1;");
    });
}

#[test]
fn animators_are_compared() {
    let program = "# To say\n\n```settings\nanimator: python\n```\n\n```python\neffects.write('out', 'snake')\n```\n\n```sh\nprintf shell > out\n```\n";
    both_ways(program, |garden, console| {
        console.press("ce do say\rs").shows("created e/out").press("Cshell\r");
        console.shows("-snake").shows("+shell").press("\x1b").shows("Timeline");
        assert_eq!(garden.read("e/out"), "snake");
    });
}

#[test]
fn a_file_is_edited_in_place_and_then_in_the_editor_and_one_answer_counts() {
    let garden = Garden::of(
        "# To review\n\nPost it?\n\n```settings\nanimator: human\nchoices: yes, no\nabout: post.md\n```\n\n\
         Do publish\n\n# To publish\n\n```sh\ncp post.md posted.md\n```\n",
    );
    garden.write("e/post.md", "draft\n");
    garden.chirp("e", "do review");
    let command = [crate::support::BINARY];
    let mut console = Console::open_with(&garden, &command, &[("EDITOR", "sed -i s/draft/text/")]);
    console.shows("f open").press("f").shows("1 draft").press("efinal \x13").shows("Saved");
    let asks = |text| garden.inbox().iter().any(|ask| ask["text"].to_string().contains(text));
    console
        .until("the new question", |_| asks("final draft"))
        .press("E")
        .shows("1 final text")
        .press("\x1b")
        .shows("Timeline")
        .press("a");
    console.shows("│ final text").press("1");
    console.until("the post", |_| garden.read("e/posted.md") == "final text\n").shows("at rest");
    console.press("q").ends();
}

#[test]
fn a_step_is_handed_back_and_a_timer_is_cut_short() {
    both_ways(
        &format!("{NESTED}\n# To later\n\nDo leaf with n = 2 after 1h\n"),
        |garden, console| {
            console
                .press("ce do leaf with n = 1\r")
                .shows("next: e leaf")
                .press("m")
                .shows("hand back");
            console.press("\x12").shows("Handed back").press("s");
            console.until("its own step", |_| garden.read("e/seen") == "1;");
            console
                .press("ce do later\rs")
                .shows("1 timer")
                .press("\t\t")
                .shows("! now")
                .press("s");
            console.until("the timed step", |_| garden.read("e/seen") == "1;2;").shows("✓ e leaf");
            console.until("its end", |console| !console.screen().contents().contains("active"));
        },
    );
}
