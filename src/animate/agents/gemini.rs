//! Gemini CLI.

use std::path::PathBuf;

use serde_json::Value as Json;

use super::dialect::{Arguments, Dialect, Order, subject, sum, text};
use super::program::{Program, folder};
use super::report::Report;
use super::trouble::{Cause, Trouble};
use crate::model::Tokens;

pub const PROGRAM: Program = Program {
    name: "gemini",
    package: "@google/gemini-cli",
    login: "run `gemini` and sign in, or set GEMINI_API_KEY",
    keys: &["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS"],
    login_file: || Some(home()?.join("oauth_creds.json")),
    state: || home().into_iter().collect(),
    prepare,
};

/// Its exit status when no way to log in has been chosen.
const NO_LOGIN: i32 = 41;

fn home() -> Option<PathBuf> {
    Some(folder("GEMINI_CLI_HOME", "")?.join(".gemini"))
}

fn prepare(Order { work, stage, root }: &Order, arguments: &mut Arguments) -> Box<dyn Dialect> {
    let approval = if stage.is_confined { "yolo" } else { "auto_edit" };
    arguments.add(["--output-format", "stream-json", "--skip-trust", "--approval-mode", approval]);
    arguments.flag("-m", &work.model);
    arguments.flag("--include-directories", &stage.writable);
    if stage.is_confined {
        arguments.environment.push(("GEMINI_SANDBOX", Some("false".as_ref())));
        // Its tools read only what they may also write, and a brief names files in the garden. The
        // flag takes a comma to part two folders.
        let garden = Some(root).filter(|root| !root.to_string_lossy().contains(','));
        arguments.flag("--include-directories", garden);
    }
    Box::<Gemini>::default()
}

#[derive(Default)]
struct Gemini {
    last_tool: String,
}

impl Dialect for Gemini {
    fn read(&mut self, event: &Json, report: &mut Report) -> Option<()> {
        let (id, error) = (text(&event["tool_id"]), &event["error"]);
        match event["type"].as_str()? {
            "message" if event["role"] == "assistant" => report.say(text(&event["content"])),
            "init" => report.use_model(text(&event["model"])),
            "message" => {}
            "tool_use" => {
                text(&event["tool_name"]).clone_into(&mut self.last_tool);
                report.call(id, &self.last_tool, &subject(&event["parameters"]));
            }
            "tool_result" => {
                let output = error["message"].as_str().unwrap_or(text(&event["output"]));
                report.result(id, event["status"] == "success", output);
                // A tool that its approval mode forbids is not offered at all.
                if matches!(text(&error["type"]), "tool_not_registered" | "policy_violation") {
                    report.deny(&self.last_tool);
                }
            }
            "error" => report.note(text(&event["message"])),
            "result" => {
                report.spend(None, tokens(&event["stats"]));
                report.conclude(match text(&event["status"]) {
                    "success" => Ok(()),
                    status => Err(Trouble::read(error["message"].as_str().unwrap_or(status), None)),
                });
            }
            _ => return None,
        }
        Some(())
    }

    /// Its retries make no events.
    fn overhear(&mut self, line: &str, report: &mut Report) {
        if line.starts_with("Attempt ") && line.contains(" failed") {
            report.retry(Trouble::read(line, line.contains("with 429 ").then_some(429)));
        }
    }

    fn exited(&mut self, status: i32, report: &mut Report) {
        // It exits with the low byte of an HTTP status.
        let http = [401, 429].into_iter().find(|http| http % 256 == status as u64);
        match &report.verdict {
            None if status == NO_LOGIN => {
                let why = "no way to log in is chosen in its settings.json";
                report.conclude(Err(Trouble::new(Cause::LoggedOut, why)));
            }
            Some(Err(trouble)) if http.is_some() => {
                report.conclude(Err(Trouble::read(&trouble.text, http)));
            }
            _ => {}
        }
    }
}

fn tokens(stats: &Json) -> Option<Tokens> {
    let input = stats["input_tokens"].as_u64()?;
    // Only the total has the tokens of its thoughts.
    let output = sum([&stats["total_tokens"]]).saturating_sub(input);
    Some(Tokens { input, output: output.max(stats["output_tokens"].as_u64()?) })
}
