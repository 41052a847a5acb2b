//! The folder is the entity: with work of every kind waiting, folders are moved, copied and removed.

use std::fs;
use std::process::Command;

use promptran::internals::protocol::Amendment;
use promptran::internals::protocol::request::Pause;

use crate::debugger::Debugger;
use crate::support::{Background, Garden, column, text, wait_until};

const LEAD: &str = r#"# To go

Have maker do speak with n = 20000 as long

Have maker do speak with n = 3 as short

Have maker do speak with n = 9000
And have boss do decide with file = "{{short}}"

```python
import json
sizes = [len(open(path).read()) for path in ("{{long}}", "{{short}}")]
half, answer = json.load(open("{{reply}}"))
effects.append("result", f"{sizes} {len('{{long.text}}')} {len(half)} {answer}\n")
```

# To note with n

```python
effects.append("notes", "{{n}}\n")
```

# To later

Do note with n = timer after 1h

# When added "in/*"

Do note with n = added
"#;
const MAKER: &str = "# To speak with n\n\n```python\nprint('x' * {{n}})\n```\n";
const BOSS: &str =
    "# To decide with file\n\nIs {{file}} right?\n\n```settings\nanimator: human\n```\n";
const PAID: &str = "# To work\n\nIt needs 2.\n\n```settings\nanimator: claude\n```\n";
const NAMES: [&str; 4] = ["lead", "maker", "boss", "paid"];

/// Holds a half-returned join with long and short replies, a decision, a timer, a held message, a
/// chirp's key, a trigger's mark and the day's spending.
fn busy() -> (Garden, Background) {
    let garden = Garden::with(&[
        ("garden.md", "```settings\ndaily-budget: $5\n```\n"),
        ("lead/entity.md", LEAD),
        ("lead/in/first", "x"),
        ("maker/entity.md", MAKER),
        ("boss/entity.md", BOSS),
        ("paid/entity.md", PAID),
    ]);
    garden.install("claude", crate::budgets::CLAUDE);
    let serving = garden.serve();
    garden.run(&["run", "paid", "do work"]).exits(0);
    garden.run(&["run", "lead", "do go"]).exits(3);
    garden.run(&["chirp", "lead", "do later", "--key", "k"]).exits(0);
    garden.wait_for_file("lead/notes");
    let debugger = Debugger::open(&garden);
    debugger.until("the timer", |status| status.timers == 1);
    debugger.ask(Pause(true));
    garden.chirp("lead", "do note with n = held");
    debugger.amend(debugger.next_id(), Amendment::Hold);
    debugger.ask(Pause(false));
    (garden, serving)
}

fn stopped() -> Garden {
    let (garden, serving) = busy();
    serving.stop().exits(0);
    garden
}

/// Everything goes on, once, under these names.
fn goes_on(garden: &Garden, [lead, _, boss, paid]: [&str; 4], serving: Background) {
    let inbox = garden.inbox();
    assert_eq!(column(&inbox, "entity"), [boss]);
    let question = text(&inbox[0]["text"]);
    let file = question.trim().strip_prefix("Is ").unwrap().strip_suffix(" right?").unwrap();
    assert!(file.starts_with(garden.root.to_str().unwrap()), "{file}");
    assert_eq!(fs::read_to_string(file).unwrap(), "xxx\n");
    garden.run(&["answer", &text(&inbox[0]["id"]), "yes"]).exits(0);
    garden.wait_for_file(&format!("{lead}/result"));
    garden.run(&["chirp", lead, "do later", "--key", "k"]).exits(0).says("Not sent");
    garden.run(&["run", paid, "do work"]).exits(0);
    assert_eq!(garden.lines(&format!("{paid}/caps")), ["5.0", "3.0"]);

    // If the first file fired again, it would do so before this one.
    garden.write(&format!("{lead}/in/second"), "x");
    let has_fired = |row: &serde_json::Value| text(&row["args"]["path"]).ends_with("second");
    wait_until("the trigger", || garden.log().iter().any(has_fired));
    let debugger = Debugger::open(garden);
    debugger.until("rest", |status| status.active.is_empty() && status.next.is_none());
    let [held, timer] = &debugger.hopper(lead)[..] else { panic!("{:?}", debugger.hopper(lead)) };
    assert!(held.is_held && timer.due.is_some());
    garden.run(&["cancel", &timer.run.to_string()]).exits(0);
    debugger.amend(held.id, Amendment::Release);
    serving.stop().exits(0);

    let ran = garden.run(&["run"]).exits(0);
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    assert_eq!(garden.lines(&format!("{lead}/notes")), ["added", "added", "held"]);
    assert_eq!(garden.read(&format!("{lead}/result")), "[20001, 4] 20000 9000 yes\n");
}

fn rename(garden: &Garden, from: &str, to: &str) {
    fs::create_dir_all(garden.path(to).parent().unwrap()).unwrap();
    fs::rename(garden.path(from), garden.path(to)).unwrap();
}

fn copy(garden: &Garden, from: &str, to: &str) {
    let copied = Command::new("cp").args(["-a", from, to]).current_dir(&garden.root).status();
    assert!(copied.unwrap().success());
}

fn forget_history(garden: &Garden) {
    fs::remove_dir_all(garden.path(".garden")).unwrap();
}

#[test]
fn work_of_every_kind_outlives_the_journal_and_a_move() {
    let mut garden = stopped();
    forget_history(&garden);
    rename(&garden, "../garden", "../moved here");
    garden.root.set_file_name("moved here");
    goes_on(&garden, NAMES, garden.serve());
}

#[test]
fn a_copy_of_a_garden_runs_beside_it() {
    let (garden, serving) = busy();
    // So that the copy has a journal to replay, and a socket.
    serving.kill();
    let twin = Garden::empty();
    twin.install("claude", crate::budgets::CLAUDE);
    copy(&garden, ".", twin.root.to_str().unwrap());
    let (first, second) = (garden.serve(), twin.serve());
    goes_on(&twin, NAMES, second);
    assert!(!garden.path("lead/result").exists());
    goes_on(&garden, NAMES, first);
}

const RENAMED: [&str; 4] = ["team/chief", "team/smith", "owner", "hired"];

fn rename_all(garden: &Garden) {
    NAMES.iter().zip(RENAMED).for_each(|(from, to)| rename(garden, from, to));
}

fn old_names_are_gone(garden: &Garden) {
    let is_old = |file: &&String| NAMES.iter().any(|name| file.starts_with(name));
    assert_eq!(garden.all_files().keys().filter(is_old).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn work_follows_renamed_entities_without_the_journal() {
    let garden = stopped();
    rename_all(&garden);
    forget_history(&garden);
    garden.run(&["status"]).exits(0);
    goes_on(&garden, RENAMED, garden.serve());
    old_names_are_gone(&garden);
}

#[test]
fn work_follows_entities_that_are_renamed_after_a_crash() {
    let (garden, serving) = busy();
    serving.kill();
    rename_all(&garden);
    goes_on(&garden, RENAMED, garden.serve());
    old_names_are_gone(&garden);
}

#[test]
fn work_follows_entities_that_are_renamed_while_they_are_served() {
    let (garden, serving) = busy();
    rename_all(&garden);
    wait_until("the new names", || {
        column(&garden.json(&["status"]), "entity")
            == ["hired", "owner", "team/chief", "team/smith"]
    });
    goes_on(&garden, RENAMED, serving);
    old_names_are_gone(&garden);
}

#[test]
fn a_step_runs_again_when_its_entity_is_renamed_under_it() {
    let garden = Garden::of(
        "# To go\n\n```python\nimport os, time\nopen('began', 'w').write('x')\n\
        while os.environ['GARDEN_ENTITY'] == 'e':\n    time.sleep(0.01)\neffects.append('lines', 'x')\n```\n",
    );
    let running = garden.start(&["run", "e", "do go"]);
    garden.wait_for_file("e/began");
    rename(&garden, "e", "f");
    running.wait().exits(0);
    assert_eq!(column(&garden.log(), "outcome"), ["interrupted", "ok"]);
    assert_eq!(garden.read("f/lines"), "x");
}

#[test]
fn a_call_to_a_name_that_is_gone_says_so_and_goes_on_when_mended() {
    let lead = "# To go\n\nHave boss do decide with file = x\n\nHave maker do speak with n = 2\n";
    let garden = Garden::with(&[
        ("e/entity.md", lead),
        ("maker/entity.md", MAKER),
        ("boss/entity.md", BOSS),
    ]);
    garden.run(&["run", "e", "do go"]).exits(3);
    rename(&garden, "maker", "smith");
    garden.write("e/entity.md", lead.replace("maker", "smith"));
    let ask = garden.inbox().remove(0);
    garden.run(&["answer", &text(&ask["id"]), "yes"]).exits(0);
    garden.run(&["run"]).exits(1).says("maker").says("garden retry");
    garden.run(&["retry", &text(&ask["run"])]).exits(0);
    garden.run(&["run"]).exits(0).says("xx");
}

#[test]
fn a_caller_whose_callee_has_left_the_garden_says_how_to_go_on() {
    let garden = Garden::with(&[
        ("lead/entity.md", LEAD),
        ("maker/entity.md", MAKER),
        ("boss/entity.md", BOSS),
    ]);
    garden.run(&["run", "lead", "do go"]).exits(3);
    rename(&garden, "boss", "../away");
    garden.run(&["run"]).exits(1).says("`go` waits for a call").says("put back the folder");
    rename(&garden, "../away", "boss");
    crate::flows::decide(&garden, "yes").exits(0);
    assert_eq!(garden.read("lead/result"), "[20001, 4] 20000 9000 yes\n");
}

#[test]
fn a_copys_work_neither_runs_nor_comes_back_when_the_original_is_removed() {
    let garden = stopped();
    copy(&garden, "lead", "second");
    let serving = garden.serve();
    serving.wait_for("was copied from lead");
    goes_on(&garden, NAMES, serving);
    fs::remove_dir_all(garden.path("lead")).unwrap();
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.lines("second/notes"), ["added"]);
    assert!(!garden.path("second/result").exists());
}

#[test]
fn a_new_entity_under_the_old_name_is_told_from_a_copy_by_a_person() {
    let garden = stopped();
    rename(&garden, "lead", "chief");
    garden.write("lead/entity.md", "");
    garden.run(&["status"]).says("while no entity has that name");
    rename(&garden, "lead", "../new");
    garden.run(&["status"]).exits(0);
    rename(&garden, "../new", "lead");
    goes_on(&garden, ["chief", "maker", "boss", "paid"], garden.serve());
}

#[test]
fn parked_calls_outlive_their_methods_and_the_journal_together() {
    let garden = stopped();
    let (_, others) = LEAD.split_once("# To note").unwrap();
    garden.write("lead/entity.md", format!("# To note{others}"));
    garden.write("boss/entity.md", "# To decide with other\n\n```sh\necho no\n```\n");
    forget_history(&garden);
    goes_on(&garden, NAMES, garden.serve());
}
