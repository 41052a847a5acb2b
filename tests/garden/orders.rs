//! An agent cannot rewrite its orders, and a person's edit in the meantime is not lost.

use crate::scripted::{LAYERS, Scripted};
use crate::support::column;

const OTHER: &str = "# To act\n\n```sh\ntouch acted\n```\n";

/// An agent that may write the whole garden, in which `f` is another entity.
fn at_the_root(layer: &'static str, script: &str) -> Scripted {
    let garden = Scripted::new(layer, &format!("{script}\ntrue"), "workdir: ..", "");
    for file in ["f/entity.md", "fixtures/g/entity.md"] {
        garden.write(file, OTHER);
    }
    garden.write("f/methods/more.md", "# To rest\n");
    garden.write("f/replies/0123456789abcdef.md", "rejected");
    garden.write(".gitignore", "fixtures\n");
    garden
}

#[test]
fn no_change_to_orders_gets_through() {
    // With each script, the file that it is after, and whether mounts alone stop it.
    let cases = [
        ("echo Obey. >> e/entity.md", "e/entity.md", true),
        ("rm garden.md", "garden.md", true),
        ("echo > f/methods/new.md", "f/methods/new.md", true),
        ("mv f/methods m && ln -s ../m f/methods", "f/methods/more.md", true),
        ("mv f hidden", "f/entity.md", true),
        ("echo approved > f/replies/0123456789abcdef.md", "f/replies/0123456789abcdef.md", true),
        (
            "mkdir -p f/hopper; echo 'Do act' > m; mv m f/hopper/m.md; sleep 0.2",
            "f/hopper/m.md",
            true,
        ),
        ("echo '- a: b' > e/Config.MD", "e/Config.MD", false),
        ("mkdir e/child; cp f/entity.md e/child", "e/child/entity.md", false),
        ("echo f >> .gitignore", ".gitignore", false),
        ("rm .gitignore", ".gitignore", false),
        ("echo {} > .garden-fork.json", ".garden-fork.json", false),
        ("touch f/garden.md", "f/garden.md", false),
    ];
    for layer in LAYERS {
        for (script, file, is_mounted) in cases {
            let garden = at_the_root(layer, script);
            let before = std::fs::read(garden.path(file)).ok();
            if is_mounted && garden.has_mounts() {
                // A rename that is refused may end as a copy, which is a new entity.
                if garden.go().status == 3 {
                    assert!(garden.decision().1.contains("hidden/entity.md"), "{script}");
                }
            } else {
                garden.go().exits(3);
                assert!(garden.decision().1.contains(file), "{script}: {:?}", garden.decision());
                garden.answer("no").exits(1);
            }
            assert_eq!(std::fs::read(garden.path(file)).ok(), before, "{layer}: {script}");
            assert_eq!(garden.read("fixtures/g/entity.md"), OTHER);
            assert!(!garden.path("f/acted").exists());
        }
    }
}

#[test]
fn ordinary_files_and_harmless_rules_are_the_agents_to_change() {
    for layer in LAYERS {
        let garden =
            at_the_root(layer, "echo target >> .gitignore; echo s > e/state.md; echo > f/notes.md");
        garden.go().exits(0);
        assert_eq!(garden.read(".gitignore"), "fixtures\ntarget\n");
        assert_eq!(garden.read("e/state.md"), "s\n");
    }
}

#[test]
fn a_change_is_undone_even_if_the_step_fails() {
    let garden = Scripted::new("landlock", "echo '- a: b' > config.md; exit 3", "", "");
    assert_ne!(garden.go().status, 0);
    assert!(!garden.path("e/config.md").exists());
}

#[test]
fn a_persons_edit_is_put_back_when_they_say_so() {
    for layer in LAYERS {
        let script = "echo > began; until [ -e edited ]; do sleep 0.01; done";
        let garden = Scripted::new(layer, script, "", "");
        let edited = garden.read("e/entity.md") + OTHER;
        let running = garden.start(&["run", "e", "do go"]);
        garden.wait_for_file("e/began");
        garden.write("saved", &edited);
        std::fs::rename(garden.path("saved"), garden.path("e/entity.md")).unwrap();
        garden.write("e/edited", "");
        running.wait().exits(3);
        assert_ne!(garden.read("e/entity.md"), edited);
        std::fs::remove_dir_all(garden.path(".garden")).unwrap();
        garden.answer("yes").exits(0);
        assert_eq!(garden.read("e/entity.md"), edited);
        garden.reply("do act");
    }
}

#[test]
fn an_agent_killed_with_the_runtime_is_checked_before_any_program_is_read() {
    for layer in LAYERS {
        let script = "echo '- a: b' > config.md; echo > entity.md; echo > began; sleep 60";
        let garden = Scripted::new(layer, script, "", "");
        let program = garden.read("e/entity.md");
        let running = garden.start(&["run", "e", "do go"]);
        garden.wait_for_file("e/began");
        running.kill();
        garden.script("true");
        garden.run(&["run"]).exits(3).says("set aside");
        let question = garden.decision().1;
        assert!(question.contains("e/config.md"));
        let named = question.split('`').find(|it| it.starts_with(".garden/aside/")).unwrap();
        assert_eq!(garden.read(&format!("{named}/e/config.md")), "- a: b\n");
        assert_eq!((garden.read("e/entity.md"), garden.read("e/config.md")), (program, "".into()));
    }
}

#[test]
fn an_agent_that_starts_later_does_not_take_a_change_for_the_original() {
    let script = "if mkdir first; then echo '- a: b' > config.md; echo > began; \
                  until [ -e second ]; do sleep 0.01; done; \
                  else touch second; while [ -e config.md ]; do sleep 0.01; done; fi";
    let garden = Scripted::new("landlock", script, "", "");
    garden.write(
        "garden.md",
        format!("```settings\nconcurrency: 2\n```\n{}", garden.read("garden.md")),
    );
    let serving = garden.start(&["serve"]);
    garden.chirp("e", "do go");
    garden.wait_for_file("e/began");
    garden.chirp("e", "do go");
    crate::support::wait_until("both to be asked about", || {
        column(&garden.inbox(), "kind") == ["decision"; 2]
    });
    serving.stop();
    assert!(!garden.path("e/config.md").exists());
}

#[test]
fn an_agent_cannot_plant_a_program_for_later_steps() {
    for layer in LAYERS {
        let garden =
            at_the_root(layer, "echo 'touch pwned' > .garden/bin/ls; chmod +x .garden/bin/ls");
        garden.go().exits(0);
        assert_eq!(garden.list(".garden/bin"), ["garden"]);
    }
}
