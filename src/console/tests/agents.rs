//! Agents' transcripts, costs and gates, and the decisions that they bring.

use super::Bench;
use super::garden::{BUILDER, Garden, ORDERS, PLANNER, back, have, hop};
use super::screens::snapshot;
use crate::model::{AgentEvent, Animator, Budget, Cost, Outcome, Spent, Tokens};
use crate::protocol::AskViewKind;

fn dollars(usd: f64) -> Cost {
    Cost { usd: Some(usd), tokens: None }
}

fn transcript() -> String {
    let tool = |name: &str, subject: &str, ok, output: &str| {
        let (name, subject, output) = (name.into(), subject.into(), output.into());
        let call = AgentEvent::ToolCall { id: String::new(), name, subject };
        format!("{call}{}", AgentEvent::ToolResult { id: String::new(), ok, output })
    };
    [
        "I will read **the rules** first.\n".into(),
        tool("Read", "workspace/slug.py", true, "import re\n\nRULES = []"),
        tool("Bash", "cd workspace && python3 -B -m unittest --verbose", false, "1 test failed"),
        AgentEvent::Note("overloaded; trying again".into()).to_string(),
        "Done:\n- `&` is \x1b[2Jspelled out".into(),
    ]
    .concat()
}

/// The sprint, with agents for its planner and its builder.
fn staffed() -> Garden {
    let mut garden = Garden::building();
    garden.entities[2].animators = vec![Animator::Claude, Animator::Python];
    garden.entities[3].animators = vec![Animator::Opencode];
    let gated = garden.step(PLANNER, "draft", []);
    let tokens = Some(Tokens { input: 12_000, output: 900 });
    (gated.outcome, gated.cost) = (Outcome::Gate, Some(Cost { usd: None, tokens }));
    let active = &mut garden.active[0];
    (active.animator, active.cost) = (Animator::Claude, Some(dollars(0.42)));
    garden.printed.insert(active.id, transcript());
    garden.spent = Some(Spent { usd: 0.42, tokens: 12_900, unpriced: 1, ..Spent::default() });
    garden.daily_budget = Some(Budget::Dollars(5.0));
    garden
}

#[test]
fn an_agent_at_work() {
    snapshot("agent", staffed(), "");
}

#[test]
fn zooming_unfolds_the_tool_calls() {
    let mut bench = Bench::new(staffed());
    bench.shows("import re …").hides("RULES").hides("--verbose");
    bench.press("\t\t\tz").shows("RULES = []").shows("--verbose");
}

#[test]
fn the_header_never_shows_unknown_as_zero() {
    let mut bench = Bench::new(Garden::building());
    bench.hides("$");
    let unknown = Spent { usd: 0.0, tokens: 52_000, unpriced: 2, ..Spent::default() };
    bench.change(|garden| garden.spent = Some(unknown)).shows("$? today").hides("$0");
    let tokens = Some(Budget::Tokens(200_000));
    bench.change(|garden| garden.daily_budget = tokens).shows("52k of 200k tokens");
}

#[test]
fn a_running_cost_follows_the_agent() {
    let mut bench = Bench::new(staffed());
    bench.change(|garden| garden.active[0].cost = Some(dollars(1.5))).shows("execute 41s $1.50 ─");
    let tokens = Some(Tokens { input: 1_234_000, output: 0 });
    let long = Some(Cost { usd: None, tokens });
    bench.change(|garden| garden.active[0].cost = long).shows("builder execute 41s ─");
}

#[test]
fn folded_rows_show_the_sum_of_their_costs() {
    let mut garden = Garden::of(&[ORDERS, BUILDER]);
    garden.step(ORDERS, "split", [hop(ORDERS, BUILDER, have("test", 9, Some("split+1")))]);
    for returned in 1..=9 {
        let step = garden.step(BUILDER, "test", [hop(BUILDER, ORDERS, back(returned, 9, "+1"))]);
        step.cost = Some(if returned == 4 { Cost::default() } else { dollars(0.25) });
    }
    Bench::new(garden).shows("test ×9 $2.00 + ?");
}

#[test]
fn a_decision_about_a_change() {
    let mut garden = Garden::of(&["director"]);
    let question = "Publish this post?\n\n`drafts/post.md` has changed since you saw it:\n\n\
        ```diff\n@@ -1,2 +1,2 @@\n Slugs keep links readable.\n-Try it today.\n+Try it today, \
        since a link that people can read aloud is one that they will pass on.\n```";
    garden.ask(AskViewKind::Decision, question).choices = vec!["publish".into(), "discard".into()];
    let mut bench = Bench::new(garden);
    bench.press("a").shows("+Try it today,").shows("will pass on.").shows("2  discard");
    let (screen, theme) = (bench.backend(), &bench.state.theme);
    let colour_of = |sign: &str| {
        let mut cells = screen.buffer().content.windows(2);
        cells.find(|pair| pair[0].symbol() == sign && pair[1].symbol() == "T").map(|it| it[1].fg)
    };
    assert_eq!((colour_of("+"), colour_of("-")), (theme.ok.fg, theme.failed.fg));
}
