//! Follows a page as its reader would. A `markdown` block is saved in the file that its lead names, a
//! `diff` block edits that file, and a `console` block is typed, and must print what it shows.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Block, Page};
use crate::console_pty::Console;
use crate::support::{BINARY, Background, Garden};

static ID: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[0-9a-f]{8}\b").unwrap());
static TIME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[\d.]+m?s\b").unwrap());
/// Where the pages say that the reader starts.
const HOME: &str = "/home/you";

struct Reader {
    garden: Garden,
    home: PathBuf,
    status: i32,
    /// The real ID for each that the page shows.
    ids: HashMap<String, String>,
}

/// Gives the folder that the reader ends in.
pub fn follow(page: &Page) -> Garden {
    let garden = Garden::empty();
    garden.install("garden", &format!("#!/bin/sh\nexec '{BINARY}' \"$@\"\n"));
    let mut reader = Reader { home: garden.root.clone(), garden, status: 0, ids: HashMap::new() };
    for block in page.blocks() {
        match block.language.as_str() {
            "markdown" => reader.save(&block),
            "diff" => reader.edit(&block),
            "console" => reader.type_in(&block),
            _ => {}
        }
    }
    reader.garden
}

impl Reader {
    fn save(&self, block: &Block) {
        let file = block.file().expect(&block.text);
        let text = match block.lead.contains("to the end of") {
            true => format!("{}\n{}", self.garden.read(file), block.text),
            false => block.text.clone(),
        };
        // Its folder must be there already, as for an editor.
        fs::write(self.garden.path(file), text).expect(file);
    }

    fn edit(&self, block: &Block) {
        let file = block.file().expect(&block.text);
        let side = |sign| -> String {
            block.text.split_inclusive('\n').filter_map(|line| line.strip_prefix(sign)).collect()
        };
        let text = self.garden.read(file);
        assert_eq!(text.matches(&side('-')).count(), 1, "{}", block.text);
        self.garden.write(file, text.replace(&side('-'), &side('+')));
    }

    fn type_in(&mut self, block: &Block) {
        for exchange in format!("\n{}", block.text).split("\n$ ").skip(1) {
            let (line, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
            if let Some(folder) = line.strip_prefix("cd ") {
                self.garden.root.push(folder);
                continue;
            }
            let printed = self.run(&self.with_real_ids(line));
            let printed = printed.replace(self.home.to_str().unwrap(), HOME);
            for (shown, real) in ID.find_iter(shown).zip(ID.find_iter(&printed)) {
                self.ids.entry(shown.as_str().into()).or_insert(real.as_str().into());
            }
            assert_eq!(general(&printed), general(&self.with_real_ids(shown)), "$ {line}");
        }
    }

    fn run(&mut self, line: &str) -> String {
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("exec 2>&1; (exit {}); {line}", self.status));
        shell.current_dir(&self.garden.root).stdin(Stdio::null());
        shell.env_clear().envs(self.garden.environment());
        let ran = Background::start(shell).wait();
        self.status = ran.status;
        ran.stdout
    }

    fn with_real_ids(&self, text: &str) -> String {
        let real = |id: &Captures| self.ids.get(&id[0]).map_or(&id[0], String::as_str).to_owned();
        ID.replace_all(text, real).into()
    }
}

/// Without times, and without space at the ends of lines.
fn general(text: &str) -> Vec<String> {
    text.trim_end().lines().map(|line| TIME.replace_all(line.trim_end(), "TIME").into()).collect()
}

#[test]
fn the_readme_runs_as_shown() {
    let garden = follow(&Page::named("README.md"));
    assert_eq!(garden.read("editor/published.md"), "- It's a start\n");
}

#[test]
fn the_tutorial_runs_as_shown() {
    let garden = follow(&Page::named("docs/tutorial.md"));
    assert_eq!(garden.read("editor/releases.md"), "## 1.1\n- a dark theme\n");

    // The reader presses these keys before the last step names `claude`.
    let mut console = Console::open(&garden, &["--paused", "--animate", "writer=stand-in"]);
    console.shows("next: editor release");
    console.press("s").shows("next: writer draft").shows("Changes: smaller downloads");
    console.press(" ").shows("as version 1.2?").press("a1");
    let is_published = || garden.read("editor/releases.md").ends_with("1.2\n- smaller downloads\n");
    console.until("the release", |_| is_published()).shows("at rest").press("q").ends();
}
