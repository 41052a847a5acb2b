use serde_json::json;

use super::world::{World, answer, callee, plan, ports, script, scripted};
use crate::contract::{Course, Errand, Persistence, Plan};

fn run(text: &str) -> World {
    World::finished(&scripted(text))
}

/// A result that starts with `!` is a fault, and need only start so.
fn table(rows: &[(&str, &str)]) {
    let found = rows.iter().map(|(text, wanted)| (text, wanted, run(text).result()));
    let wrong: Vec<_> = found
        .filter(|(_, wanted, found)| {
            *wanted != found && !(wanted.starts_with('!') && found.starts_with(*wanted))
        })
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn values() {
    table(&[
        (r#"return "{topic} \{a\} {} {\"k\": 1} # \t" # note"#, "tea {a} {} {\"k\": 1} # \t"),
        (
            "  let a = “b”\r\n\r\n  # note\r\n  return \"\"\"\r\n{a} \"c\"\r\n d\"\"\"\r\n",
            "b \"c\"\n d",
        ),
        (
            "return {\n  result: {\n    topic\n    n: [1.50, true,\n null],\n  }\n}",
            r#"{"topic":"tea","n":[1.50,true,null]}"#,
        ),
        ("let { a, b } = call pair\n  x: topic\nreturn [a, b]", r#"["tea","tea"]"#),
        ("let r = call echo(topic)\nlet { out } = r\nreturn \"{r.out}{out}{r}\"", "teateatea"),
        ("return call join\n  x: 1\n  y: extra", "1+3"),
        ("return call join(1, z: call echo(5))", "1+5"),
        ("return {\n  result: call echo\n    x: 4\n}", "4"),
        (
            "let r = call echo({ a: { b: [7, 12345678901234567890123] } })\nreturn r.a.b[1]",
            "12345678901234567890123",
        ),
        ("let r = \"```json\\n[1, 2]\\n```\"\nreturn r.length", "2"),
        (
            "let output = { a: 1 }\noutput.b.c = 2\nlet resume = output\nreturn resume",
            r#"{"a":1,"b":{"c":2}}"#,
        ),
        ("let a = \"{topic}\"\nlet b = call echo(\"\\{a\\}\")\nreturn \"{b}\"", "{a}"),
        (
            "return topic.size",
            "!bad-value: s.prose.md, line 11: cannot read `size` from `topic`: `tea` is not a JSON object",
        ),
        (
            "let a = [1]\nreturn a[1]",
            "!bad-value: s.prose.md, line 12: cannot read an item from `a`: there is no item `1`",
        ),
        (
            "if extra:\n  return 1",
            "!missing-output: the script in s.prose.md ended without returning `result`",
        ),
        ("return nothing", "!invalid-script: s.prose.md, line 11: `nothing` is not defined"),
    ]);
}

#[test]
fn loops_blocks_and_pipelines() {
    table(&[
        ("return for a, i in \"- x\\n\\n2. y\\n-1\":\n  \"{i}{a}\"", r#"["0x","1y","2-1"]"#),
        (
            "return for a in \"[\\\"x\\\",\":\n  a",
            "!bad-value: s.prose.md, line 11: cannot go through it: it starts as a JSON list",
        ),
        (
            "let all = []\nrepeat 5 as n:\n  if n == 2:\n    continue\n  elif n > 3:\n    break\n  append n to all\nreturn all",
            "[1,3]",
        ),
        ("return loop for each a in [7, 8, 9] (max: 2) as n:\n  [n, a]", "[[1,7],[2,8]]"),
        ("return loop until r == 2 (max: 9) as n:\n  let r = call echo(n)", r#"["1","2"]"#),
        ("let go = false\nreturn loop while go (max: 9):\n  1", "[]"),
        ("for a in [1, 2]:\n  return a\nreturn 9", "1"),
        ("let a = do:\n  return 1\ndo:\n  return [a]\nreturn 9", "[1]"),
        (
            "let k = 2\nreturn do two(1)\nblock two(a):\n  if a:\n    return [a, k]\n  return 0",
            "[1,2]",
        ),
        (
            "return [0, 1, 2, 3]\n  | filter:\n      call echo\n        x: item\n  | pmap:\n      call echo(\"<{item}>\")\n  | reduce(all, one):\n      \"{all}{one}\"",
            "<1><2><3>",
        ),
        ("return [1] | map:\n  [item]\n| map:\n  [item]", "[[[1]]]"),
        ("let a = [1]\nlet b = a\nrecord 2 in b\nreturn [a, b]", "[[1],[1,2]]"),
    ]);
}

#[test]
fn parallel_modes() {
    let three = |mods: &str| {
        format!(
            "parallel {mods}:\n  let a = call slow(1)\n  let b = call fail(\"no\")\n  let c = call echo(3)\nreturn [a, b, c]"
        )
    };
    table(&[
        (&three(""), "!no: `fail` failed"),
        (&three("(on-fail: \"continue\")"), r#"["1","no: `fail` failed: it broke","3"]"#),
        (&three("(on-fail: \"ignore\")"), r#"["1",null,"3"]"#),
        (&three("(\"first\")"), r#"[null,null,"3"]"#),
        (&three("(\"first\", on-fail: \"fail-fast\")"), "!no:"),
        (&three("(\"any\", count: 2)"), r#"["1",null,"3"]"#),
        (&three("(\"any\", count: 3)"), "!no:"),
        ("return parallel:\n  call slow(1)\n  call echo(2)", r#"["1","2"]"#),
        (
            "let r = parallel:\n  let a = 1\n  parallel:\n    let b = 2\nreturn [r, b]",
            r#"[{"a":1,"b":2},2]"#,
        ),
        (
            "return parallel for a in [1, 2] (\"first\"):\n  if a == 1:\n    return call slow(a)\n  call echo(a)",
            "2",
        ),
        ("return parallel for a in [] (\"first\"):\n  a", "!too-few-successes"),
        ("return parallel repeat 2:\n  call echo(1)", r#"["1","1"]"#),
        (
            "let all = []\nparallel:\n  record call slow(1) in all\n  record call echo(2) in all\nreturn all",
            r#"["1","2"]"#,
        ),
        ("parallel:\n  call slow(1)\n  return call echo(2)\nreturn 3", "2"),
    ]);
    let race = run(&three("(\"first\")"));
    assert_eq!(race.cancelled, [race.asked[0].0]);
    assert!(race.log().contains(
        "2→ ∥start slow,fail,echo\n2b→ fail ✗ no\n2c→ echo ✓\n2a→ slow ✗ cancelled\n2→ ∥done\n"
    ));
    assert!(run("return parallel (\"first\"):\n  call slow(1)\n  2").asked.is_empty());
}

#[test]
fn errors() {
    table(&[
        (
            "try:\n  call fail(\"shut\")\ncatch as e:\n  return [e.name, e.message]",
            r#"["shut","`fail` failed: it broke"]"#,
        ),
        ("try:\n  call fail(\"shut\")\ncatch:\n  throw\nreturn 1", "!shut:"),
        (
            "let a = []\ntry:\n  try:\n    throw \"up\"\n  finally:\n    record 1 in a\ncatch as e:\n  record e.name in a\nreturn a",
            r#"[1,"up"]"#,
        ),
        ("try:\n  return 1\nfinally:\n  call fail(\"late\")", "!late:"),
        ("throw \"no {topic} left\"\nreturn 1", "!thrown: s.prose.md, line 11: no tea left"),
        ("throw { name: \"dry\", message: topic }\nreturn 1", "!dry: s.prose.md, line 11: tea"),
    ]);
    let retried = |backoff| run(&format!("return call fail(1)\n  retry: 4\n  backoff: {backoff}"));
    assert_eq!(retried("exponential").waits, [1, 2, 4, 8]);
    assert_eq!(retried("linear").waits, [1, 2, 3, 4]);
    assert_eq!((retried("none").waits.len(), retried("none").fault().culprits.len()), (0, 5));
    assert_eq!(
        run("try:\n  return call fail(1)\ncatch:\n  throw \"other\"").fault().culprits.len(),
        1
    );
}

#[test]
fn tests_of_variables_need_no_judge() {
    let rows = [
        ("\"false\\n\"", "a", false),
        ("\"**No**, it is wrong\"", "a", false),
        ("\"No.\"", "a", false),
        ("\"No tests cover it\"", "a", true),
        ("\"none.txt\"", "a", true),
        ("\" \"", "**a**", false),
        ("\"[]\"", "not a", true),
        ("\"0\"", "a", false),
        ("\"ok\\n\"", "a == \"ok\"", true),
        ("\"a: #b\"", "a != \"a: #b\"", false),
        ("\"True\"", "a == true", true),
        ("\"1.10\"", "a == \"1.1\"", false),
        ("\"80.0\"", "a == 80", true),
        ("\"9\"", "a >= 10 or a < 10 and topic", true),
        ("null", "a == null", true),
    ];
    for (value, condition, wanted) in rows {
        let world =
            run(&format!("let a = {value}\nif {condition}: # note:\n  return true\nreturn false"));
        assert_eq!(
            (world.result(), world.asked.len()),
            (wanted.to_string(), 0),
            "{value} {condition}"
        );
    }
}

#[test]
fn english_goes_to_the_judge_with_what_it_names() {
    let named =
        run("let a = \"YES\"\nlet b = \"secret\"\nif a, in #12, is fine:\n  return 1\nreturn 2");
    assert_eq!(named.result(), "1");
    assert!(
        named.questions()[0].contains("a, in #12, is fine")
            && !named.questions()[0].contains("secret")
    );
    let unnamed = run(
        "let b = \"secret\"\nif ***\n  all is\n  well: truly\n***:\n  return 1\nelse:\n  return 2",
    );
    assert!(unnamed.result() == "2" && unnamed.questions()[0].contains("secret"));
    let long = run(
        "let a = \"é\"\nrepeat 20:\n  a = \"{a}{a}\"\na = \"{a}YES\"\nif a is long:\n  return 1\nreturn 2",
    );
    assert!(long.result() == "1" && long.questions()[0].len() < 100_000);
    let rounds = run(
        "return loop until all tests, old and new, pass (max: 3) as n:\n  let r = call echo(n)",
    );
    assert_eq!((&*rounds.result(), rounds.questions().len()), (r#"["1","2","3"]"#, 2));
    let marked = run("loop until it is marked as done:\n  let r = \"YES\"\nreturn 1");
    assert!(marked.questions()[0].contains("it is marked as done"));
    assert_eq!(
        run("choice the best:\n  option \"a\":\n    return 1\n  option \"b\":\n    return 2")
            .result(),
        "2"
    );
}

#[test]
fn sessions_are_told_of_their_agent_and_context() {
    let mut world = World::new(&scripted(
        "let a = session notes: scout\n  prompt: \"Find {topic}\"\n  context: { topic }\nreturn resume: scout\n  model: big-4.5\n\
         agent scout:\n  model: small\n  persist: project\n  prompt: \"Be brief\"\n  shape:\n    prohibited: [\"shouting\"]",
    ));
    let Errand::Session { prompt, model, folder, memory } = &world.open[0] else { panic!() };
    assert!(prompt.starts_with("Be brief\n\nThese are prohibited: shouting\n\nFind tea\n\n"));
    assert!(prompt.ends_with("`topic`:\n\n```text\ntea\n```"));
    assert_eq!((model.as_deref(), folder.as_str()), (Some("small"), "runs/r1/workspace/notes"));
    assert_eq!(memory, &Some(("scout".into(), Persistence::Project)));
    world.reply(world.asked[0].0, answer);
    assert!(world.asked[1].1.contains("big-4.5"));
    assert!(run("return session sum-up(topic)").result().starts_with("Your task: sum-up"));
}

#[test]
fn a_pattern_has_slots_and_config() {
    let pattern = |text: &str| {
        let mut script = script(text);
        script.callees.insert(
            "chain".into(),
            ["fail-1", "second"].map(|name| callee(name, "x", "out")).into(),
        );
        script.config = Some([("rounds".into(), json!(2))].into());
        let plan =
            Plan { outputs: ports("result notes"), ..Plan::clone(&plan(Course::Script(script))) };
        World::finished(&plan.into())
    };
    let refined = "let last = null\nrepeat rounds as n:\n  let last = call join(n, last)\nreturn { result: last, notes: config.rounds }";
    assert_eq!(pattern(refined).result(), "2+1+3+3|2");
    let fallen = "for it in chain:\n  try:\n    return { result: [it, call it(chain.length)] }\n  catch:\n    continue";
    assert_eq!(pattern(fallen).result(), r#"["second","2"]|null"#);
    let fanned = pattern(
        "let result = parallel for it in chain (on-fail: \"ignore\"):\n  call it(1)\nreturn { result }",
    );
    assert_eq!(fanned.files["runs/r1/bindings/second/out.md"], "1");
    assert!(pattern("return topic").result().contains("returned no `result`"));
    assert!(pattern("return call chain(1)").result().contains("is filled with 2 components"));
}
