//! A fork stands where its original stood, and goes on to the same end.

use std::fs;

use serde_json::{Value as Json, json};

use crate::console_pty::Console;
use crate::support::{Garden, column, text, wait_until};

/// The fork, and what the command said of it.
#[track_caller]
pub fn fork_with(garden: &Garden, id: &Json, flags: &[&str]) -> (Garden, Json) {
    let fork = Garden::empty();
    let said = garden.json(&[&["fork", &text(id), fork.root.to_str().unwrap()], flags].concat());
    (fork, said[0].clone())
}

#[track_caller]
pub fn fork(garden: &Garden, row: &Json) -> Garden {
    fork_with(garden, &row["id"], &[]).0
}

/// Works on to the end, saying yes to each decision and each suggestion.
fn finish(garden: &Garden) {
    loop {
        let status = garden.run(&["run"]).status;
        let is_open = |ask: &Json| ask["kind"] == "decision" || !ask["suggests"].is_null();
        let Some(ask) = garden.inbox().into_iter().find(is_open) else {
            return assert_eq!(status, 0);
        };
        let (id, is_decision) = (text(&ask["id"]), ask["kind"] == "decision");
        garden.run(&["answer", &id, "yes"][..2 + usize::from(is_decision)]).exits(0);
    }
}

/// Sorted, since steps that run together end in any order.
fn story(log: &[Json]) -> Vec<String> {
    let line = |row: &Json| {
        let mut args = row["args"].as_object().unwrap().clone();
        args.retain(|_, value| !text(value).contains("/replies/"));
        json!([row["entity"], row["method"], args, row["attempt"], row["outcome"]]).to_string()
    };
    let mut lines: Vec<_> = log.iter().map(line).collect();
    lines.sort();
    lines
}

/// Gives the history that each fork began with.
fn every_fork_ends_alike(garden: &Garden) -> Vec<Vec<Json>> {
    let (log, files) = (garden.log(), garden.files());
    let check = |row: &Json| {
        let fork = fork(garden, row);
        let past = fork.log();
        assert_eq!(column(&past, "id"), column(&log[..past.len()], "id"));
        assert!(!column(&past, "id").contains(&text(&row["id"])));
        finish(&fork);
        assert_eq!(story(&fork.log()), story(&log), "from {row}");
        assert_eq!(fork.files(), files, "from {row}");
        past
    };
    let pasts = std::thread::scope(|scope| {
        let shares = log.chunks(log.len().div_ceil(4));
        let shares: Vec<_> =
            shares.map(|rows| scope.spawn(|| Vec::from_iter(rows.iter().map(check)))).collect();
        shares.into_iter().flat_map(|share| share.join().unwrap()).collect()
    });
    assert_eq!((garden.log(), garden.files()), (log, files));
    pasts
}

#[test]
fn the_sample_sprint_ends_alike_from_every_activation() {
    let garden = Garden::sample();
    garden.chirp("sprint-orders", "do open with order = W-3");
    finish(&garden);
    let pasts = every_fork_ends_alike(&garden);
    assert!(pasts.len() > 12 && pasts.iter().map(Vec::len).eq(0..pasts.len()));
}

const FLOW: &str = r#"
# To go
```python
effects.write("notes.md", effects.read("notes.md") + "begun\n")
effects.append("log", "go\n")
```
Have a do work with n = 1
And have b do work with n = 2

```python
effects.append("log", "joined " + open(args["reply"]).read() + "\n")
```
Have e do shaky after 100ms

Go on?
```settings
animator: human
```
Do end with word = "{{output.text}}"

# To shaky
```python
import os
assert os.environ["GARDEN_ATTEMPT"] == "2"
effects.append("log", "steady\n")
```
```settings
retries: 1
```

# To end with word
```python
effects.write("out/end.md", "{{word}}")
effects.write("notes.md", effects.read("notes.md") + "ended\n")
```
"#;

const WORK: &str =
    "# To work with n\n```python\neffects.append('done', '{{n}}')\nprint('{{n}}' * 9000)\n```\n";

fn flow() -> Garden {
    let garden = Garden::with(&[
        ("e/entity.md", FLOW),
        ("e/notes.md", "by hand\n"),
        ("e/log", "a heading\n"),
        ("a/entity.md", WORK),
        ("b/entity.md", WORK),
    ]);
    garden.write("e/hopper/start.md", "Do go");
    garden
}

#[test]
fn a_join_a_timer_a_retry_and_a_decision_end_alike_from_every_activation() {
    let garden = flow();
    finish(&garden);
    let log = garden.log();
    assert_eq!(garden.methods(), ["go", "work", "work", "go+1", "shaky", "shaky", "go+2", "end"]);
    every_fork_ends_alike(&garden);

    let (first, said) = fork_with(&garden, &log[0]["id"], &[]);
    assert_eq!([first.read("e/notes.md"), first.read("e/log")], ["by hand\n", "a heading\n"]);
    assert!(first.list("a/replies").is_empty() && !first.path("e/out").exists());
    assert_eq!(
        said["restored"],
        json!(["a/done", "b/done", "e/log", "e/notes.md", "e/out/end.md"])
    );
    assert_eq!(said["copied"], json!(["a/entity.md", "b/entity.md", "e/entity.md", "garden.md"]));

    let asked = fork(&garden, &log[6]);
    asked.run(&["answer", &text(&asked.inbox()[0]["id"]), "no"]).exits(0);
    asked.run(&["run"]).exits(0);
    assert_eq!([asked.read("e/out/end.md"), garden.read("e/out/end.md")], ["no", "yes"]);
    let again = fork(&asked, &asked.log()[3]);
    finish(&again);
    assert_eq!(again.files(), garden.files());
}

#[test]
fn history_may_start_in_the_middle_of_a_run() {
    let garden = flow();
    garden.run(&["step", "-n", "2"]).exits(0);
    fs::remove_dir_all(garden.path(".garden")).unwrap();
    finish(&garden);
    assert_eq!(every_fork_ends_alike(&garden).len(), 6);
}

const NOTE: &str = r#"
# To note with text
```python
import os
effects.write("state.md", "{{text}}")
print(os.environ["GARDEN_KEY"])
```

# To idle
```sh
true
```

# To drop
```sh
echo 'Do note with text = dropped' > hopper/next.md; sleep 0.05
```
Do idle

# To post
```python
effects.write("hopper/next.md", "Do note with text = posted")
```
Do idle
"#;

#[test]
fn what_people_edited_is_as_it_was_at_the_time() {
    let garden = Garden::of(NOTE);
    garden.chirp("e", "do note with text = typed");
    let file = format!("e/hopper/{}", garden.list("e/hopper")[0]);
    garden.write(&file, garden.read(&file).replace("typed", "edited"));
    garden.run(&["run"]).exits(0);
    garden.reply("do idle");
    garden.write("e/state.md", [b'h', 0xff]);
    garden.log();
    garden.reply("do idle");
    garden.reply("do note with text = last");
    garden.reply("do idle");
    garden.write("e/state.md", "afterwards");
    garden.write("e/hopper/later.md", "Do idle");
    let log = garden.log();
    let forks: Vec<_> = log.iter().map(|row| fork(&garden, row)).collect();
    let states: Vec<_> = forks.iter().map(|it| fs::read(it.path("e/state.md")).ok()).collect();
    let wanted = [None, Some(&b"edited"[..]), Some(b"h\xff"), Some(b"h\xff"), Some(b"last")];
    assert_eq!(states, wanted.map(|state| state.map(Vec::from)));
    forks[0].run(&["run"]).exits(0);
    assert_eq!(
        (forks[0].read("e/state.md"), forks[0].methods()),
        ("edited".into(), vec!["note".into()])
    );
}

#[test]
fn a_file_that_a_step_dropped_is_taken_once() {
    for message in ["do post", "do drop"] {
        let garden = Garden::of(NOTE);
        garden.reply(message);
        assert_eq!(every_fork_ends_alike(&garden).len(), 3);
    }
}

#[test]
fn a_failed_run_can_be_retried_and_a_cancelled_step_runs() {
    let garden = Garden::of(
        "# To go\nHave e do try\n\nDone.\n\n# To try\n```sh\ntest -e mended\n```\n\n\
         # To wait\n```sh\necho > begun; test -e mended || sleep 600\n```\n",
    );
    let failed = garden.chirp("e", "do go");
    garden.run(&["run"]).exits(1);
    let serving = garden.serve();
    let cancelled = garden.chirp("e", "do wait");
    garden.wait_for_file("e/begun");
    garden.run(&["cancel", &cancelled]).exits(0);
    serving.stop();
    let fork = fork(&garden, &garden.log()[2]);
    fork.write("e/mended", "");
    fork.run(&["retry", &failed]).exits(0);
    fork.run(&["run"]).exits(0);
    assert_eq!(fork.methods(), ["go", "try", "wait", "try", "go+1"]);
    assert!(fork.list("e/waiting").is_empty());
}

#[test]
fn each_fork_has_its_own_keys_and_remembers_chirp_keys() {
    let garden = Garden::of(NOTE);
    let chirp = ["chirp", "e", "do note with text = a", "--key", "k"];
    garden.run(&chirp).exits(0);
    garden.run(&["run"]).exits(0);
    let forks = [0, 1].map(|_| fork(&garden, &garden.log()[0]));
    let mut keys = std::collections::HashSet::new();
    for garden in forks.iter().chain([&garden]) {
        garden.run(&chirp).says("Not sent");
        garden.run(&["run"]).exits(0);
        keys.insert(text(&garden.json(&["show", &text(&garden.log()[0]["id"])])[0]["output"]));
    }
    assert_eq!(keys.len(), 3);
}

#[test]
fn a_running_activation_is_forked_without_the_effects_that_its_gate_holds() {
    let garden = Garden::of(
        "# To go\n```python\neffects.append('log', 'once\\n')\n```\n```settings\nonce: true\n```\n\
         ```gate\nrun: echo > ../held; until [ -e ../open ]; do sleep 0.02; done\n```\n",
    );
    let serving = garden.serve();
    garden.chirp("e", "do go");
    garden.wait_for_file("held");
    let mut id = String::new();
    wait_until("its start to be noted", || {
        let file =
            garden.list("e/hopper").pop().map(|name| garden.read(&format!("e/hopper/{name}")));
        let inset = file.and_then(|file| {
            serde_json::from_str::<Json>(file.split("```").nth(1)?.strip_prefix("json")?).ok()
        });
        id = inset.map_or_else(String::new, |it| {
            text(&it["item"]["message"]["stage"]["started"]["attempt"]["id"])
        });
        id.len() == 16
    });
    let (fork, _) = fork_with(&garden, &json!(id), &[]);
    assert_eq!((garden.read("e/log"), fork.path("e/log").exists()), ("once\n".into(), false));
    fork.write("open", "");
    fork.run(&["run"]).exits(0);
    assert_eq!(
        (fork.read("e/log"), column(&fork.log(), "outcome")),
        ("once\n".into(), vec!["ok".into()])
    );
    garden.write("open", "");
    wait_until("the original's step", || column(&garden.log(), "id") == [id.clone()]);
    serving.stop();
}

#[test]
fn a_busy_garden_is_forked_as_it_stood() {
    let garden = Garden::of(
        "# To count with n\n```python\neffects.append('log', '{{n}}\\n')\neffects.write('n', '{{n}}')\n```\n\
         Do count with n = {{n}} + 1 after 1ms\n",
    );
    let serving = garden.serve();
    garden.chirp("e", "do count with n = 0");
    wait_until("some history", || garden.lines("e/log").len() > 60);
    let fork = fork(&garden, &garden.log()[50]);
    serving.stop();
    assert_eq!(fork.lines("e/log"), Vec::from_iter((0..50).map(|n| n.to_string())));
    assert_eq!(fork.read("e/n"), "49");
    fork.run(&["step"]).exits(0).says("n = \"50\"");
}

#[test]
fn a_console_opens_it_paused_even_after_a_chirp() {
    let garden = Garden::of(NOTE);
    garden.reply("do idle");
    let fork = fork(&garden, &garden.log()[0]);
    fork.run(&["step"]).exits(0);
    fork.chirp("e", "do note with text = a");
    let mut console = Console::open(&fork, &[]);
    console.shows("Paused");
    assert_eq!(fork.methods(), ["idle"]);
    console.press(" ");
    fork.wait_for_file("e/state.md");
}

#[test]
fn what_cannot_be_forked_is_refused_and_leaves_nothing() {
    let garden = Garden::of("# To go with n\nIf {{n}} > 0, Do go with n = {{n}} - 1\n");
    garden.reply("do go with n = 17");
    let ids = column(&garden.log(), "id");
    let shared = |id: &&String| ids.iter().filter(|other| other[..1] == id[..1]).count() > 1;
    let (id, ambiguous) = (&ids[0], &ids.iter().find(shared).unwrap()[..1]);
    let beside = Garden::with(&[]);
    let [full, new] = [beside.root.clone(), beside.path("a/b")].map(|it| it.display().to_string());
    std::os::unix::fs::symlink(&garden.root, beside.path("link")).unwrap();
    garden.run(&["fork", "0123456789abcdef", &new]).exits(2).says("no activation");
    garden.run(&["fork", ambiguous, &new]).exits(2).says("give more of it");
    garden.run(&["fork", id, &full]).exits(2).says("not an empty folder");
    garden.run(&["fork", id, &format!("{full}/garden.md/x")]).exits(2);
    garden.run(&["fork", id, "e/x"]).exits(2).says("inside the garden");
    garden.run(&["fork", id, &format!("{full}/link/x")]).exits(2).says("inside the garden");
    assert_eq!(beside.list(""), ["garden.md", "link"]);
    garden.run(&["fork", id, &new]).exits(0).says(&format!("garden -C {new}\n"));
    assert_eq!(beside.list(""), ["a", "garden.md", "link"]);
}
