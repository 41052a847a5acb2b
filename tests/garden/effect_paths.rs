//! No path or link takes `effects` to a file that is not the entity's own.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::Garden;

const PROGRAM: &str = r#"# To write with path, before = ":"
```python
import os
os.system(args["before"])
effects.append(args["path"], "ours")
```
# To swap with path, after
```python
import os
effects.write(args["path"], "ours")
os.system(args["after"])
```
"#;

/// With a folder `out` beside the entity, and an entity within it.
fn garden(program: &str) -> Garden {
    let others = [("out/file", "theirs"), ("e/a/nested/entity.md", ""), ("e/config.md", "")];
    Garden::with(&[&[("e/entity.md", program)], &others[..]].concat())
}

#[track_caller]
fn assert_untouched(garden: &Garden) {
    assert_eq!(
        (garden.list("out"), garden.read("out/file")),
        (vec!["file".into()], "theirs".into())
    );
}

#[test]
fn no_path_leads_out_or_into_what_is_not_its_own() {
    let garden = garden(PROGRAM);
    for (link, target) in [
        ("to-file", "../out/file"),
        ("to-folder", "../out"),
        ("dangling", "../out/new"),
        ("to-program", "entity.md"),
        ("to-nested", "a/nested"),
        ("to-waiting", "waiting"),
    ] {
        symlink(target, garden.path("e").join(link)).unwrap();
    }
    let (before, absolute) = (garden.files(), garden.path("out/file").display().to_string());
    let through_home = garden.path("e/../out/file").display().to_string();
    for (paths, why) in [
        (&["../out/file", "a/../../out/new", &absolute, &through_home][..], "must be relative"),
        (&["to-file", "to-folder/file", "to-folder/new/deep", "dangling"], "through a link"),
        (
            &["entity.md", "./Config.MD", "methods/new.md", "new/entity.md", "to-program"],
            "programs",
        ),
        (&["new.prose.md"], "programs"),
        (&["inbox/a", "replies/a.md", "to-waiting/a", "hopper/.taking-1"], "runtime keeps"),
        (&["hopper/000000001-0123456789abcdef.md"], "runtime keeps"),
        (&["a/nested/state.md", "to-nested/hopper/a.md"], "belongs to e/a/nested"),
    ] {
        for path in paths {
            garden.run(&["run", "-q", "e", "do write", &format!("path={path}")]).exits(1).says(why);
        }
    }
    assert_eq!(garden.files(), before);
    garden.reply("do write with path = a/own.md");
    assert_eq!(garden.read("e/a/own.md"), "ours");
}

#[test]
fn a_link_that_the_step_makes_is_not_followed_out() {
    for (message, link) in [
        ("do write with path = f, before", "ln -s ../out/file f"),
        ("do swap with path = f, after", "ln -s ../out/file f"),
        ("do swap with path = f, after", "ln -s ../out/new f"),
        ("do swap with path = d/file, after", "ln -s ../out d"),
        ("do swap with path = f, after", "ln -s entity.md f"),
        ("do swap with path = f, after", "mkfifo f"),
    ] {
        let garden = garden(PROGRAM);
        garden.run(&["run", "-q", "e", &format!("{message} = '{link}'")]).exits(1);
        assert_untouched(&garden);
        assert_eq!(garden.read("e/entity.md"), PROGRAM);
    }
}

#[test]
fn a_hard_link_is_parted_from_its_other_names() {
    let garden = garden(PROGRAM);
    garden.reply("do write with path = f, before = 'ln ../out/file f'");
    garden.reply("do swap with path = g, after = 'ln entity.md g'");
    assert_eq!([garden.read("e/f"), garden.read("e/g")], ["theirsours", "ours"]);
    assert_eq!(garden.read("e/entity.md"), PROGRAM);
    assert_untouched(&garden);
}

#[test]
fn a_link_made_while_a_gate_is_checked_is_not_followed() {
    let garden = garden(
        "# To go\n```python\neffects.write('f', 'ours')\n```\n```gate\nrun: ln -sf ../out/file f\n```\n",
    );
    garden.write("e/f", "former");
    garden.run(&["run", "-q", "e", "do go"]).exits(1).says("leaves the entity's folder");
    assert_untouched(&garden);
}

#[test]
fn a_link_made_before_a_replay_is_not_followed() {
    for (link, target) in
        [("d/file", "../../out/file"), ("d/file", "../../out/new"), ("d", "../out")]
    {
        let garden = garden(PROGRAM);
        // This stops the runtime between the commit and the write.
        let script = "trap '' XFSZ; ulimit -f 4096; exec \"$0\" run -q e 'do write' path=d/file";
        garden.write("e/d/file", vec![b'a'; 4 << 20]);
        let mut run = std::process::Command::new("sh");
        run.args(["-c", script, crate::support::BINARY]).current_dir(&garden.root);
        run.env_clear().envs(garden.environment());
        crate::support::Background::start(run).wait().says("cannot write e/d/file");
        fs::rename(garden.path("e").join(link), garden.path("e/moved")).unwrap();
        symlink(target, garden.path("e").join(link)).unwrap();
        garden.run(&["run"]).exits(0).says("has become a link");
        assert_untouched(&garden);
        let kept = garden.list(".garden/unwritten").remove(0);
        assert_eq!(garden.read(&format!(".garden/unwritten/{kept}")), "ours");
    }
}
