use proptest::prelude::{ProptestConfig, prop, proptest};
use proptest::test_runner::RngSeed;
use ratatui::style::Color;

use super::Bench;
use super::garden::{Garden, ORDERS};
use crate::console::message::{Input, Message};
use crate::model::{ActivationId, RunId};
use crate::protocol::AskViewKind::{Decision, Notice};
use crate::protocol::Urgency;

fn deciding() -> Bench {
    let mut garden = Garden::building();
    garden.ask(Decision, "First?");
    garden.ask(Decision, "Second?").choices = vec!["yes".into(), "no".into()];
    Bench::new(garden)
}

#[test]
fn a_then_enter_issues_the_order_past_older_notices_and_before_it_is_on_screen() {
    let mut garden = Garden::sprint();
    let order = garden.asks.remove(0);
    garden.ask(Notice, "old news").urgency = Urgency::News;
    garden.fail("a run failed");
    let mut bench = Bench::new(garden);
    bench.garden.asks.push(order);
    bench.press("a\r").shows("Sent sprint-orders do issued");
    assert_eq!(bench.garden.told, ["please issue: None"]);
    bench.press("a\ra\r");
    assert_eq!(bench.garden.told[1..], ["retry", "old news: None"]);
}

#[test]
fn a_flash_leaves_no_half_of_the_label_under_it() {
    let mut garden = Garden::sprint();
    garden.ask(Notice, "news").urgency = Urgency::News;
    Bench::new(garden).press("a\r").shows("order = \"W-1\"     ─");
}

#[test]
fn quick_steps_are_sent_one_at_a_time() {
    let mut bench = Bench::new(Garden::sprint());
    bench.burst("ssss");
    assert_eq!(bench.requests.len(), 2, "the pause and the first step");
    assert_eq!(bench.settle().garden.told, ["pause true", "step", "step", "step"]);
}

#[test]
fn an_overview_from_before_a_pause_does_not_undo_it() {
    let mut bench = Bench::new(Garden::sprint());
    bench.handle(Message::Changed).handle(Message::PullDue).press(" ");
    bench.shows("paused").press("s");
    assert_eq!(bench.garden.told, ["pause true", "step"]);
}

#[test]
fn a_draft_survives_other_panes_other_decisions_and_a_refusal() {
    let mut bench = deciding();
    bench.press("aquite\nso\t").shows("go on with your draft").press("a\x0e").shows("Second?");
    bench.press("3").shows("There is no choice 3").press("2");
    bench.garden.refusal = Some("not now".into());
    bench.press("a\r").shows("✗ not now").shows("quite").press("\r");
    assert_eq!(bench.garden.told, ["Second?: Some(\"no\")", "First?: Some(\"quite\\nso\")"]);
    assert!(!bench.quit);
}

#[test]
fn keys_meant_for_a_decision_that_was_answered_elsewhere_reach_no_other() {
    let mut bench = deciding();
    bench.press("ano").change(|garden| drop(garden.asks.remove(0))).shows("dealt with elsewhere");
    bench.press("\r").shows("no longer open").press("\x1b").shows("Second?").hides("First?");
    assert!(bench.garden.told.is_empty());
}

#[test]
fn an_arrival_rings_and_leaves_the_keyboard_alone() {
    let mut bench = Bench::new(Garden::sprint());
    bench.press("cdir").change(|garden| garden.ask(Decision, "Well?").choices.clear());
    bench.press("\t").shows("› director do ").change(|_| {});
    assert_eq!(bench.notified, ["director asks: Well?"]);
    bench.change(|garden| garden.ask(Decision, "And?").choices.clear());
    assert_eq!(bench.notified.len(), 1, "a flood rings once");
}

#[test]
fn a_paste_is_text_and_never_keys() {
    let paste = || Message::Input(Input::Paste("q\r\n\x1b2\r".into()));
    let mut bench = deciding();
    bench.handle(paste()).shows("Nothing was pasted").press("a").handle(paste()).press("\r");
    assert_eq!(bench.garden.told, ["First?: Some(\"q\\n2\\n\")"]);
}

#[test]
fn a_refused_chirp_stays_with_its_reason() {
    let mut bench = Bench::new(Garden::sprint());
    bench.garden.refusal = Some("no such method".into());
    bench.press("cdirector do x\r").shows("director do x").shows("✗ no such method");
}

#[test]
fn quitting_asks_only_with_work_in_flight() {
    assert!(Bench::new(Garden::sprint()).press("q").quit);
    assert!(Bench::new(Garden::building()).press("qs").quit);
    assert!(Bench::new(Garden::building()).press("q").change(|garden| garden.active.clear()).quit);
    let mut attached = Bench::new(Garden::building());
    attached.state.attached = true;
    assert!(attached.press("q").quit);

    let mut bench = Bench::new(Garden::building());
    assert!(!bench.press("qw\x1b").garden.paused);
    assert!(!bench.press("qw").quit && bench.garden.paused);
    assert!(bench.change(|garden| garden.active.clear()).quit);
}

#[test]
fn output_follows_its_end_until_it_is_scrolled() {
    let print = |lines: usize| {
        move |garden: &mut Garden| {
            let text = (1..=lines).map(|line| format!("line {line}.\n")).collect();
            garden.printed.insert(ActivationId(u64::MAX), text);
        }
    };
    let mut bench = Bench::new(Garden::building());
    bench.change(print(5000)).shows("line 5000.").press("\t\t\tk").hides("line 5000.");
    bench.change(print(6000)).shows("line 4999.").press("g").shows("line 1.");
    bench.press("G").shows("line 6000.");
}

#[test]
fn all_of_a_long_history_can_be_reached_through_a_bounded_window() {
    let mut garden = Garden::of(&[ORDERS]);
    (1..=30_000).for_each(|step| garden.step(ORDERS, &format!("m{step}"), []).attempt = 1);
    let mut bench = Bench::new(garden);
    bench.shows("┃ m30000 ").press("k");
    for _ in 0..600 {
        bench.press("k");
    }
    bench.shows("✓ sprint-orders m29400 ").press("g").shows("✓ sprint-orders m1 ");
    assert!(bench.state.history.len() <= 12_000);
    bench.press("G").shows("┃ m30000 ");
}

#[test]
fn one_run_can_be_shown_alone() {
    let mut garden = Garden::sprint();
    garden.step(ORDERS, "other", []);
    garden.entries.last_mut().unwrap().moment.run = RunId(1 << 32);
    let mut bench = Bench::new(garden);
    bench.press("r").shows("run 00000001").hides("Have").press("r").shows("Have");
    bench.handle(Message::Changed).handle(Message::PullDue).burst("r\x1b").settle().shows("Have");
}

#[test]
fn nothing_ticks_at_rest() {
    assert_eq!(Bench::new(Garden::sprint()).state.next_tick(), None);
    assert!(Bench::new(Garden::building()).state.next_tick().is_some());
}

#[test]
fn without_colour_no_cell_has_any() {
    let mut bench = Bench::new(Garden::sprint());
    bench.state.colour = false;
    let backend = bench.shows("drafted W-1").backend();
    assert!(
        backend
            .buffer()
            .content
            .iter()
            .all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset))
    );
}

#[test]
fn a_small_terminal_is_told_so() {
    Bench::new(Garden::sprint()).resize(79, 24).shows("too small").resize(80, 24).shows("Timeline");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_keys_at_any_size_draw_hostile_text_safely(
        turns in prop::collection::vec(("[ajkgGhlzrcsnobewmHxRXFCfyEd/:?1日\\[\\] \r\t\n\x0e\x0f\x1b]{1,5}", 70..170u16, 20..50u16), 12),
    ) {
        let hostile = "日本\x1b[2J\x1b]0;x\x07\r\u{9b}\u{202e}e\u{301}👩‍🔬\t\n".repeat(20);
        let mut garden = Garden::building();
        garden.entities.append(&mut Garden::of(&[&hostile]).entities);
        let step = garden.step(&hostile, &hostile, []).id;
        garden.printed.insert(step, hostile.clone());
        garden.ask(Decision, &hostile).choices = vec![hostile.clone(); 12];
        garden.ask(Notice, &hostile);
        let mut bench = Bench::new(garden);
        for (keys, width, height) in turns {
            let screen = bench.resize(width, height).press(&keys).screen();
            assert!(!screen.contains(['\x1b', '\x07', '\r', '\u{9b}', '\u{202e}']));
        }
    }
}
