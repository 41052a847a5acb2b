//! OpenCode.

use std::path::PathBuf;

use serde_json::Value as Json;

use super::dialect::{Arguments, Dialect, Order, subject, sum, text};
use super::program::{Program, folder};
use super::report::Report;
use super::trouble::{Cause, Trouble, seconds_from_now};
use crate::model::Tokens;

pub const PROGRAM: Program = Program {
    name: "opencode",
    package: "opencode-ai",
    login: "run `opencode auth login`, or set your provider's API key",
    keys: &["OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"],
    login_file: || Some(own(HOMES[0])?.join("auth.json")),
    state: || HOMES.into_iter().filter_map(own).collect(),
    prepare,
};

const HOMES: [(&str, &str); 4] = [
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_CONFIG_HOME", ".config"),
];

fn own((variable, under_home): (&str, &str)) -> Option<PathBuf> {
    Some(folder(variable, under_home)?.join("opencode"))
}

fn prepare(Order { work, stage, .. }: &Order, arguments: &mut Arguments) -> Box<dyn Dialect> {
    // Without a title it asks a model for one, and leaves that out of the cost.
    arguments.add(["run", "--format", "json", "--title", "garden"]);
    // Only its log tells of retries.
    arguments.add(["--print-logs", "--log-level", "ERROR"]);
    if stage.is_confined {
        arguments.add(["--auto"]);
    }
    arguments.flag("-m", &work.model);
    Box::<Opencode>::default()
}

#[derive(Default)]
struct Opencode {
    usd: f64,
    tokens: Tokens,
    /// The tool that it was denied in this step.
    denied: Option<String>,
    has_failed: bool,
}

impl Dialect for Opencode {
    fn read(&mut self, event: &Json, report: &mut Report) -> Option<()> {
        let part = &event["part"];
        match event["type"].as_str()? {
            // There is no final event, so a step's verdict stands only until the next begins.
            "step_start" => {
                (self.denied, self.has_failed) = (None, false);
                report.verdict.take_if(|_| !report.is_settled);
            }
            "reasoning" => {}
            "text" => report.say_whole(text(&part["text"])),
            "tool_use" => self.tool(part, report),
            "step_finish" => self.step(part, report),
            "error" => {
                self.has_failed = true;
                report.conclude(Err(trouble(&event["error"])));
            }
            _ => return None,
        }
        Some(())
    }

    fn overhear(&mut self, line: &str, report: &mut Report) {
        if line.contains(r#" message="stream error" "#)
            && let Some((_, error)) = line.split_once(" error.error=")
        {
            report.retry(Trouble::read(error.trim_matches('"'), None));
        }
    }
}

impl Opencode {
    fn tool(&mut self, part: &Json, report: &mut Report) {
        let (id, name, state) = (text(&part["callID"]), text(&part["tool"]), &part["state"]);
        report.call(id, name, &subject(&state["input"]));
        let exit = state["metadata"]["exit"].as_i64().unwrap_or(0);
        let output = state["error"].as_str().unwrap_or(text(&state["output"]));
        report.result(id, state["status"] == "completed" && exit == 0, output);
        if text(&state["error"]).contains("rejected permission") {
            self.denied = Some(name.into());
        }
    }

    fn step(&mut self, part: &Json, report: &mut Report) {
        let (used, Tokens { input, output }) = (&part["tokens"], &mut self.tokens);
        let cache = &used["cache"];
        *input = input.saturating_add(sum([&used["input"], &cache["read"], &cache["write"]]));
        *output = output.saturating_add(sum([&used["output"], &used["reasoning"]]));
        self.usd += part["cost"].as_f64().unwrap_or(0.0);
        // It gives 0 for a model whose price it does not know.
        report.spend((self.usd > 0.0).then_some(self.usd), Some(self.tokens));
        match (text(&part["reason"]), &self.denied) {
            _ if self.has_failed => {}
            ("stop", _) => report.conclude(Ok(())),
            (_, Some(tool)) => report.conclude(Err(Trouble::denied(tool))),
            ("tool-calls", None) => {}
            (reason, None) => {
                let why = format!("its model stopped for the reason `{reason}`");
                report.conclude(Err(Trouble::new(Cause::Other, &why)));
            }
        }
    }
}

fn trouble(error: &Json) -> Trouble {
    let data = &error["data"];
    let why = data["message"].as_str().unwrap_or(text(&error["name"]));
    if error["name"] == "ProviderAuthError" {
        return Trouble::new(Cause::LoggedOut, why);
    }
    let wait = text(&data["responseHeaders"]["retry-after"]).parse().ok();
    Trouble::read(why, data["statusCode"].as_u64()).until(wait.and_then(seconds_from_now))
}
