//! Stepping one message, over its calls, and out of its own.

use promptran::internals::model::HopKind;
use promptran::internals::protocol::request::{Cancel, Entities, Pause, Status, Step};
use promptran::internals::protocol::{Amendment, Reach, Stepped};

use crate::debugger::{paused, sh};
use crate::scripted::Scripted;
use crate::support::{Garden, wait_until};

const ASKS: &str = "# To ask\n\nWell?\n\n```settings\nanimator: human\n```\n";

/// `e` has this program, and calls `w`.
fn calling(program: &str) -> Garden {
    let worker = format!(
        "# To leaf with n = 0\n\n{}# To twig\n\nHave w do leaf\n\n{}# To other\n\n\
         # To pass\n\nHave w do twig\n\n# To sink\n\n{}{ASKS}",
        sh("echo leaf"),
        sh("echo twig"),
        sh("exit 3"),
    );
    Garden::with(&[("e/entity.md", program), ("w/entity.md", &worker)])
}

fn go(haves: &str) -> Garden {
    calling(&format!("# To go\n\n{haves}\n\n{}", sh("echo back")))
}

fn sorted(mut methods: Vec<String>) -> String {
    methods.sort();
    methods.join(" ")
}

#[test]
fn over_runs_all_that_the_calls_cause_and_nothing_else() {
    for (haves, ran) in [
        ("Have w do twig", "go leaf twig twig+1"),
        ("Have w do pass", "go leaf pass twig twig+1"),
        ("Have w do leaf\nAnd have w do twig", "go leaf leaf twig twig+1"),
        ("Have w do leaf with n = {{n}} for each n in `[1, 2, 3]`", "go leaf leaf leaf"),
    ] {
        let garden = go(haves);
        let (_serving, debugger) = paused(&garden);
        garden.chirp("w", "do other");
        garden.chirp("e", "do go");
        let stepped = debugger.step_at(debugger.hopper("e")[0].id, Reach::Over);
        let Stepped::Did(entry) = stepped else { panic!("{stepped:?}") };
        let resumes = |kind: &HopKind| matches!(kind, HopKind::Return { resumes: Some(it), .. } if it == "go+1");
        assert!(entry.moment.hops.iter().any(|hop| resumes(&hop.kind)), "{entry:?}");
        assert_eq!((sorted(garden.methods()), debugger.next()), (ran.into(), "e go+1".into()));
        assert_eq!(debugger.ask(Status).debug.reaching, None);
        garden.run(&["step"]).exits(0).says("back").says("next: w");
    }
}

#[test]
fn over_a_do_is_one_step_and_over_a_tail_call_is_all_of_it() {
    let garden = calling("# To go\n\nDo on\n\n# To on\n\nHave w do twig\n");
    let (_serving, debugger) = paused(&garden);
    garden.chirp("e", "do go");
    garden.chirp("w", "do other");
    debugger.step(Reach::Over);
    assert_eq!((garden.methods(), debugger.next()), (vec!["go".into()], "e on".into()));
    debugger.step(Reach::Over);
    assert_eq!(garden.methods(), ["go", "on", "twig", "leaf", "twig+1"]);
    assert_eq!(debugger.next(), "w other");
}

#[test]
fn out_runs_the_rest_of_a_join_and_then_the_rest_of_the_chain() {
    let garden = go("Have w do twig\nAnd have w do pass");
    let (_serving, debugger) = paused(&garden);
    garden.chirp("e", "do go");
    debugger.step(Reach::One);
    garden.chirp("w", "do other");
    debugger.step(Reach::One);
    let leaf = debugger.hopper("w").pop().unwrap();
    debugger.step_at(leaf.id, Reach::Out);
    assert_eq!(
        (garden.methods().join(" "), debugger.next()),
        ("go twig leaf".into(), "w twig+1".into())
    );
    debugger.step(Reach::Out);
    assert_eq!(sorted(garden.methods()), "go leaf leaf pass twig twig twig+1 twig+1");
    assert_eq!(debugger.next(), "e go+1");
    debugger.step(Reach::Out);
    assert_eq!(
        (garden.methods().pop().unwrap(), debugger.next()),
        ("go+1".into(), "w other".into())
    );
}

#[test]
fn a_goal_outlasts_a_person_a_timer_and_a_retry() {
    let flaky =
        format!("# To flaky\n\n{}```settings\nretries: 1\n```\n", sh("test $GARDEN_ATTEMPT = 2"));
    let haves = "Have w do ask\nAnd have w do leaf after 50ms\nAnd have e do flaky";
    let garden = calling(&format!("# To go\n\n{haves}\n\n{}{flaky}", sh(":")));
    let (_serving, debugger) = paused(&garden);
    garden.chirp("e", "do go");
    garden.chirp("w", "do other");
    assert!(matches!(debugger.step(Reach::Over), Stepped::Did(_)));
    assert_eq!(debugger.ask(Status).debug.reaching, Some(Reach::Over));
    debugger.answer("fine");
    debugger.until("the arrival", |status| status.debug.reaching.is_none());
    assert_eq!(sorted(garden.methods()), "ask flaky flaky go leaf");
    assert_eq!(debugger.next(), "e go+1");
}

#[test]
fn a_goal_ends_with_a_pause_a_cancel_or_a_failure() {
    let garden = calling(&format!(
        "# To go\n\nHave w do ask\n\n{}# To fall\n\nHave w do sink\n\n{0}",
        sh(":")
    ));
    let (_serving, debugger) = paused(&garden);
    let reaching = || debugger.ask(Status).debug.reaching;
    let run = garden.chirp("e", "do go");
    debugger.step(Reach::Over);
    debugger.ask(Pause(true));
    debugger.answer("fine");
    assert_eq!((reaching(), debugger.next()), (None, "w ask".into()));
    debugger.ask(Cancel { run });

    let run = garden.chirp("e", "do go");
    debugger.step(Reach::Out);
    assert_eq!(reaching(), Some(Reach::Out));
    debugger.ask(Cancel { run });
    assert_eq!(reaching(), None);

    garden.chirp("e", "do fall");
    debugger.step(Reach::Over);
    assert_eq!((reaching(), debugger.only_ask().failure), (None, true));
}

#[test]
fn a_message_that_cannot_start_says_why() {
    let garden = go("Have w do leaf after 1h\nAnd have w do twig\nAnd have w do ask");
    let (_serving, debugger) = paused(&garden);
    let refuses =
        |id, why| debugger.is_refused(Step { message: Some(id), reach: Reach::Over }, why);
    garden.chirp("e", "do go");
    let first = debugger.next_id();
    debugger.step(Reach::One);
    refuses(first, "has already run");
    let [twig, ask, leaf] = [0, 1, 2].map(|place| debugger.hopper("w")[place].id);
    refuses(leaf, "`w leaf` cannot start: its timer ends at");
    debugger.step_at(ask, Reach::One);
    refuses(ask, "`w ask` has started");
    debugger.amend(twig, Amendment::Hold);
    refuses(twig, "it is held");
    debugger.amend(twig, Amendment::Release);
    garden.write("w/entity.md", "# To twig\n\nHave w do leaf with\n");
    wait_until("the edit", || debugger.ask(Entities).iter().any(|it| !it.problems.is_empty()));
    refuses(twig, "w has to be mended");
    assert_eq!(debugger.ask(Status).debug.reaching, None);
}

#[test]
fn an_agent_that_has_to_wait_is_refused_and_nothing_runs_in_its_place() {
    let garden = Scripted::new("", "until test -e \"$HOME/go\"; do sleep 0.02; done", "", "");
    garden.write(
        "garden.md",
        format!("```settings\nmax-agents: 1\n```\n\n{}", garden.read("garden.md")),
    );
    garden.write("second/entity.md", garden.read("e/entity.md"));
    garden.write("w/entity.md", "# To other\n");
    let (_serving, debugger) = paused(&garden);
    for (entity, message) in [("e", "do go"), ("second", "do go"), ("w", "do other")] {
        garden.chirp(entity, message);
    }
    let first = debugger.session.client.ask(Step::default());
    debugger.until("the first agent", |status| status.active.len() == 1);
    debugger.is_refused(Step::default(), "`second go` cannot start until a running agent is done");
    assert_eq!((garden.methods().len(), debugger.next()), (0, "second go".into()));
    std::fs::write(garden.scratch.path().join("go"), "").unwrap();
    debugger.wait(first).unwrap();
    debugger.step(Reach::One);
    assert_eq!(garden.methods(), ["go", "go"]);
}

#[test]
fn a_message_that_joins_an_open_decision_is_a_step_of_its_own() {
    let garden = go("Have w do leaf\nAnd have w do leaf");
    garden.write("e/config.md", "```settings\nmax-activations: 1\n```\n");
    let (_serving, debugger) = paused(&garden);
    garden.chirp("e", "do go");
    debugger.step(Reach::One);
    garden.chirp("w", "do other");
    for _ in 0..2 {
        assert!(
            matches!(debugger.step(Reach::One), Stepped::Did(it) if it.moment.activation.is_none())
        );
    }
    assert_eq!((debugger.inbox().len(), debugger.next()), (1, "w other".into()));
}
