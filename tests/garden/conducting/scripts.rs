//! Scripts and tests: races, sessions and judges.

use super::{agent, assert_is_over, garden, in_run, retry, service, system, worked};
use crate::support::{Garden, column, is_alive, text};

const GO: [&str; 2] = ["run", "s.prose.md"];

fn scripted(script: &str, cases: &str) -> Garden {
    let execution = format!("\n### Execution\n\n```prose\n{script}\n```\n");
    let contract =
        system(("s", "", "out"), &execution, &[("hare", "", "a"), ("tortoise", "", "b")]);
    garden(&[("s.prose.md", &contract)], cases)
}

#[test]
fn the_loser_of_a_race_is_ended() {
    let script = "parallel (\"first\"):\n  call hare\n  call tortoise\nreturn \"won\"";
    let cases = "hare) until [ -s ../tortoise/pid ]; do sleep 0.02; done;;\ntortoise) await \"$HOME/never\";;";
    let garden = scripted(script, cases);
    assert_eq!(garden.run(&GO).exits(0).stdout, "{\"out\":\"won\"}\n");
    assert!(!is_alive(&garden.read(&in_run(&garden, "workspace/tortoise/pid"))));
    assert_eq!(worked(&garden, "cancelled"), "tortoise");
    assert_is_over(&garden);

    garden.write("s/tortoise/config.md", "```settings\nanimator: human\n```\n");
    agent(&garden, "");
    garden.run(&GO).exits(0);
    assert!(garden.inbox().is_empty());
}

#[test]
fn a_retry_makes_again_the_calls_that_a_failure_cancelled() {
    let script = "parallel:\n  let a = call hare\n    retry: 1\n  let b = call tortoise\nreturn \"{a}, {b}\"";
    let garden = scripted(script, "hare) exit 1;;\ntortoise) await \"$HOME/never\";;");
    garden.run(&GO).exits(1);
    assert_eq!(worked(&garden, "failed"), "hare hare");
    agent(&garden, "");
    retry(&garden);
    garden.run(&["run"]).exits(0);
    assert!(garden.read(&in_run(&garden, "reply.json")).contains("a by hare, b by tortoise"));
    assert_is_over(&garden);
}

#[test]
fn a_condition_goes_to_whoever_is_cast_as_judge() {
    let script = "let said = session \"Greet.\"\nif **the greeting is warm**:\n  return said\nreturn \"cold\"";
    let garden = scripted(script, "");
    garden.run(&GO).exits(0).says("{\"out\":\"said by s\"}");
    assert_eq!(garden.methods(), ["run", "session", "judge"]);

    garden.write("s/config.md", "- judge: stern\n");
    garden.run(&GO).exits(2).says("the cast `judge`");
    garden.write(
        "stern/entity.md",
        "# To judge with question, choices\n\n```python\nprint('no')\n```\n",
    );
    garden.run(&GO).exits(0).says("{\"out\":\"cold\"}");

    garden.write("s/config.md", "- judge: human\n");
    garden.run(&GO).exits(3).says("the greeting is warm");
    let id = text(&garden.inbox()[0]["id"]);
    garden.run(&["answer", &id, "perhaps"]).exits(2);
    garden.run(&["answer", &id, "No."]).exits(0);
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.log().pop().unwrap()["animator"], "human");
    assert_is_over(&garden);
}

#[test]
fn tests_pass_and_fail() {
    let test = |name: &str, section: &str| {
        format!(
            "---\nname: {name}\nkind: test\nsubject: note\n---\n\n### Fixtures\n\n- `topic`: tea\n\n### {section}\n\n- it is short\n"
        )
    };
    let garden = garden(&[("note.prose.md", &service("note", "topic", "body"))], "");
    garden.run(&["test"]).exits(2).says("kind: test");
    garden.write("good.prose.md", test("good", "Expects"));
    garden.write("bad.prose.md", test("bad", "Expects Not"));
    garden.run(&["test", "good.prose.md"]).exits(0).says("PASS good");
    garden.run(&["test"]).exits(1).says("FAIL bad").says("it is short").says("1 of 2 tests passed");
    assert_eq!(
        column(&garden.run(&["--json", "test", "."]).exits(1).json(), "state"),
        ["fail", "pass"]
    );
    garden.run(&["test", "note.prose.md"]).exits(2);
    assert!(garden.inbox().is_empty());
    assert_is_over(&garden);
}

#[test]
fn a_named_error_is_caught() {
    let script = "try:\n  return call hare\ncatch as error:\n  if error.name != \"asleep\":\n    throw\n  \
        return call tortoise";
    let fails = |name: &str| format!("hare) printf '# Error: {name}\\nzzz' > __error.md; exit;;");
    let garden = scripted(script, &fails("lame"));
    garden.run(&GO).exits(1).says("lame");
    assert_eq!(worked(&garden, "ok"), "");

    let garden = scripted(script, &fails("asleep"));
    garden.run(&GO).exits(0).says("b by tortoise");
    let log = garden.read(&in_run(&garden, "vm.log.md"));
    assert!(log.contains("1→ hare ✗ asleep\n2→ tortoise ✓\n---end "), "{log}");
    assert_is_over(&garden);
}

#[test]
fn a_worker_revises_until_its_critic_accepts() {
    let pattern = "---\nname: polish\nkind: pattern\n---\n### Slots\n- `maker`\n- `critic`\n\
        ### Config\n- `rounds` (integer, default: 5): the most\n### Delegation\n```prose\n\
        let work = \"blank\"\nrepeat rounds:\n  let work = call maker(work)\n  \
        let accepted = call critic(work)\n  if accepted:\n    break\nreturn work\n```\n";
    let system = "---\nname: s\nkind: system\n---\n### Services\n```yaml\n- name: polished\n  \
        pattern: polish\n  with: {maker: cook, critic: taster}\n```\n### Ensures\n- `result`: a dish\n";
    let (cook, taster) = (service("cook", "draft", "dish"), service("taster", "dish", "accepted"));
    let files = [
        ("polish.prose.md", pattern),
        ("s.prose.md", system),
        ("cook.prose.md", &cook),
        ("taster.prose.md", &taster),
    ];
    let cases = "cook) case $brief in *bland*) echo salted;; *) echo bland;; esac > dish.md; exit;;\n\
        taster) case $brief in *salted*) echo Yes.;; *) echo 'No, it is flat.';; esac > accepted.md; exit;;";
    let garden = garden(&files, cases);
    garden.run(&GO).exits(0).says("salted");
    assert_eq!(worked(&garden, "ok"), "cook cook taster taster");
    assert_is_over(&garden);
}

#[test]
fn a_script_that_cannot_be_run_spends_nothing() {
    let garden = scripted("call hare\nlet sure = gate \"Go on?\"\nreturn sure", "");
    garden.run(&["check"]).exits(1).says("`gate` is not ProseScript").says("s.prose.md:19:12");
    garden.run(&GO).exits(2).says("`gate`");
    assert_eq!(worked(&garden, "ok"), "");

    let garden = scripted(
        "return do again\nblock again:\n  parallel:\n    session \"a\"\n      context: do again",
        "",
    );
    garden.run(&GO).exits(1).says("256 levels");
}
