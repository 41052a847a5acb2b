//! Each pane and dialog, at the smallest size and at a large one.

use std::env;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;

use super::Bench;
use super::garden::{BUILDER, Garden, ORDERS, PLANNER, back, call, have, hop};
use crate::console::message::Message;
use crate::console::theme::Theme;
use crate::model::{
    Diagnostic, EntityName, Failure, GardenPath, GraphNode, HopKind, Outcome, Place, RunEnd,
    Severity,
};
use crate::protocol::{AskViewKind, EntityState};

#[track_caller]
pub fn snapshot(name: &str, garden: Garden, keys: &str) {
    snapshot_of(name, Bench::new(garden).press(keys));
}

#[track_caller]
pub fn snapshot_of(name: &str, bench: &mut Bench) {
    let [small, large] = [(80, 24), (160, 50)].map(|(width, height)| {
        bench.resize(width, height).settle();
        env::var_os("SCREENS").inspect(|folder| record(bench, &Path::new(folder).join(name)));
        bench.screen()
    });
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, format!("{small}\n{large}"));
    });
}

/// Writes what a terminal would be sent, for `benches/run picture` to make a picture of.
fn record(bench: &mut Bench, stem: &Path) {
    for theme in ["light", "dark"] {
        bench.handle(Message::Themed(Ok(Theme::load(theme, None).unwrap().into())));
        let file =
            File::create(stem.with_extension(format!("{theme}.{}", bench.state.size))).unwrap();
        let (screen, blank) = (bench.backend(), Buffer::empty(bench.state.size.into()));
        CrosstermBackend::new(file).draw(blank.diff(screen.buffer()).into_iter()).unwrap();
    }
}

#[test]
fn the_sprint() {
    snapshot("please_issue", Garden::sprint(), "");
    snapshot("building", Garden::building(), "");
    snapshot("paused_with_a_row_selected", Garden::building(), " kkkkkkkkkkk");
}

#[test]
fn the_tabs() {
    snapshot("brief", Garden::building(), "l");
    snapshot("effects", Garden::sprint(), "ll");
    snapshot("source", Garden::building(), "h");
    snapshot("caller", Garden::building(), "[");
}

#[test]
fn the_dialogs() {
    snapshot("help", Garden::building(), "?");
    snapshot("palette", Garden::building(), ":");
    snapshot("chirp", Garden::building(), "cteam");
    snapshot("quit", Garden::building(), "q");
}

#[test]
fn a_new_garden() {
    snapshot("no_entities", Garden::of(&[]), "");
}

#[test]
fn a_decision() {
    let mut garden = Garden::of(&["director"]);
    garden.moment([hop("", "director", HopKind::Chirp { call: call("approve"), trigger: None })]);
    garden.moment([hop("", "director", HopKind::Asked { method: "approve".into() })]);
    let question = "## Ship W-1?\n\nThe change:\n\n- adds `slug()`\n- passes **all** tests";
    garden.ask(AskViewKind::Decision, question).choices = vec!["approve".into(), "return".into()];
    snapshot("decision", garden, "a");
}

#[test]
fn a_broken_entity() {
    let mut garden = Garden::of(&["director", "team/設計者"]);
    garden.entities[1].state = EntityState::Broken;
    garden.entities[1].problems.push(Diagnostic {
        severity: Severity::Error,
        file: GardenPath::new("team/設計者/entity.md"),
        place: Place { line: 9, column: 12, width: 5 },
        message: "there is no method named `drfat`".into(),
        suggestion: Some("did you mean `draft`?".into()),
        excerpt: "Have 設計 do drfat".into(),
    });
    snapshot("broken", garden, "\tj");
}

#[test]
fn a_wide_fan_out_then_a_retry_and_a_failure() {
    let mut garden = Garden::of(&[ORDERS, BUILDER, PLANNER]);
    garden.step(ORDERS, "split", [hop(ORDERS, BUILDER, have("test", 3000, Some("split+1")))]);
    for returned in 1..=3000 {
        garden.step(BUILDER, "test", [hop(BUILDER, ORDERS, back(returned, 3000, "split+1"))]);
    }
    let after = Some(Duration::from_secs(600));
    garden.step(
        ORDERS,
        "split+1",
        [hop(ORDERS, ORDERS, HopKind::Do { method: "poll".into(), after })],
    );
    let retry = hop(ORDERS, ORDERS, HopKind::Retry { method: "poll".into(), attempt: 2, after });
    for (attempt, hops) in [(1, vec![retry]), (2, vec![])] {
        let step = garden.step(ORDERS, "poll", hops);
        (step.attempt, step.status, step.outcome) = (attempt, 1, Outcome::Failed);
    }
    let entity = EntityName::new(ORDERS);
    let failure = Failure { entity, method: "poll".into(), status: 1, reason: String::new() };
    garden.fail(&failure.to_string());
    garden.end(RunEnd::Failed(Arc::new(failure)));
    snapshot("fan_out", garden, "");
}

#[test]
fn thirty_lanes() {
    let names: Vec<_> = (1..=30).map(|number| format!("crew/worker-{number}")).collect();
    let mut garden = Garden::of(&names.iter().map(String::as_str).collect::<Vec<_>>());
    for pair in names.windows(2) {
        garden.step(&pair[0], "pass", [hop(&pair[0], &pair[1], have("pass", 1, Some("pass+1")))]);
    }
    snapshot("thirty_lanes", garden, "");
}

#[test]
fn a_contracts_graph() {
    let names = ["review", "read", "safety", "speed", "docs", "merge"];
    let mut garden = Garden::of(&names);
    let after: [&[usize]; 5] = [&[], &[0], &[0], &[0], &[1, 2, 3]];
    let node = |(name, after): (&&str, &[usize])| GraphNode {
        entity: EntityName::new(name),
        after: after.into(),
    };
    garden.entities[0].graph = names[1..].iter().zip(after).map(node).collect();
    let ask = |node| hop("review", node, have("work", 1, Some("run")));
    let reply = |node, status| {
        hop(node, "review", HopKind::Return { status, returned: 1, of: 3, resumes: None })
    };
    garden.step("review", "run", [ask("read")]);
    garden.step("read", "work", [reply("read", 0), ask("safety"), ask("speed"), ask("docs")]);
    garden.step("speed", "work", [reply("speed", 0)]);
    let failed = garden.step("docs", "work", [reply("docs", 1)]);
    (failed.status, failed.outcome, failed.reason) =
        (1, Outcome::Gate, Some("no findings.md".into()));
    snapshot("graph", garden, "h");
}
