//! `garden prune`

use std::fs;

use serde_json::Value as Json;

use crate::support::{Garden, column, text};

const PROGRAM: &str = r#"# To speak with word

```python
import sys
effects.write('state.md', '{{word}}\n')
print('{{word}} ' * 3000)
print('noise ' * 3000, file=sys.stderr)
```

# To wait

Have e do speak with word = parked as said

Have boss do decide

```python
print(open('{{said}}').read(6))
```

# To stumble

Have e do speak with word = failed as said

```sh
test -e mended && head -c 6 {{said}} > retried
```

# To pass with word

Have e do speak with word = {{word}} as said

```sh
printf %s {{said}}
```

# To read with file

```sh
head -c 6 {{file}} >> read
```

# To many with n

```python
import json
print(json.dumps(list(range({{n}}))))
```

Have e do idle with i = {{i}} for each i in {{output.text}}

# To idle with i
"#;
const BOSS: &str = "# To decide\n\nWell?\n\n```settings\nanimator: human\n```\n";

fn garden() -> Garden {
    Garden::with(&[("e/entity.md", PROGRAM), ("boss/entity.md", BOSS)])
}

fn prune(garden: &Garden, before: &str) -> Json {
    garden.json(&["prune", "--before", before]).remove(0)
}

fn speak(garden: &Garden, word: &str) -> Json {
    garden.reply(&format!("do speak with word = {word}"));
    garden.log().pop().unwrap()
}

fn answer(garden: &Garden) {
    let inbox = garden.inbox();
    let decision = inbox.iter().find(|ask| ask["kind"] == "decision").unwrap();
    garden.run(&["answer", &text(&decision["id"]), "yes"]).exits(0);
}

#[test]
fn only_runs_that_ended_before_the_date_go_and_the_rest_can_be_shown_and_forked() {
    for is_served in [false, true] {
        let garden = garden();
        let _serving = is_served.then(|| garden.serve());
        garden.run(&["run", "e", "do wait"]).exits(3);
        let [old, new] = ["old", "new"].map(|word| speak(&garden, word));
        garden.write("e/replies/mine.md", "not the runtime's");
        garden.run(&["prune", "--before", "1h"]).exits(0).says("Nothing to drop");

        let pruned = prune(&garden, &text(&new["started"]));
        let counts = ["runs", "activations", "replies", "files"].map(|field| text(&pruned[field]));
        assert_eq!(counts, ["1"; 4]);
        assert_eq!(garden.methods(), ["wait", "speak", "wait+1", "speak"]);
        assert_eq!(garden.list("e/replies").len(), 3);
        garden.run(&["show", &text(&old["id"])]).exits(2).says("has been pruned");
        garden.run(&["log", "--run", &text(&old["run"])]).exits(2).says("has been pruned");
        garden.run(&["timeline"]).exits(0).says("decide");
        garden.run(&["fork", &text(&garden.log()[1]["id"]), "../early"]).exits(2).says("pruned");
        // What it replaced was written by the run that has gone.
        for _ in 0..2 {
            garden.run(&["show", &text(&new["id"])]).exits(0).says("-old").says("+new");
            prune(&garden, &text(&new["started"]));
        }

        let mut fork = Garden::empty();
        fork.root = fork.root.join("fork");
        garden.run(&["fork", &text(&new["id"]), fork.root.to_str().unwrap()]).exits(0);
        assert_eq!(fork.read("e/state.md"), "old\n");
        for garden in [&fork, &garden] {
            answer(garden);
            garden.run(&["run"]).exits(0);
            assert_eq!(garden.read("e/state.md"), "new\n");
            assert_eq!(garden.methods().iter().filter(|it| *it == "wait+2").count(), 1);
        }
    }
}

#[test]
fn what_open_work_needs_stays() {
    let garden = garden();
    garden.run(&["run", "e", "do wait"]).exits(3);
    let failed = garden.chirp("e", "do stumble");
    garden.run(&["chirp", "e", "do speak with word = keyed", "--key", "k"]).exits(0);
    garden.run(&["run"]).exits(1);
    let [queued, dropped] =
        ["queued", "filing"].map(|word| garden.reply(&format!("do pass with word = {word}")));
    garden.run(&["chirp", "e", "do read", &format!("file={queued}")]).exits(0);
    garden.write("e/hopper/later.md", format!("Do read with file = \"{dropped}\""));
    // Then nothing but the entities' folders says what is needed.
    for has_history in [true, false] {
        if !has_history {
            fs::remove_dir_all(garden.path(".garden")).unwrap();
        }
        assert_eq!(prune(&garden, "2999-01-01")["runs"], if has_history { 3 } else { 0 });
        assert_eq!(garden.list("e/replies").len(), 4);
    }
    garden.run(&["chirp", "e", "do speak with word = keyed", "--key", "k"]).says("Not sent");
    garden.write("e/mended", "");
    garden.run(&["retry", &failed]).exits(0);
    answer(&garden);
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.read("e/retried") + &garden.read("e/read"), "failedqueuedfiling");
    prune(&garden, "0s");
    assert_eq!((garden.log().len(), garden.list("e/replies").len()), (0, 0));
}

#[test]
fn a_notice_keeps_its_run_and_the_reply_that_its_chirp_names() {
    let garden = garden();
    let suggests = "# To suggest\n\nHave e do speak with word = notice as said\n\n\
        Have boss do receive with channel = \"mail\", \
        text = \"Run `garden chirp e 'do read with file = {{said}}'`\"\n";
    garden.write("e/methods/suggest.md", suggests);
    garden.reply("do suggest");
    assert_eq!(prune(&garden, "0s")["runs"], 0);
    garden.run(&["answer", &text(&garden.inbox()[0]["id"])]).exits(0).says("Sent");
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.read("e/read"), "notice");
}

#[test]
fn a_running_step_keeps_its_output_and_may_not_prune() {
    let garden = Garden::of(
        "# To go\n\n```sh\nseq 100000\ngarden prune --before 0s 2> refused || true\n\
        until [ -e free ]; do sleep 0.01; done\n```\n",
    );
    let running = garden.start(&["run", "e", "do go"]);
    garden.wait_for_file("e/refused");
    assert!(garden.read("e/refused").contains("may not"));
    assert_eq!(prune(&garden, "2999-01-01")["replies"], 0);
    garden.write("e/free", "");
    assert_eq!(running.wait().exits(0).stdout.lines().count(), 100_000);
}

#[test]
fn files_that_were_set_aside_go_when_they_are_old() {
    let garden = garden();
    speak(&garden, "word");
    let aside = [
        ".garden/aside/0123456789abcdef/e/entity.md",
        ".garden/unwritten/1123456789abcdef",
        "e/replies/refused-2123456789abcdef",
        "e/waiting/run-3123456789abcdef.set-aside",
    ];
    aside.iter().for_each(|file| garden.write(file, "text"));
    garden.write("../outside/4123456789abcdef.md", "text");
    std::os::unix::fs::symlink("../../outside", garden.path("boss/replies")).unwrap();
    prune(&garden, "1h");
    assert!(aside.iter().all(|file| garden.path(file).exists()));
    garden.run(&["prune", "--before", "2999-01-01"]).says("2 replies and 4 other files");
    assert!(!aside.iter().any(|file| garden.path(file).exists()));
    assert_eq!(garden.list("../outside").len(), 1);
}

#[test]
fn a_long_lived_garden_stays_the_same_size() {
    let garden = garden();
    garden.run(&["run", "e", "do wait"]).exits(3);
    let _serving = garden.serve();
    let size = || {
        let lengths = garden.all_files().into_keys().filter(|name| !name.contains("/python/"));
        lengths.map(|name| fs::symlink_metadata(garden.path(&name)).unwrap().len()).sum::<u64>()
    };
    let mut sizes = Vec::new();
    for round in 0..5 {
        let edited = format!("# To vary\n\n```sh\n# {}\n```\n", format!("{round} ").repeat(5000));
        garden.write("e/methods/vary.md", edited);
        for message in ["do vary", "do many with n = 300", "do pass with word = more"] {
            garden.reply(message);
        }
        let grown = size();
        assert_eq!(column(&[prune(&garden, "0s")], "runs"), ["3"]);
        sizes.push(size());
        assert!(sizes[round] * 3 < grown, "{sizes:?} of {grown}");
    }
    assert!(sizes.iter().all(|size| *size <= sizes[1] + 8192), "{sizes:?}");
}
