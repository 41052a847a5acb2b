//! The package, completions, the manual page, and what `init` writes beside a garden.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;

use crate::manual::commands::flags_by_command;
use crate::scripted::git;
use crate::support::{Background, Garden, column};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

/// The file itself, or all that are under a folder, but for Python's caches.
fn files_at(path: impl AsRef<Path>) -> Vec<PathBuf> {
    let path = Path::new(PROJECT).join(path).canonicalize().unwrap();
    let found = ignore::WalkBuilder::new(path).standard_filters(false).build().flatten();
    let files = found.map(ignore::DirEntry::into_path).filter(|path| path.is_file());
    files.filter(|file| file.extension().is_none_or(|it| it != "pyc")).collect()
}

fn sources() -> impl Iterator<Item = (PathBuf, String)> {
    let is_code = |file: &PathBuf| file.extension().is_some_and(|it| it == "rs" || it == "py");
    let files = files_at("src").into_iter().filter(is_code);
    files.map(|file| (file.clone(), fs::read_to_string(file).unwrap()))
}

#[test]
fn the_package_holds_all_that_the_source_includes() {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["package", "--list", "--allow-dirty", "--offline"]).current_dir(PROJECT);
    let listed = Background::start(cargo).wait().exits(0).stdout;
    let project = Path::new(PROJECT).canonicalize().unwrap();
    let packed: Vec<_> = listed.lines().map(|line| project.join(line)).collect();

    let include = Regex::new(r#"include_(?:str|bytes|dir)!\(\s*"([^"]+)""#).unwrap();
    let mut needed = Vec::new();
    for (file, text) in sources() {
        for found in include.captures_iter(&text) {
            let path = found[1].replace("$CARGO_MANIFEST_DIR", PROJECT);
            needed.extend(files_at(file.with_file_name("").join(path)));
        }
        needed.push(file);
    }
    assert!(needed.contains(&project.join("sample-garden/orders/W-1.md")));
    needed.extend(["Cargo.lock", "LICENSE-MIT", "LICENSE-APACHE"].map(|it| project.join(it)));
    needed.retain(|file| !packed.contains(file));
    assert!(needed.is_empty(), "{needed:?}");
}

/// `cargo install --git` takes a package unasked only if it finds one, and skips hidden folders.
#[test]
fn the_repository_shows_one_package() {
    let mut walker = ignore::WalkBuilder::new(PROJECT);
    let found = walker.require_git(false).build().flatten();
    assert_eq!(found.filter(|file| file.file_name() == "Cargo.toml").count(), 1);
}

#[test]
fn what_only_linux_has_is_in_one_module() {
    let words = "\"/proc|\"/sys/|/dev/(fd|shm)|landlock|bwrap|memfd|prctl|child_subreaper|death_signal|\
        syncfs|RDHUP|NOSIGNAL|CMSG_CLOEXEC|inotify|epoll|pidfd|eventfd|Coarse|os::linux|rustix::thread";
    let words = Regex::new(words).unwrap();
    let mut strays = Vec::new();
    for (file, text) in sources().filter(|(file, _)| !file.parent().unwrap().ends_with("linux")) {
        let lines = text.lines().filter(|line| words.is_match(line));
        strays.extend(lines.map(|line| format!("{}: {line}", file.display())));
    }
    assert_eq!(strays, [""; 0]);
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let garden = Garden::empty();
    garden.write("completions", garden.run(&["completions", "bash"]).exits(0).stdout);
    let offered = |line: &str| {
        let script = r#". ./completions; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            [[ $(complete -p garden) =~ -F\ ([^ ]+) ]]
            "${BASH_REMATCH[1]}" garden "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}""#;
        let mut bash = Command::new("bash");
        bash.args(["-c", script, "bash"]).args(line.split(' ')).current_dir(&garden.root);
        Background::start(bash).wait().exits(0).stdout
    };
    assert_eq!(offered("garden ch"), "check chirp\n");
    assert_eq!(offered("garden log --f"), "--follow\n");
    assert_eq!(offered("garden completions z"), "zsh\n");
    garden.run(&["completions", "csh"]).exits(2).says("fish");
}

#[test]
fn the_manual_page_has_every_command_with_its_flags() {
    let page = Garden::empty().run(&["man"]).exits(0).stdout.replace("\\-", "-");
    let mut parts = page.split("\n.SS \"garden ");
    let (top, parts) = (parts.next().unwrap(), Vec::from_iter(parts));
    for (command, flags) in flags_by_command() {
        let is_own = |part: &&str| part.split([' ', '"']).next() == Some(&command);
        let part = parts.iter().copied().find(is_own).or(command.is_empty().then_some(top));
        let text = [top, part.expect(&command)].concat();
        for flag in flags.keys().flatten() {
            assert!(text.contains(&format!("\\fB{flag}\\fR")), "{command} {flag}");
        }
    }
}

#[test]
fn init_keeps_a_folders_own_gitignore_and_guide() {
    for flags in [&[][..], &["--sample"]] {
        for (own, other) in [(".gitignore", "AGENTS.md"), ("AGENTS.md", ".gitignore")] {
            let garden = Garden::empty();
            garden.write(own, "mine\r\n");
            garden.run(&[&["init"], flags].concat()).exits(0).says(&format!("Kept your {own}"));
            assert_eq!(garden.read(own), "mine\r\n");
            assert!(garden.read(other).starts_with("# W"));
            garden.run(&["check"]).exits(0);
        }
    }
}

#[test]
fn git_sees_programs_and_their_work_but_not_the_runtimes_files() {
    let garden = Garden::sample();
    let named_alike = ["inbox", "hopper", "waiting", "replies", "runs", "runs/2027-01", "dist"];
    for entity in named_alike {
        garden.run(&["new", entity]).exits(0);
    }
    garden.write("inbox/2027-01-04-a-letter-to-keep.md", "");
    garden.write("e/entity.md", "# To go\n\nHave f do go\n\n```sh\necho {{reply}}\n```\n");
    garden.write("f/entity.md", "# To go\n\n```sh\necho a\n```\n\n```gate\nwrote: b\n```\n");
    garden.write("c.prose.md", "### Ensures\n- `a`\n");
    let before = garden.all_files();
    git(&garden.root, "init -q");
    git(&garden.root, "add .");
    assert_eq!(git(&garden.root, "ls-files").lines().count(), before.len());
    let entities = column(&garden.json(&["status"]), "entity");
    assert!(named_alike.iter().all(|name| entities.contains(&name.to_string())), "{entities:?}");

    garden.run(&["run", "sprint-orders", "do open", "order=W-1"]).exits(0);
    garden.run(&["--animate", "c=human", "run", "c.prose.md"]).exits(3);
    garden.run(&["run", "e", "do go"]).exits(1);
    garden.run(&["compile"]).exits(0);
    garden.chirp("inbox", "do greet");
    let left = Vec::from_iter(garden.all_files().into_keys()).join("\n");
    for kind in ["hopper/0", "inbox/0", "replies/", "waiting/frame", ".ledger/", "runs/2", "dist/m"]
    {
        assert!(left.contains(kind), "no {kind} in {left}");
    }
    assert_eq!(
        git(&garden.root, "ls-files --others --exclude-standard").lines().collect::<Vec<_>>(),
        ["sprint-orders/narrative.md", "sprint-orders/state.md", "team/planner/plans/W-1.json"]
    );
}

/// Agents read an `AGENTS.md` above their folder, so the guide must tell a step that it is one.
#[test]
fn the_guide_knows_a_brief_by_its_heading() {
    let garden = Garden::sample();
    let opening = garden.lines("AGENTS.md").swap_remove(2);
    let heading = opening.split('"').nth(1).unwrap().trim_end_matches('…');
    let message = ["--animate", "planner=claude", "brief", "planner", "do draft", "order=W-1"];
    assert!(garden.run(&message).exits(0).stdout.starts_with(&format!("# {heading}")));
}
