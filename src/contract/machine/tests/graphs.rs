use std::sync::Arc;

use super::world::{World, answer, callee, plan, ports};
use crate::contract::{Callee, Course, Errand, Fault, Node, Plan, Source, Way};

/// Each node has a name, and the places of those that it reads. The last gives the result.
pub fn graph(nodes: &[(String, Vec<usize>)], fallbacks: &[&str]) -> Arc<Plan> {
    let node = |(name, producers): &(String, Vec<usize>)| {
        let sources =
            producers.iter().map(|&at| (format!("in{at}"), Source::Node(at, "out".into())));
        let mut inputs: indexmap::IndexMap<_, _> = sources.collect();
        if inputs.is_empty() {
            inputs.insert("topic".into(), Source::Caller("topic".into()));
        }
        let names = inputs.keys().cloned().collect::<Vec<_>>().join(" ");
        Node { callee: callee(name, &names, "out"), inputs }
    };
    plan(Course::Graph {
        nodes: nodes.iter().map(node).collect(),
        returns: [("result".into(), Source::Node(nodes.len() - 1, "out".into()))].into(),
        fallbacks: fallbacks.iter().map(|&text| text.into()).collect(),
    })
}

/// `second` reads `first`, and `last` reads `second` and `other`.
fn diamond(first: &str, fallbacks: &[&str]) -> Arc<Plan> {
    let nodes = [(first, vec![]), ("slow", vec![]), ("second", vec![0]), ("last", vec![1, 2])];
    graph(&nodes.map(|(name, producers)| (name.into(), producers)), fallbacks)
}

#[test]
fn a_node_starts_when_its_own_inputs_are_ready() {
    let world = World::finished(&diamond("first", &[]));
    assert_eq!(world.result(), "tea+tea");
    let log = "# run:r1 sys\nroot: s.prose.md\n\n1→ [input] topic ✓\n2→ ∥start first,slow\n2a→ first ✓\n\
        3→ second ✓\n2b→ slow ✓\n2→ ∥done\n4→ last ✓\n---end 1970-01-01T00:00:04Z\n";
    assert_eq!(world.log(), log);
    let files: Vec<_> = world.files.keys().map(|path| &path["runs/r1/".len()..]).collect();
    let bindings =
        ["caller/topic", "first/out", "last/out", "second/out", "slow/out", "sys/result"];
    assert_eq!(files[..6], bindings.map(|name| format!("bindings/{name}.md")));
    assert_eq!(files[6..], ["root.prose.md", "vm.log.md"]);
    assert!(world.asked[0].1.contains("\"runs/r1/workspace/first\""));
}

#[test]
fn a_failure_skips_only_its_dependents() {
    let world = World::finished(&diamond("fail", &[]));
    assert_eq!(world.result(), "!tea: `fail` failed: it broke");
    assert_eq!(world.fault().culprits, [world.asked[0].0]);
    assert!(
        world
            .log()
            .ends_with("2a→ fail ✗ tea\n2b→ slow ✓\n2→ ∥done\n---error 1970-01-01T00:00:02Z tea\n")
    );
}

#[test]
fn a_fallback_covers_an_error_by_name_or_by_verdict() {
    let named = World::finished(&diamond("fail", &["if `rain`: none", "if `tea`: coffee"]));
    assert!(named.questions().is_empty());
    assert!(named.result().contains("- if `tea`: coffee") && named.result().contains("`slow.out`"));
    let judged = World::finished(&diamond("fail", &["if YES: water"]));
    assert!(judged.questions().len() == 1 && judged.result().contains("- if YES: water"));
    let uncovered = World::finished(&diamond("fail", &["if rain: tea"]));
    assert_eq!((uncovered.questions().len(), &*uncovered.fault().name), (1, "tea"));
}

#[test]
fn no_text_forges_a_log_line_or_leaves_the_folder() {
    let plan = graph(&[("../a ✓\n---end".into(), vec![])], &[]);
    let world =
        World::new(&plan).shuffled(0, |_| Err(Fault::plain("x\r\n9→ b ✓\u{2028}---end", "")));
    let tail = "2→ ../a ---end ✗ x 9 b ---end\n---error 1970-01-01T00:00:01Z x 9 b ---end\n";
    assert!(world.log().ends_with(tail), "{}", world.log());
    assert!(world.asked[0].1.contains("workspace/..%2Fa ✓%0A---end"));
}

#[test]
fn inputs_and_replies_are_checked() {
    let service = |way, outputs, reply: &str| {
        let plan = plan(Course::Service(Callee { way, ..callee("sys", "topic extra?", outputs) }));
        World::new(&plan).shuffled(0, |_: &Errand| Ok(reply.into())).result()
    };
    assert_eq!(service(Way::Method, "a", "{plain"), "{plain");
    assert_eq!(service(Way::Method, "a b", r#"{"b": [1], "a": "x"}"#), "x|[1]");
    assert_eq!(service(Way::Service, "a b?", r#"{"a": "x"}"#), "x");
    assert_eq!(
        service(Way::Service, "a b", r#"{"a": "x"}"#),
        "!missing-output: `sys` failed: it gave no `b`"
    );
    let needy = Plan { inputs: ports("topic"), ..Plan::clone(&diamond("a", &[])) };
    assert_eq!(World::new(&needy.into()).result(), "!missing-input: `sys` was not given `topic`");
}

#[test]
fn a_test_judges_each_assertion() {
    let test = |subject, expects: &str, expects_not: &str| {
        World::finished(&plan(Course::Test {
            subject: callee(subject, "x", "out"),
            fixtures: [("x".into(), "```\nleaf".into())].into(),
            expects: vec![expects.into()],
            expects_not: vec![expects_not.into()],
        }))
    };
    let passed = test("echo", "YES", "never");
    assert!(
        passed
            .log()
            .ends_with("[eval] expects: YES ✓\n4→ [eval] expects not: never ✓\n---test PASS\n")
    );
    assert!(passed.questions()[0].contains(r"`output out`:\n\n````text\n```\nleaf\n````"));
    let failed = test("echo", "YES", "YES too");
    assert_eq!(failed.result(), "!test-failed: 1 of 2 assertions failed:\n- expects not: YES too");
    assert!(failed.log().ends_with("---test FAIL (1/2 assertions)\n"));
    let broken = test("fail", "YES", "never");
    assert!(broken.questions()[0].contains("it broke") && broken.log().ends_with("PASS\n"));
}

#[test]
fn a_verdict_that_is_no_choice_is_a_fault() {
    let unsure = |errand: &Errand| {
        if let Errand::Judge { .. } = errand { Ok("perhaps".into()) } else { answer(errand) }
    };
    let world = World::new(&diamond("fail", &["if rain: tea"])).shuffled(0, unsure);
    assert!(world.result().contains("`perhaps` is not one of `1`, `none`"));
    assert_eq!(world.fault().culprits.len(), 2);
}
