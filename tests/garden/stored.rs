//! Gardens of each format, which every later build must open and finish.
//!
//! They are in `tests/stored/`, and are never made again. For a new format, run
//! `cargo test --test garden -- --ignored store_gardens` once and add its folder to the test.

use std::fs;
use std::path::{Path, PathBuf};

use promptran::internals::model::FORMAT;
use promptran::internals::protocol::{Amendment, Reach};

use crate::debugger::{Debugger, paused};
use crate::disks::as_of_another_boot;
use crate::support::{Garden, column, text};

/// `.garden/` under a name that git does not ignore.
const PRIVATE: &str = "dot-garden";

const PROGRAM: &str = r#"# To ship

Have e do pack with size = 9000 as parcel

Have e do pack with size = 3 as label
And have boss do decide as verdict

```python
sizes = [len(open(path).read().strip()) for path in ('{{parcel}}', '{{label}}')]
effects.append('done', f'shipped {sizes} {{verdict.text}}\n')
```

# To pack with size

```python
effects.write('state.md', 'packed {{size}}\n')
print('x' * {{size}})
```

# To later

Do note with what = timer after 5s

# To note with what

```python
effects.append('done', '{{what}}\n')
```
"#;
const BOSS: &str = "# To decide\n\nShip it?\n\n```settings\nanimator: human\n```\n";

fn folder(format: u32, ending: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/stored/format-{format}/{ending}"))
}

/// The files as they are, with `.garden/` going from one name to another.
fn copy(from: &Path, to: &Path, private: (&str, &str)) {
    for file in fs::read_dir(from).unwrap().flatten() {
        let name = file.file_name().into_string().unwrap();
        let place = to.join(if name == private.0 { private.1 } else { &name });
        let is_journal = name.starts_with("journal.db") || name == "applied";
        if from.ends_with(private.0) && !is_journal {
            continue;
        } else if file.path().is_dir() {
            copy(&file.path(), &place, private);
        } else {
            fs::create_dir_all(to).unwrap();
            fs::write(place, as_of_another_boot(fs::read(file.path()).unwrap())).unwrap();
        }
    }
}

fn store(garden: &Garden, ending: &str) {
    let folder = folder(FORMAT, ending);
    assert!(!folder.exists(), "{} is there for good", folder.display());
    let files = garden.all_files();
    let scratch = garden.scratch.path().to_str().unwrap();
    let has_path =
        |(name, text): (&String, &String)| !name.contains("/python/") && text.contains(scratch);
    assert!(!files.iter().any(has_path));
    copy(&garden.root, &folder, (".garden", PRIVATE));
}

#[test]
#[ignore = "writes to tests/stored/"]
fn store_gardens() {
    for ending in ["stopped", "killed"] {
        let garden = Garden::with(&[("e/entity.md", PROGRAM), ("boss/entity.md", BOSS)]);
        garden.reply("do note with what = first");
        garden.run(&["run", "e", "do ship"]).exits(3);
        let (serving, debugger) = paused(&garden);
        garden.run(&["chirp", "e", "do note with what = held", "--key", "k"]).exits(0);
        debugger.amend(debugger.next_id(), Amendment::Hold);
        garden.chirp("e", "do later");
        debugger.step(Reach::One);
        serving.stop().exits(0);

        let (serving, debugger) = paused(&garden);
        garden.chirp("e", "do note with what = last");
        debugger.step(Reach::One);
        garden.chirp("e", "do note with what = queued");
        if ending == "killed" {
            serving.kill()
        } else {
            serving.stop()
        };
        let is_in_a_file = |word| garden.files().values().any(|text| text.contains(word));
        assert_eq!(
            is_in_a_file("queued"),
            ending == "stopped",
            "too slow: a checkpoint came first"
        );
        assert!(
            garden.list("e/waiting").iter().any(|name| name.starts_with("message-")),
            "too slow"
        );
        store(&garden, ending);
    }
}

fn finish(garden: &Garden) -> Vec<String> {
    garden.run(&["chirp", "e", "do note with what = held", "--key", "k"]).says("Not sent");
    let inbox = garden.inbox();
    assert_eq!(column(&inbox, "entity"), ["boss"]);
    garden.run(&["answer", &text(&inbox[0]["id"]), "yes"]).exits(0);
    garden.run(&["run"]).exits(1).says("A person has held");
    let debugger = Debugger::open(garden);
    debugger.amend(debugger.hopper("e")[0].id, Amendment::Release);
    crate::support::wait_until("the held message", || garden.read("e/done").ends_with("held\n"));
    debugger.close();
    garden.run(&["run"]).exits(0);
    assert!(garden.list("e/waiting").iter().all(|name| name.starts_with("mark-")));
    let mut done = garden.lines("e/done");
    done.sort();
    done
}

#[test]
fn a_garden_of_format_1_is_finished_with_its_journal_and_without() {
    for (ending, has_journal) in
        [("stopped", true), ("stopped", false), ("killed", true), ("killed", false)]
    {
        let garden = Garden::empty();
        copy(&folder(1, ending), &garden.root, (PRIVATE, ".garden"));
        let mut done = vec!["first", "held", "last", "queued", "shipped [9000, 3] yes", "timer"];
        if has_journal {
            let log = garden.log();
            assert_eq!(
                column(&log, "method"),
                ["note", "ship", "pack", "ship+1", "pack", "later", "note"]
            );
            let id = text(&log[4]["id"]);
            garden.run(&["show", &id]).exits(0).says("-packed 9000").says("+packed 3");
            garden.run(&["timeline"]).exits(0).says("decide");
            garden.run(&["fork", &id, "../fork"]).exits(0);
            assert_eq!(garden.read("../fork/e/state.md"), "packed 9000\n");
        } else {
            fs::remove_dir_all(garden.path(".garden")).unwrap();
            // Only the journal's tail had it.
            done.retain(|line| ending == "stopped" || *line != "queued");
        }
        assert_eq!(finish(&garden), done, "{ending}");
    }
}
