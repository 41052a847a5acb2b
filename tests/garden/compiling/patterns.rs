use super::{compile, edges, inline, manifest, repository, service};
use crate::support::Garden;

const REDO: &str = "---\nkind: pattern\n---\n\
    ### Slots\n- `maker` (primary)\n  - requires: a task\n\
    ### Config\n- `rounds` (integer, default: 2): how often\n\
    ### Requires\n- An instance gets a task\n\
    ### Delegation\n```prose\nlet made = null\nrepeat rounds:\n  made = call maker\n    task: task\nreturn made\n```\n";

fn with(yaml: &str) -> Garden {
    let system = format!("### Services\n```yaml\n{yaml}```\n{}", service("task", "result"));
    repository(&[("redo", REDO), ("s", &(system + &inline("cook", "task", "dish")))])
}

#[test]
fn an_instance_is_one_node_however_deep_its_slots_go() {
    let nested = "- cook\n- name: outer\n  pattern: redo\n  config: {rounds: 3}\n  with:\n    \
        maker: {pattern: redo, with: {maker: cook}}\n";
    let manifest = manifest(&with(nested), "s");
    assert_eq!(edges(&manifest), ["outer.task < caller.task"]);
    assert_eq!(manifest["caller"]["returns"][0]["source"], "outer");
}

#[test]
fn a_faulty_instance_is_refused() {
    for (yaml, error) in [
        ("- {name: a, pattern: redo}\n", "nothing fills the slot `maker`"),
        (
            "- {name: a, pattern: redo, with: {maker: cook, rounds: 2}}\n",
            "`rounds` is config, not a slot",
        ),
        (
            "- {name: a, pattern: redo, with: {maker: cook}, config: {round: 2}}\n",
            "did you mean `rounds`?",
        ),
        ("- {name: a, pattern: redo, with: {maker: a}}\n", "contains or calls itself"),
        ("- {name: a, pattern: cook}\n", "`cook` is not a pattern"),
        ("- redo\n", "`redo` is a pattern, which cannot be called"),
        ("- name: a\n  pattern: redo\n  with:\n    maker: cok\n", "s.prose.md:6:12"),
    ] {
        compile(&with(yaml), "s").exits(1).says(error);
    }
    let garden = repository(&[
        ("shared", &REDO.replace("`rounds`", "`maker`")),
        ("english", "### Slots\n- a\n### Delegation\nAsk a.\n"),
    ]);
    compile(&garden, "shared").exits(1).says("both a slot and a config key");
    compile(&garden, "english").exits(1).says("a pattern with no script is not supported");
}

#[test]
fn a_script_is_checked_against_what_it_calls() {
    let file = |listed: &str, call: &str| {
        let script = format!("### Execution\n```prose\nreturn call {call}\n```\n");
        repository(&[(
            "s",
            &(format!("{listed}{script}")
                + &service("task", "dish")
                + &inline("cook", "task", "dish")),
        )])
    };
    assert_eq!(manifest(&file("", "cook\n  task: task"), "s")["graph"][0]["id"], "cook");
    compile(&file("", "cook"), "s").exits(1).says("s.prose.md:3:13").says("needs `task`");
    compile(&file("### Services\n(none)\n", "cook\n  task: task"), "s")
        .exits(1)
        .says("not among the Services");
}
