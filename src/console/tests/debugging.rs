//! Stepping, breakpoints, and what can be done to a message or a row.

use super::Bench;
use super::garden::{BUILDER, Garden, call};
use super::screens::{snapshot, snapshot_of};
use crate::console::message::{Command, Errand, Message};
use crate::console::sibling::Report;
use crate::model::{EntityName, MessageId};
use crate::protocol::{AskViewKind, Breakpoint, Reach, Waiting};

/// With three messages in the builder's hopper.
fn queued() -> Garden {
    let mut garden = Garden::stepping();
    for (id, method) in [(2, "tidy"), (3, "sweep")] {
        let first = garden.hopper[0].clone();
        garden.hopper.push(Waiting { id: MessageId(id), call: call(method), then: None, ..first });
    }
    garden
}

fn run_with(bench: &mut Bench) -> String {
    match bench.commands.last() {
        Some(Command::Ask(Errand::Run(args, _))) => args.join("|"),
        other => panic!("{other:?}"),
    }
}

#[test]
fn the_screens() {
    snapshot("next", Garden::stepping(), "");
    snapshot("next_source", Garden::stepping(), "b\r\t\t\tl");
    snapshot("breakpoints", Garden::stepping(), "b\rb");
    snapshot("hopper", queued(), "\t\tjHj");
    snapshot("edit", Garden::stepping(), "e");
    snapshot("swap", Garden::stepping(), "w");
    snapshot("drop", Garden::stepping(), "x");
    snapshot("cancel", Garden::building(), "kX");
    snapshot("fork", Garden::sprint(), "F");
    snapshot("conform", Garden::sprint(), "Ccodex");
}

#[test]
fn steps_of_each_reach_keep_their_order_and_a_chosen_message_is_the_one_stepped() {
    let mut bench = Bench::new(queued());
    assert_eq!(bench.press("nos").garden.told, ["Over None", "Out None", "step"]);
    assert_eq!(bench.press("\t\tj").press("s").garden.told[3], "One Some(2)");
}

#[test]
fn space_stops_a_step_over_and_does_not_resume() {
    let mut bench = Bench::new(Garden::stepping());
    bench.change(|garden| garden.debug.reaching = Some(Reach::Over)).shows("stepping over");
    assert_eq!(bench.press(" ").garden.told, ["pause true"]);
}

#[test]
fn a_breakpoint_is_set_on_what_is_selected_found_by_name_and_cleared() {
    let method = Breakpoint::Method(EntityName::new(BUILDER), "execute".into());
    let mut bench = Bench::new(Garden::stepping());
    bench.press("b\rbagent\r").shows("2 breakpoints");
    assert_eq!(bench.garden.debug.breakpoints, [method.clone(), Breakpoint::Agent]);
    bench.change(|garden| garden.debug.stopped_by = Some(method)).shows("◉ breakpoint");
    assert_eq!(bench.change(|_| {}).notified, ["stopped at team/builder execute"]);
    assert_eq!(bench.press("b\r").garden.debug.breakpoints, [Breakpoint::Agent]);
}

#[test]
fn the_selected_message_is_amended() {
    let mut bench = Bench::new(queued());
    bench.press("\t\tjH").shows("‖ held tidy").press("Hwcod\r").shows("by codex");
    bench.press("jxn").press("xy");
    let told = ["tidy: Hold", "tidy: Release", "tidy: Swap(Some(\"codex\"))", "sweep: Drop"];
    assert_eq!(bench.garden.told, told);
}

#[test]
fn a_refused_edit_stays_open_with_its_reason() {
    let mut bench = Bench::new(Garden::stepping());
    bench.garden.refusal = Some("no parameter x".into());
    bench.press("e, x\r").shows("✗ no parameter x").press("⌫⌫⌫⌫⌫2\"\r").shows("Edited");
    assert_eq!(bench.garden.told, [r#"execute: Edit("do execute with order = \"W-2\"")"#]);
}

#[test]
fn standing_in_goes_to_that_question_past_an_older_one() {
    let mut garden = Garden::stepping();
    garden.ask(AskViewKind::Decision, "Older?");
    garden.ask(AskViewKind::Decision, "Mine?").message = Some(MessageId(0));
    let mut bench = Bench::new(garden);
    let told = ["execute: Swap(Some(\"human\"))", "One Some(0)", "Mine?: Some(\"done\")"];
    assert_eq!(bench.press("mdone\r").garden.told, told);
}

#[test]
fn with_no_message_the_keys_say_what_they_need() {
    let mut bench = Bench::new(Garden::sprint());
    for key in ["e", "w", "m", "H", "x"] {
        bench.press(key).shows("pause first");
    }
    assert!(bench.garden.told.is_empty());
}

#[test]
fn a_row_is_retried_and_is_cancelled_only_after_a_yes() {
    assert_eq!(Bench::new(Garden::sprint()).press("kRXnXy").garden.told, ["retry", "cancel"]);
}

#[test]
fn a_fork_is_made_by_the_command_and_then_visited() {
    let mut bench = Bench::new(Garden::sprint());
    bench.press("F b --workdir /a=/b\r").shows("running").press("\r");
    let args = "-C|/gardens/sample-garden|fork|--workdir=/a=/b|--|0000000000000002|\
                /gardens/sample-garden-00000000 b";
    assert_eq!(run_with(&mut bench), args);
    let printed = "Forked before \x1b[1mdraft\x1b[0m.\n2 files were copied as they are now.".into();
    bench.handle(Message::Reported(Report { printed, succeeded: true }));
    snapshot_of("forked", &mut bench);
    assert!(matches!(bench.press("\r").commands.pop(), Some(Command::Visit(_))));
}

#[test]
fn closing_a_conform_stops_it() {
    let mut bench = Bench::new(Garden::sprint());
    let args = "|conform|--animators=python,codex|--|team/planner|do draft with order = \"W-1\"";
    assert!(run_with(bench.press("Ccodex\r")).ends_with(args));
    let Some(Command::Ask(Errand::Run(_, mut stop))) = bench.commands.pop() else { panic!() };
    assert_eq!(stop.try_recv(), Err(tokio::sync::oneshot::error::TryRecvError::Empty));
    bench.press("\x1b");
    assert_eq!(stop.try_recv(), Err(tokio::sync::oneshot::error::TryRecvError::Closed));
}

#[test]
fn the_palette_finds_a_command_by_name_or_by_what_it_does() {
    let mut bench = Bench::new(Garden::stepping());
    bench.press(":step\r:stov\r:to the caller\r:xyzzy\r").shows("Nothing matches");
    assert_eq!(bench.garden.told, ["step", "Over None", "Out None"]);
}
