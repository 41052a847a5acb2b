//! `writes`: what the kernel refuses, and what is found and undone afterwards.

use std::fs;

use crate::scripted::{LAYERS, Scripted, commit_all, git, method};

#[test]
fn an_agent_writes_only_in_its_working_folder() {
    for layer in LAYERS {
        let script = "echo in > in; echo t > $TMPDIR/t; echo out > ../new; echo out > ../old; true";
        let garden = Scripted::new(layer, script, "", "");
        garden.write("old", "old");
        match garden.has_landlock() {
            true => garden.go().exits(0),
            false => garden.go().exits(1).says("new (added)").says("old (changed)"),
        };
        assert_eq!(["e/in", "new", "old"].map(|file| garden.read(file)), ["in\n", "", "old"]);
    }
}

#[test]
fn what_a_finer_glob_forbids_is_named_and_undone() {
    for (layer, files) in LAYERS.into_iter().zip([3, 3000, 3]) {
        let script = "touch src/*; echo ok > a.md; echo bad > new.rs; echo bad > src/1; rm src/2 dirty; ln -sf a.md link; git checkout -qb other";
        let garden = Scripted::new(layer, script, "workdir: ../../repo\nwrites: *.md", "");
        let repo = garden.path("../repo");
        (0..files).for_each(|n| garden.write(&format!("../repo/src/{n}"), n.to_string()));
        std::os::unix::fs::symlink("src", repo.join("link")).unwrap();
        commit_all(&repo);
        garden.write("../repo/dirty", "mine");
        let ran = garden.go().exits(1).says("writes: *.md").says("new.rs (added)");
        assert!(!ran.stderr.contains("NOT undone"), "{ran:?}");
        ran.says("src/1 (changed)").says("src/2 (removed)").says(".garden/aside/");
        assert_eq!(git(&repo, "status --short --branch"), "## main\n?? a.md\n?? dirty");
        assert_eq!(garden.read("../repo/dirty"), "mine");
        let aside = &garden.list(".garden/aside")[0];
        assert_eq!(garden.read(&format!(".garden/aside/{aside}/new.rs")), "bad\n");
    }
}

#[test]
fn a_change_that_cannot_be_undone_is_not_hidden_by_a_retry() {
    let garden = Scripted::new("", "echo >> large", "writes: *.md\nretries: 2", "");
    fs::File::create(garden.path("e/large")).unwrap().set_len(20 << 20).unwrap();
    garden.go().exits(1).says("large (changed); that is NOT undone");
    assert_eq!(garden.outcomes(), ["failed"]);
}

#[test]
fn a_piped_animator_is_code_and_is_confined_only_by_writes() {
    for (settings, status) in [("", 0), ("writes: none", 1)] {
        let program = method("```text\nquiet\n```", &format!("animator: shout\n{settings}"), "");
        let garden = Scripted::of("", &program);
        let command = "command: tr a-z A-Z > ../loud || exit 1\nreads: text";
        garden.write("garden.md", format!("# Animator shout\n\n```settings\n{command}\n```\n"));
        garden.go().exits(status);
        assert_eq!(garden.read("loud").trim(), if status == 0 { "QUIET" } else { "" });
    }
}

#[test]
fn a_read_only_step_changes_neither_files_nor_head() {
    for layer in LAYERS {
        let script = "git status -s && echo x > file; git checkout -qb other";
        let garden = Scripted::new(layer, script, "workdir: ../../repo\nwrites: none", "");
        garden.write("../repo/file", "as it was");
        commit_all(&garden.path("../repo"));
        garden.go().exits(1);
        assert_eq!(git(&garden.path("../repo"), "status --short --branch"), "## main");
    }
}

#[test]
fn code_and_its_effects_are_held_to_writes_and_later_steps_are_not() {
    let python = "```python\nopen('out/a', 'w').write('a'); open('b', 'w').write('b')\n```";
    let effects = "```python\neffects.write('out/a', 'a'); effects.write('b', 'b')\n```";
    for layer in LAYERS {
        for code in [python, effects, "```sh\nprintf a > out/a; printf b > b\n```"] {
            let held = method(code, "writes: out/**", "");
            let garden = Scripted::of(layer, &format!("{held}\n# To roam\n\n{code}\n"));
            let serving = garden.start(&["serve"]);
            serving.wait_for("Serving");
            garden.go().exits(1);
            assert_eq!(garden.read("e/out/a"), if code == effects { "" } else { "a" });
            assert_eq!(garden.read("e/b"), "");
            garden.reply("do roam");
            assert_eq!(garden.read("e/b"), "b");
        }
    }
}

#[test]
fn checked_steps_in_one_folder_take_turns() {
    for code in [
        "```sh\necho > out/{{n}}; sleep 0.05\n```",
        "```python\neffects.write('out/{{n}}', 'x')\n```",
    ] {
        let one = method(code, "writes: out/{{n}}", "").replace("To go", "To one with n");
        let all = "# To go\n\nHave e do one with n = {{n}} for each n in \"[1,2,3,4,5,6]\"\n";
        let garden = Scripted::of("", &format!("{all}\n{one}"));
        garden.write("e/config.md", "```settings\nconcurrency: 6\n```\n");
        garden.go().exits(0);
        assert_eq!(garden.list("e/out").len(), 6);
    }
}

#[test]
fn a_step_is_not_blamed_for_another_entitys_writes() {
    let script = "echo > began.md; until [ -e f/state.md ]; do sleep 0.01; done";
    let garden = Scripted::new("", script, "workdir: ..\nwrites: began.md", "");
    garden.write("f/entity.md", method("```python\neffects.write('state.md', 'f')\n```", "", ""));
    let running = garden.start(&["run", "e", "do go"]);
    garden.wait_for_file("began.md");
    garden.chirp("f", "do go");
    running.wait().exits(0);
    assert_eq!(garden.read("f/state.md"), "f");
}

#[test]
fn a_gates_command_is_confined_as_its_agent_was_but_has_the_working_folder() {
    let gate = "run: echo built > build; echo escaped > ../escaped; echo >> entity.md";
    let gate = format!("run: sh -c '{}; true'", &gate[5..]);
    let garden = Scripted::new("", "true", "writes: none", &gate);
    let program = garden.read("e/entity.md");
    garden.go().exits(if garden.has_mounts() { 0 } else { 3 });
    assert_eq!((garden.read("e/build"), garden.read("e/entity.md")), ("built\n".into(), program));
    assert_eq!(garden.path("escaped").exists(), !garden.has_landlock());
}

#[test]
fn an_agent_can_chirp_from_inside_whatever_the_garden_is_called() {
    for layer in LAYERS {
        let script = "garden chirp e 'do receive with channel = c, text = hello'";
        let mut garden = Scripted::new(layer, script, "writes: none", "");
        let odd = garden.root.with_file_name(format!("a: {}", "b".repeat(120)));
        fs::rename(&garden.root, &odd).unwrap();
        garden.garden.root = odd;
        garden.go().exits(0);
        assert_eq!(garden.inbox()[0]["text"], "hello");
    }
}

#[test]
fn a_link_cannot_widen_a_scope() {
    let garden = Scripted::new("", "echo x > out/x", "writes: out/**", "");
    std::os::unix::fs::symlink("..", garden.path("e/out")).unwrap();
    garden.go().exits(1).says("a link leads to");
    assert!(!garden.path("x").exists());
}

#[test]
fn writes_out_of_scope_are_undone_after_a_crash() {
    let garden = Scripted::new("", "echo x > stray; echo x > a.md; sleep 60", "writes: *.md", "");
    let running = garden.start(&["run", "e", "do go"]);
    garden.wait_for_file("e/a.md");
    running.kill();
    garden.script("true");
    garden.run(&["run"]).exits(0).says("stray (added)");
    assert!(!garden.path("e/stray").exists());
}
