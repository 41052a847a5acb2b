use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{calls, check, free_names};
use crate::contract::machine::tests::world::{ports, script};
use crate::model::Severity;

/// Each as `line:column message`, with `?` before a warning. The script starts on line 11.
fn faults(text: &str, outputs: &str) -> Vec<String> {
    let shown = |fault: crate::language::Fault| {
        let mark = if fault.severity == Severity::Warning { "?" } else { "" };
        format!("{mark}{}:{} {}", fault.place.line - 10, fault.place.column, fault.reason())
    };
    check(&script(text), &ports("topic"), &ports(outputs)).into_iter().map(shown).collect()
}

#[test]
fn each_fault_is_told_once_with_its_place() {
    let table = [
        ("call ecko\n  x: 1", "1:6 there is no service `ecko` to call (did you mean `echo`?)"),
        ("call echo", "1:6 `echo` needs `x`"),
        ("call echo\n  x: 1\n  z: 2", "3:3 `echo` takes no `z`"),
        ("call echo\n  x: 1\n  x: 2", "3:3 `x` is given twice"),
        ("call echo(1, x: 2)", "1:14 `x` is given twice"),
        ("call echo(1, 2)", "1:6 `echo` is given 2 values, but takes 1"),
        ("call echo(1)\n  retry: 0", "2:3 expected a whole number"),
        ("call echo(1)\n  retry: 1\n  backoff: slow", "3:3 `backoff` is `none`"),
        ("call echo(1)\n  backoff: linear", "?2:3 `backoff` does nothing"),
        ("let { a, c } = call pair(1)", "1:10 this value has no `c`"),
        ("let é = 1", "1:5 expected a name"),
        ("let a = \"é {topik}\"", "1:13 `topik` is not defined here (did you mean `topic`?)"),
        ("let a = 1\nlet a = 2", "2:5 `a` is already declared"),
        ("let a = 1\nif a:\n  let a = 2", "?3:7 this hides the outer `a`"),
        ("if topic:\n  let a = 2\nlet b = a", "3:9 `a` is not defined"),
        ("const a = 1\na = 2", "2:1 `a` is a constant"),
        ("topic = 2", "1:1 `topic` is an input"),
        ("for a in topic:\n  a = 2", "2:3 `a` is a loop's variable"),
        ("block b(p):\n  p = 2", "2:3 `p` is a parameter"),
        ("try:\n  throw 1\ncatch as e:\n  e = 2", "4:3 `e` is a caught error"),
        ("parallel:\n  let a = 1\n  let a = 2", "3:3 `a` is already declared"),
        ("parallel:\n  let a = 1\n  let b = a", "3:11 `a` is not defined"),
        ("parallel (\"any\", count: 2):\n  let a = 1", "1:1 `count` is 2, but"),
        ("parallel (count: 1):\n  let a = 1", "1:10 `count` needs \"any\""),
        ("parallel (\"some\"):\n  let a = 1", "1:11 `some` is no modifier"),
        ("parallel for a in topic:\n  break", "2:3 `break` is not in a loop"),
        ("continue", "1:1 `continue` is not in a loop"),
        ("loop:\n  break", "?1:1 this loop has no bound"),
        ("loop for each a in topic:\n  break", "1:1 `loop for each` needs a bound"),
        ("repeat 1.5:\n  break", "1:8 expected a whole number"),
        ("for a in 3:\n  break", "1:10 this is not a list"),
        ("if :\n  throw 1", "1:4 this condition is empty"),
        ("if topic\n  throw 1", "1:4 expected `:`"),
        ("if topic == done:\n  throw 1", "?1:13 `done` is not defined here, so the judge"),
        ("if topic:\nlet a = 1", "?1:9 nothing is indented"),
        ("else:\n  throw 1", "1:1 `else` does not follow"),
        ("choice best:\nlet a = 1", "1:8 this `choice` has no `option`"),
        ("try:\n  throw 1", "1:4 `try` needs"),
        ("throw", "1:1 outside a `catch`"),
        ("do b", "1:4 there is no block `b`"),
        ("do b(1)\nblock b:\n  return", "1:4 `b` takes 0 values, not 1"),
        ("block b:\n  return\nagent b:\n  model: m", "3:7 `b` is defined twice"),
        ("if topic:\n  block b:\n    return", "2:3 `block` is allowed only at the top"),
        ("session: a", "1:10 there is no agent `a`"),
        ("agent a:\n  model: m\nresume: a", "3:9 `a` keeps no memory"),
        ("agent a:\n  persist: \"/etc\"", "2:3 `persist` is `true`"),
        ("session \"a\"\n  tone: 1", "2:3 `tone` is not a property"),
        ("let a = topic | sort:\n  item", "1:17 a pipeline has no stage `sort`"),
        ("let a = \"b\nlet c = 1", "1:9 this string is never closed"),
        ("let a = \"\\d\"", "1:10 this is not an escape"),
        ("let a = [1,\n  2", "1:9 this is never closed"),
        ("if topic:\n\tthrow 1", "2:2 this line is indented with a tab"),
        ("let a = 1\n  let b = 2", "2:3 this line is not in line"),
        ("use \"std/x\" as x", "1:1 `use` is not allowed"),
        ("input a: \"b\"", "1:1 `input` is not allowed"),
        ("output a = 1", "1:1 `output` is not allowed"),
        (
            "let a = read_world_model(\"self\")\nreturn a",
            "1:9 `read_world_model` is not ProseScript",
        ),
        ("let a = input(\"x\")", "1:9 `input` is not ProseScript"),
        ("write_world_model {\n  a: 1\n}", "1:1 `write_world_model` is not ProseScript"),
        ("write_world_model(\"self\", {\n  a: 1\n})", "1:1 `write_world_model` is not"),
        ("write_world_model\n  a: 1", "1:1 `write_world_model` is not"),
        ("write_world_model", "1:1 `write_world_model` is not ProseScript"),
        ("let a = gate \"ship?\"", "1:9 `gate` is not ProseScript"),
        ("gate()", "1:1 `gate` is not ProseScript"),
    ];
    let wrong = table.iter().map(|(text, wanted)| (text, wanted, faults(text, "")));
    let wrong: Vec<_> = wrong
        .filter(|(_, wanted, found)| found.len() != 1 || !found[0].starts_with(*wanted))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn return_must_supply_the_outputs() {
    assert_eq!(faults("let a = 1", "a"), ["1:1 the script never returns `a`"]);
    assert_eq!(faults("return { a: 1 }", "a b"), ["1:1 this does not return `b`"]);
    assert_eq!(faults("return call pair(1)", "a c"), ["1:1 this does not return `c`"]);
    assert_eq!(faults("return", "a"), ["1:1 this does not return `a`"]);
    assert_eq!(
        faults("return { a: 1, z: 2 }", "a"),
        ["?1:16 `z` is not a declared output, and is dropped"]
    );
    assert_eq!(faults("return call pair(1)", "a b"), [""; 0]);
}

#[test]
fn reading_goes_on_after_a_fault() {
    let found = faults("let 3 = 1\nif topic:\n  gate topic\n  let b = (\nelse:\n  sleep 3", "");
    let places: Vec<_> = found.iter().map(|fault| &fault[..3]).collect();
    assert_eq!(places, ["1:5", "3:3", "4:1", "6:3"], "{found:?}");
}

#[test]
fn calls_and_free_names_are_listed() {
    let text = "# call no\nlet a = call \"std/x\"\n  b: task\nfor s in stages:\n  call s\n  call y(a, bar)\nif done:\n  return a";
    let found: Vec<_> =
        calls(text).into_iter().map(|(name, at)| (name, at.line, at.column)).collect();
    assert_eq!(found, [("std/x".into(), 2, 14), ("y".into(), 6, 8)]);
    assert_eq!(free_names(text), ["task", "stages", "bar"]);
}

#[test]
fn deep_nesting_is_refused() {
    let stairs: String = (0..500).map(|depth| " ".repeat(depth) + "if topic:\n").collect();
    let lines =
        ["[", "{a:", "topic[", "call echo(", "for a in "].map(|opener| opener.repeat(50_000));
    for text in lines.into_iter().chain([stairs]) {
        assert!(faults(&text, "")[0].contains("limit of 48 levels"), "{}", &text[..20]);
    }
}

const TOKENS: &str = "let |const |a|topic|echo| = |call |session |resume|do|parallel |for |in |repeat |loop |until \
    |each |if |elif |else|try|catch |finally|choice |option |block |agent |return |throw |record |as |:|:\n  |:\n    \
    |\n|\n  |\r\n|\t|(|)|[|]|{|}|,|.|\"|\"\"\"|“|”|\\|#|**|***|(max: 2)|3|-|==| |é|\u{a0}|\u{2028}|map|reduce";

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_read_and_its_faults_lie_within_it(
        tokens in prop::collection::vec(prop::sample::select(TOKENS.split('|').chain(["|"]).collect::<Vec<_>>()), 0..30)
    ) {
        let text = tokens.concat();
        free_names(&text);
        for fault in check(&script(&text), &ports("topic"), &ports("a")) {
            let line = text.split('\n').nth(fault.place.line - 11);
            prop_assert!(line.is_some_and(|line| fault.place.column <= line.chars().count() + 1), "{fault:?}");
        }
    }
}
