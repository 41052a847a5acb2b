//! Codex.

use std::collections::HashSet;
use std::path::PathBuf;

use serde_json::Value as Json;

use super::dialect::{Arguments, Dialect, Order, items, subject, text};
use super::program::{Program, folder};
use super::report::Report;
use super::rollout::{Rollout, tokens};
use super::trouble::Trouble;

pub const PROGRAM: Program = Program {
    name: "codex",
    package: "@openai/codex",
    login: "run `codex login`, or set CODEX_API_KEY",
    keys: &["CODEX_API_KEY"],
    login_file: || Some(home()?.join("auth.json")),
    state: || home().into_iter().collect(),
    prepare,
};

fn home() -> Option<PathBuf> {
    folder("CODEX_HOME", ".codex")
}

fn prepare(Order { work, stage, .. }: &Order, arguments: &mut Arguments) -> Box<dyn Dialect> {
    // Inside ours, its own sandbox fails every command and says nothing.
    let sandbox = if stage.is_confined { "danger-full-access" } else { "workspace-write" };
    arguments.add(["exec", "--json", "--skip-git-repo-check"]);
    // A login shell may set PATH afresh, and then `garden` is not on it.
    arguments.add(["--config", "allow_login_shell=false", "-s", sandbox]);
    if stage.is_confined {
        // Otherwise it refuses each command for which it would have asked.
        arguments.add(["--dangerously-bypass-approvals-and-sandbox"]);
    }
    arguments.flag("-m", &work.model);
    arguments.flag("--add-dir", &stage.writable);
    arguments.add(["-"]);
    Box::<Codex>::default()
}

#[derive(Default)]
struct Codex {
    /// Until the stream gives the final count.
    rollout: Option<Rollout>,
    /// The tools that have started and not finished.
    running: HashSet<String>,
}

impl Dialect for Codex {
    fn read(&mut self, event: &Json, report: &mut Report) -> Option<()> {
        match event["type"].as_str()? {
            "thread.started" => {
                self.rollout = home().map(|home| Rollout::new(&home, text(&event["thread_id"])));
            }
            "turn.started" | "item.updated" => {}
            "item.started" => return self.item(&event["item"], false, report),
            "item.completed" => return self.item(&event["item"], true, report),
            // It may yet recover, and only the end of the turn says.
            "error" => {
                report.note(text(&event["message"]));
                report.retry(Trouble::read(text(&event["message"]), None));
            }
            "turn.completed" => {
                self.rollout = None;
                report.spend(None, tokens(&event["usage"]));
                report.conclude(Ok(()));
            }
            "turn.failed" => {
                report.conclude(Err(Trouble::read(text(&event["error"]["message"]), None)));
            }
            _ => return None,
        }
        Some(())
    }

    fn glance(&mut self, report: &mut Report) {
        report.spend(None, self.rollout.as_mut().and_then(Rollout::latest));
    }
}

impl Codex {
    fn item(&mut self, item: &Json, is_complete: bool, report: &mut Report) -> Option<()> {
        let (name, subject) = match item["type"].as_str()? {
            "command_execution" => ("shell", subject(item)),
            "web_search" => ("search", subject(item)),
            "file_change" => {
                let paths = items(&item["changes"]).map(|change| text(&change["path"]));
                ("edit", paths.collect::<Vec<_>>().join(", "))
            }
            "mcp_tool_call" | "collab_tool_call" => {
                (text(&item["tool"]), subject(&item["arguments"]))
            }
            kind => {
                match kind {
                    "agent_message" if is_complete => report.say_whole(text(&item["text"])),
                    "error" if is_complete => report.note(text(&item["message"])),
                    "agent_message" | "error" | "reasoning" | "todo_list" => {}
                    _ => return None,
                }
                return Some(());
            }
        };
        let (id, status) = (text(&item["id"]), text(&item["status"]));
        if self.running.insert(id.into()) {
            report.call(id, name, &subject);
        }
        if is_complete {
            self.running.remove(id);
            let output = item["error"]["message"].as_str();
            let output = output.unwrap_or(text(&item["aggregated_output"]));
            report.result(id, !matches!(status, "failed" | "declined"), output);
            if status == "declined" {
                report.deny(name);
            }
        }
        Some(())
    }
}
