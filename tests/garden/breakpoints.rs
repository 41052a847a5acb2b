//! Breakpoints, and what becomes of them when consoles go.

use promptran::internals::model::EntityName;
use promptran::internals::protocol::request::{Attend, Break, Pause, Status};
use promptran::internals::protocol::{Amendment, Breakpoint, DebugView, Event, Reach};

use crate::debugger::{Debugger, paused, sh};
use crate::scripted::Scripted;
use crate::support::{Garden, column, wait_until};

fn garden() -> Garden {
    let program = format!(
        "# To Öffnen\n\nHave w do leaf\n\n{}Have w do receive with channel = c, text = t\n",
        sh(":")
    );
    let worker = "# To leaf\n\n# To ask\n\nWell?\n\n```settings\nanimator: human\n```\n";
    Garden::with(&[("e/entity.md", &program), ("w/entity.md", worker)])
}

fn method(entity: &str, label: &str) -> Breakpoint {
    Breakpoint::Method(EntityName::new(entity), label.into())
}

#[track_caller]
fn stops(debugger: &Debugger, by: &Breakpoint, before: &str) {
    let status = debugger.until("a breakpoint", |status| status.debug.stopped_by.is_some());
    assert_eq!((status.paused, status.debug.stopped_by.as_ref()), (true, Some(by)));
    assert_eq!(debugger.next(), before);
}

#[test]
fn each_message_stops_once_be_it_built_in_or_a_persons() {
    let garden = garden();
    let (_serving, debugger) = (garden.serve(), Debugger::open(&garden));
    let (entity, continuation) =
        (Breakpoint::Entity(EntityName::new("w")), method("e", "öffnen+1"));
    debugger.break_at(entity.clone());
    debugger.break_at(continuation.clone());
    debugger.is_refused(Break(method("e", "shut"), true), "no method `shut`");
    debugger.is_refused(Break(method("nobody", "x"), true), "nobody");
    garden.chirp("e", "do öffnen");
    for (by, before) in [(&entity, "w leaf"), (&continuation, "e Öffnen+1"), (&entity, "w receive")]
    {
        stops(&debugger, by, before);
        debugger.ask(Pause(false));
    }
    debugger.answer("");
    garden.chirp("w", "do ask");
    stops(&debugger, &entity, "w ask");
    debugger.ask(Pause(false));
    debugger.answer("fine");
    wait_until("the answer", || garden.methods().len() == 5);
    debugger.ask(Break(method("E", "ÖFFNEN+1"), false));
    assert_eq!(
        debugger.ask(Status).debug,
        DebugView { breakpoints: vec![entity], ..DebugView::default() }
    );
}

#[test]
fn a_breakpoint_ends_a_step_over_and_its_message_is_next() {
    let garden = garden();
    let (_serving, debugger) = paused(&garden);
    debugger.break_at(method("w", "leaf"));
    garden.chirp("e", "do öffnen");
    garden.chirp("w", "do ask");
    debugger.step(Reach::Over);
    stops(&debugger, &method("w", "leaf"), "w leaf");
    assert_eq!(debugger.ask(Status).debug.reaching, None);
    debugger.step(Reach::Out);
    assert_eq!(
        (debugger.next(), debugger.ask(Status).debug.stopped_by),
        ("e Öffnen+1".into(), None)
    );
}

#[test]
fn a_failure_stops_before_its_retry_and_before_its_caller() {
    let program = format!(
        "# To go\n\nHave e do sink\n\n{}# To sink\n\n{}```settings\nretries: 1\n```\n",
        sh("echo {{status}}"),
        sh("exit 3")
    );
    let garden = Garden::of(&program);
    let (_serving, debugger) = (garden.serve(), Debugger::open(&garden));
    debugger.break_at(Breakpoint::Failure);
    garden.chirp("e", "do go");
    debugger.until("the retry's turn", |status| status.paused && status.next.is_some());
    stops(&debugger, &Breakpoint::Failure, "e sink");
    debugger.ask(Pause(false));
    stops(&debugger, &Breakpoint::Failure, "e go+1");
    assert_eq!(column(&garden.log(), "outcome"), ["ok", "failed", "failed"]);
}

#[test]
fn any_agent_means_whoever_would_animate_it_now() {
    let garden = Scripted::new("", "echo paid", "", "");
    garden.write("w/entity.md", format!("# To code\n\n{}", sh(":")));
    let (_serving, debugger) = paused(&garden);
    debugger.break_at(Breakpoint::Agent);
    for (entity, message) in [("e", "do go"), ("w", "do code"), ("w", "do code"), ("e", "do go")] {
        garden.chirp(entity, message);
    }
    debugger.amend(debugger.hopper("e")[0].id, Amendment::Swap(Some("human".into())));
    let [own, swapped] = [debugger.hopper("e")[1].id, debugger.hopper("w")[1].id];
    debugger.amend(swapped, Amendment::Swap(Some("scripted".into())));
    debugger.amend(own, Amendment::Hold);
    debugger.ask(Pause(false));
    stops(&debugger, &Breakpoint::Agent, "w code");
    assert_eq!((debugger.next_id(), debugger.only_ask().subject), (swapped, "go".into()));
    debugger.amend(own, Amendment::Release);
    debugger.ask(Pause(false));
    stops(&debugger, &Breakpoint::Agent, "e go");
}

#[test]
fn the_garden_goes_on_when_the_last_console_leaves() {
    let garden = garden();
    let _serving = garden.serve();
    let [first, last, mut onlooker] = [(); 3].map(|()| Debugger::open(&garden));
    for console in [&first, &last] {
        console.attend();
        console.break_at(method("w", "leaf"));
    }
    garden.chirp("e", "do öffnen");
    stops(&onlooker, &method("w", "leaf"), "w leaf");
    first.close();
    last.step(Reach::One);
    assert_eq!(last.ask(Status).debug.breakpoints.len(), 1);
    last.close();
    wait_until("the rest of the run", || garden.methods().len() == 4);
    assert_eq!(onlooker.ask(Status).debug, DebugView::default());
    let mut events = onlooker.session.events();
    onlooker.wait(async { while !matches!(events.next().await.unwrap(), Event::Changed) {} });
}

#[test]
fn a_pause_that_a_person_asked_for_outlasts_their_console_but_a_goal_does_not() {
    let garden = Garden::with(&[("e/entity.md", "# To go\n\nHave e do go after 1h\n")]);
    let _serving = garden.serve();
    let [console, onlooker] = [(); 2].map(|()| Debugger::open(&garden));
    console.attend();
    console.break_at(method("e", "go"));
    garden.chirp("e", "do go");
    stops(&console, &method("e", "go"), "e go");
    console.ask(Pause(true));
    console.step(Reach::Over);
    assert_eq!(onlooker.ask(Status).debug.reaching, Some(Reach::Over));
    drop(console);
    assert!(onlooker.until("the leaving", |status| status.debug == DebugView::default()).paused);
}

#[test]
fn a_console_that_is_the_runtime_closes_without_starting_what_it_stopped() {
    let garden = garden();
    let console = Debugger::open(&garden);
    let attending = console.session.client.ask(Attend);
    console.break_at(method("w", "leaf"));
    garden.chirp("e", "do öffnen");
    stops(&console, &method("w", "leaf"), "w leaf");
    drop(attending);
    assert!(console.until("the leaving", |status| status.debug == DebugView::default()).paused);
    console.attend();
    console.close();
    assert_eq!(garden.methods(), ["Öffnen"]);
}
