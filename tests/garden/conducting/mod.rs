//! Contracts at work, with a shell script for an agent.

mod calling;
mod debugging;
mod reactor;
mod roots;
mod sample;
mod scripts;
mod services;
mod smoke;
mod systems;

use serde_json::Value as Json;

use crate::support::{Garden, text, wait_until};

const GARDEN: &str = "```settings\nanimator: python, scripted\nmax-agents: 8\n```\n\n\
    # Animator scripted\n\n```settings\ncommand: sh \"$HOME/agent.sh\"\n```\n";

/// It keeps its brief, and says yes as a judge. Unless `cases` end it, it then writes each output.
fn agent(garden: &Garden, cases: &str) {
    let script = format!(
        "brief=$(cat); node=${{GARDEN_ENTITY##*/}}\n\
         await() {{ until [ -e \"$1\" ]; do sleep 0.02; done; }}\n\
         case $brief in *'## Choices'*) node=judge;; *) printf %s \"$brief\" > brief; echo $$ > pid;; esac\n\
         case $node in\n{cases}\njudge) echo yes; exit;;\nesac\n\
         for name in $GARDEN_OUTPUTS; do echo \"$name by $node\" > \"$name.md\"; done\necho said by $node\n"
    );
    garden.write("../agent.sh", script);
}

fn garden(files: &[(&str, &str)], cases: &str) -> Garden {
    let garden = Garden::with(&[&[("garden.md", GARDEN)], files].concat());
    agent(&garden, cases);
    garden
}

/// The sections of a contract. Both lists are separated by spaces.
fn ports(requires: &str, ensures: &str) -> String {
    let section = |title: &str, names: &str| match names {
        "" => String::new(),
        _ => names.split(' ').fold(format!("\n### {title}\n\n"), |all, name| {
            all + &format!("- `{name}`: the {name}\n")
        }),
    };
    section("Requires", requires) + &section("Ensures", ensures)
}

pub fn service(name: &str, requires: &str, ensures: &str) -> String {
    format!("---\nname: {name}\nkind: service\n---\n{}", ports(requires, ensures))
}

/// With `further` sections, and then its services inline: each a name, its inputs and its outputs.
pub fn system(ends: (&str, &str, &str), further: &str, services: &[(&str, &str, &str)]) -> String {
    let listed: String = services.iter().map(|(name, ..)| format!("- `{name}`\n")).collect();
    let inline =
        services.iter().map(|(name, from, to)| format!("\n## {name}\n{}", ports(from, to)));
    let (name, own, inline) = (ends.0, ports(ends.1, ends.2), inline.collect::<String>());
    format!(
        "---\nname: {name}\nkind: system\n---\n\n### Services\n\n{listed}{own}{further}{inline}"
    )
}

pub const RUN: [&str; 3] = ["run", "review.prose.md", "url=https://example.com/7"];

/// Six services, three of which need only the first.
pub fn review_contract() -> String {
    let services = [
        ("fetch", "url", "diff"),
        ("safety", "diff", "risks"),
        ("style", "diff", "nits"),
        ("cover", "diff", "gaps"),
        ("merge", "risks nits gaps", "summary"),
        ("post", "summary url", "link"),
    ];
    system(("review", "url", "link"), "", &services)
}

fn review(cases: &str) -> Garden {
    garden(&[("review.prose.md", &review_contract())], cases)
}

/// A file of the newest run.
pub fn in_run(garden: &Garden, file: &str) -> String {
    format!("runs/{}/{file}", garden.list("runs").pop().unwrap_or_default())
}

fn wait_for_node(garden: &Garden, node: &str) -> String {
    let pid = || garden.read(&in_run(garden, &format!("workspace/{node}/pid")));
    wait_until(node, || !pid().is_empty());
    pid()
}

/// The nodes whose agents' steps had this outcome, sorted.
fn worked(garden: &Garden, outcome: &str) -> String {
    let is_wanted = |row: &&Json| row["method"] == "work" && row["outcome"] == outcome;
    let leaf = |row: &Json| text(&row["entity"]).rsplit('/').next().unwrap().to_owned();
    let mut nodes: Vec<_> = garden.log().iter().filter(is_wanted).map(leaf).collect();
    nodes.sort();
    nodes.join(" ")
}

fn retry(garden: &Garden) {
    garden.run(&["retry", &text(&garden.log()[0]["run"])]).exits(0);
}

/// That no message, frame or return is left anywhere.
#[track_caller]
fn assert_is_over(garden: &Garden) {
    let is_item = |name: &&String| ["/hopper/", "/waiting/"].iter().any(|it| name.contains(it));
    let files = garden.all_files();
    let left: Vec<_> =
        files.keys().filter(is_item).filter(|it| !it.contains("/spending-")).collect();
    assert!(left.is_empty(), "{left:?}");
}
