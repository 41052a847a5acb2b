//! Stepping, breakpoints, forks and conformance.

use promptran::internals::model::EntityName;
use promptran::internals::protocol::request::{Pause, Show};
use promptran::internals::protocol::{Breakpoint, Reach};

use super::{RUN, agent, in_run, review, worked};
use crate::debugger::paused;
use crate::support::{Garden, text};

fn called() -> Garden {
    let garden = review("");
    garden.write(
        "e/entity.md",
        "# To go\n\nHave review do run with url = u\n\n```python\nprint('back')\n```\n",
    );
    garden
}

#[test]
fn over_a_contract_runs_it_all_and_over_a_node_runs_that_node() {
    let garden = called();
    let (_serving, debugger) = paused(&garden);
    garden.chirp("e", "do go");
    debugger.step(Reach::Over);
    assert_eq!((garden.log().len(), debugger.next()), (8, "e go+1".into()));
    garden.run(&["step"]).exits(0);

    garden.chirp("e", "do go");
    garden.run(&["step", "-n", "2"]).exits(0);
    debugger.step(Reach::Over);
    assert_eq!(garden.log().len(), 12);
    debugger.step(Reach::Out);
    assert_eq!((garden.log().len(), debugger.next()), (17, "e go+1".into()));
}

#[test]
fn a_breakpoint_stops_before_a_node_whose_stack_has_its_callers() {
    let garden = called();
    let (_serving, debugger) = paused(&garden);
    debugger.break_at(Breakpoint::Entity(EntityName::new("review/merge")));
    garden.chirp("e", "do go");
    debugger.ask(Pause(false));
    debugger.until("a breakpoint", |status| status.debug.stopped_by.is_some());
    assert_eq!(debugger.next(), "review/merge work");
    let shown = debugger.ask(Show { id: text(&garden.log()[2]["id"]) });
    let stack: Vec<_> = shown.stack.levels.iter().map(|level| level.entity.as_str()).collect();
    assert_eq!(stack, ["review/fetch", "review", "e"]);
}

#[test]
fn a_fork_goes_on_from_a_node() {
    let garden = review("");
    garden.run(&RUN).exits(0);
    let merge = garden.log().into_iter().find(|row| row["entity"] == "review/merge").unwrap();
    let fork = Garden::empty();
    garden.run(&["fork", &text(&merge["id"]), fork.root.to_str().unwrap()]).exits(0);
    assert!(!fork.read(&in_run(&fork, "vm.log.md")).contains("merge"));
    agent(&fork, "post) echo elsewhere > link.md; exit;;");
    fork.run(&["run"]).exits(0);
    assert_eq!(worked(&fork, "ok"), "cover fetch merge post safety style");
    assert_eq!(fork.read(&in_run(&fork, "bindings/post/link.md")), "elsewhere");
    assert_eq!(fork.read(&in_run(&fork, "vm.log.md")).matches("merge ✓").count(), 1);
    assert_eq!(garden.read(&in_run(&garden, "bindings/post/link.md")), "link by post");
}

#[test]
fn conform_compares_what_the_nodes_publish() {
    let garden = review("style) [ \"$1\" ] && echo other > nits.md && exit;;");
    let animator = |name, flag| {
        format!("\n# Animator {name}\n\n```settings\ncommand: sh \"$HOME/agent.sh\" {flag}\n```\n")
    };
    garden.write(
        "garden.md",
        garden.read("garden.md") + &animator("twin", "") + &animator("odd", "x"),
    );
    let conform =
        |them| garden.run(&["conform", "review", "do run with url = u", "--animators", them]);
    conform("scripted,twin").exits(0);
    conform("scripted,odd").exits(1).says("bindings/style/nits.md");
}
