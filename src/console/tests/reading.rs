//! Finding, copying, the mouse, and the files and notes of a decision.

use std::fs;

use ratatui::style::Modifier;
use tempfile::TempDir;

use super::Bench;
use super::garden::{BUILDER, Garden, ORDERS, back, have, hop};
use super::screens::{snapshot, snapshot_of};
use crate::console::actions::Way;
use crate::console::editor::Document;
use crate::console::message::{Command, Input, Message};
use crate::model::{ActivationId, MessageId};
use crate::protocol::{AskViewKind, NamedFile};

const POST: &str = "\u{feff}# Slugs\r\n\r\nTry them **today**.\r\n";

fn printing(text: String) -> Bench {
    let mut garden = Garden::building();
    garden.printed.insert(ActivationId(u64::MAX), text);
    Bench::new(garden)
}

/// A decision about `post.md`, which also names `slug.py`.
fn reviewing() -> (Bench, TempDir) {
    let (folder, mut garden) = (tempfile::tempdir().unwrap(), Garden::sprint());
    garden.asks.clear();
    let ask = garden.ask(AskViewKind::Decision, "Publish this post?");
    (ask.choices, ask.message) = (vec!["publish".into(), "discard".into()], Some(MessageId(9)));
    let hunks = "@@ -1,3 +1,3 @@\n # Slugs\n \n-Try them **soon**.\n+Try them **today**.\n";
    for (name, text, hunks) in
        [("post.md", POST, Some(hunks.into())), ("slug.py", "import re\n", None)]
    {
        let path = folder.path().join(name);
        fs::write(&path, text).unwrap();
        garden.files.push(NamedFile { path, name: name.into(), is_about: hunks.is_some(), hunks });
    }
    (Bench::new(garden), folder)
}

#[test]
fn the_screens() {
    snapshot("find", Garden::building(), "/open");
    snapshot_of("find_output", printing("a test\nb\nanother test\n".into()).press("\r/test"));
    for (name, keys) in [
        ("note", "aShorten it.\r"),
        ("file_changes", "f"),
        ("file", "fd"),
        ("file_editor", "feAll about "),
        ("quit_unsent", "await\x03"),
    ] {
        snapshot_of(name, reviewing().0.press(keys));
    }
}

#[test]
fn a_note_goes_with_the_choice_that_is_picked_after_it() {
    let (mut bench, _folder) = reviewing();
    bench.press("anot 1 or 2\r").shows("Which choice").press("!1");
    assert!(bench.garden.told.is_empty(), "typing on makes digits text again");
    assert_eq!(bench.press("\r2").garden.told, ["Publish this: Some(\"discard\\nnot 1 or 2!1\")"]);
}

#[test]
fn a_file_is_edited_in_place_and_keeps_its_line_ends_while_the_answer_keeps_its_draft() {
    let (mut bench, folder) = reviewing();
    bench.press("afine\x0fl").shows("import re").press("le↓new\r\x13").shows("Saved");
    let saved = fs::read_to_string(folder.path().join("post.md")).unwrap();
    assert_eq!(saved, POST.replace("\r\n\r\n", "\r\nnew\r\n\r\n"));
    bench.press("\x1b").hides("elsewhere").press("\r1");
    assert_eq!(bench.garden.told, ["reshow", "Publish this: Some(\"publish\\nfine\")"]);
}

#[test]
fn an_edit_neither_overwrites_a_newer_file_unseen_nor_is_lost() {
    let (mut bench, folder) = reviewing();
    let post = folder.path().join("post.md");
    bench.press("fdemine ");
    fs::write(&post, "theirs\n").unwrap();
    bench.press("\x13").shows("changed while you edited").press("\x1b").shows("theirs");
    assert!(!bench.press("\x1bq").shows("not been saved").press("n").quit);
    assert_eq!(fs::read_to_string(&post).unwrap(), "theirs\n");
    bench.press("fe\x13");
    assert!(fs::read_to_string(&post).unwrap().starts_with("mine # Slugs\n"));
}

#[test]
fn a_suggested_chirp_is_edited_first() {
    Bench::new(Garden::sprint())
        .press("ae")
        .shows("› sprint-orders do issued with order = \"W-1\"");
}

#[test]
fn output_is_searched_beyond_what_was_on_show_and_across_wrapped_lines() {
    let lines: String = (1..=5000).map(|line| format!("line {line}.\n")).collect();
    let mut bench = printing(format!("{} Needle in\n{lines}needle IN\nend", "x".repeat(30)));
    bench.press("\r/needle in").shows("2 of 2").press("↑").shows("1 of 2").shows("line 1.");
    bench.press("↑").shows("2 of 2").press("!").shows("no match").press("⌫\r").shows("needle IN");
    let at = bench.place_of("needle IN");
    assert!(bench.backend().buffer()[at].modifier.contains(Modifier::REVERSED));
}

#[test]
fn the_timeline_is_searched_back_through_all_of_history() {
    let mut garden = Garden::of(&[ORDERS]);
    (1..=3000).for_each(|step| garden.step(ORDERS, &format!("m{step}x"), []).attempt = 1);
    let mut bench = Bench::new(garden);
    bench
        .press("/M2990x")
        .shows("✓ sprint-orders m2990x")
        .press("\r/m7x")
        .shows("search all history");
    bench.press("↑").shows("✓ sprint-orders m7x").press("↑").shows("no more matches");
}

#[test]
fn an_entity_is_found_by_name() {
    Bench::new(Garden::sprint()).press("\t/plan\r").shows("Hopper · team/planner");
}

#[test]
fn what_is_copied_is_the_source_text() {
    let long = format!("\x1b[31m{}\x1b[0m\tb\n{}", "a".repeat(90), "c\n".repeat(20_000));
    let mut bench = printing(long);
    assert_eq!(
        bench.press("\r").copied(),
        format!("{}\tb\n{}", "a".repeat(90), "c\n".repeat(20_000))
    );
    assert!(bench.press("l").copied().contains("Build **it**."));
    assert!(bench.press("[").copied().starts_with("# To issued"));
    assert_eq!(bench.press("\x1b\x1b\t\t").copied(), "do execute with order = \"W-1\"");
}

#[test]
fn the_editor_opens_the_source_at_its_segment_and_gives_back_a_draft() {
    let (mut bench, _folder) = reviewing();
    let path = "/gardens/sample-garden/sprint-orders/entity.md".into();
    let Some(Command::Edit(document)) = bench.press("[E").commands.pop() else { panic!() };
    assert_eq!(document, Document::File { path, line: Some(11) });
    bench.handle(Message::Edited(Ok(None))).settle();
    let Some(Command::Edit(document)) = bench.press("aso\x07").commands.pop() else { panic!() };
    assert_eq!(document, Document::Draft("so".into()));
    bench.handle(Message::Edited(Ok(Some("publish\r\nas is\r\n".into())))).press("\r");
    assert_eq!(bench.garden.told, ["Publish this: Some(\"publish\\nas is\")"]);
}

#[test]
fn the_mouse_selects_scrolls_and_presses_keys() {
    let mut bench = printing((1..=50).map(|line| format!("line {line}.\n")).collect());
    let wheel = Input::Wheel(bench.place_of("line 50."), Way::Previous);
    bench.handle(Message::Input(wheel)).settle().shows("line 47.").hides("line 48.");
    bench.click("open+1 320ms").shows("✓ sprint-orders open+1").click("Effects").shows("built W-1");
    bench
        .click("○ planner")
        .shows("Hopper · team/planner")
        .click("commands")
        .click("pause or continue");
    assert_eq!(bench.garden.told, ["pause true"]);
}

#[test]
fn a_note_may_begin_with_a_digit_and_a_choice_may_be_clicked() {
    let (mut bench, _folder) = reviewing();
    bench.press("ajunk\x152 typos").shows("› 2 typos");
    assert!(bench.garden.told.is_empty());
    assert_eq!(bench.click("publish  ").garden.told, ["Publish this: Some(\"publish\\n2 typos\")"]);
}

#[test]
fn output_flows_again_after_a_search_and_n_is_then_the_next_match() {
    let mut bench = printing("one\ntwo\n".into());
    bench
        .press("\r/two\r")
        .change(|it| it.printed.values_mut().for_each(|text| *text += "three\n"));
    assert!(bench.shows("three").press("n").garden.told.is_empty());
    assert_eq!(bench.press("\x1bn").garden.told, ["pause true"]);
}

#[test]
fn a_wide_join_is_unfolded_by_enter_or_by_a_search() {
    let mut garden = Garden::of(&[ORDERS, BUILDER]);
    garden.step(ORDERS, "split", [hop(ORDERS, BUILDER, have("test", 12, Some("split+1")))]);
    for returned in 1..=12 {
        let step =
            garden.step(BUILDER, "test", [hop(BUILDER, ORDERS, back(returned, 12, "split+1"))]);
        step.call.args.insert("order".into(), format!("W-{returned}").into());
    }
    let mut bench = Bench::new(garden);
    bench.press("kk\r").shows("return 1/12").press("\x1b").shows("test ×12").hides("return 1/12");
    bench.press("/w-7").shows("order=W-7");
}

#[test]
fn a_runtime_that_does_not_answer_is_named() {
    let mut bench = Bench::new(Garden::sprint());
    bench.handle(Message::Changed).handle(Message::PullDue);
    bench.garden.now += bench.state.next_tick().unwrap();
    bench.handle(Message::Tick).shows("does not answer").settle().hides("does not answer");
}
