//! Claude Code.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::Value as Json;

use super::dialect::{Arguments, Dialect, Order, items, subject, sum, text};
use super::program::{Program, folder, named_by};
use super::report::Report;
use super::trouble::{Cause, Trouble, seconds_from_now};
use crate::model::Tokens;

pub const PROGRAM: Program = Program {
    name: "claude",
    package: "@anthropic-ai/claude-code",
    login: "run `claude` and use /login, or set ANTHROPIC_API_KEY",
    keys: &[
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "CLAUDE_CODE_USE_BEDROCK",
        "CLAUDE_CODE_USE_VERTEX",
    ],
    login_file: || Some(folder(HOME, ".claude")?.join(".credentials.json")),
    state,
    prepare,
};

const HOME: &str = "CLAUDE_CONFIG_DIR";
/// Its own waits between retries stay below this, so a longer one is the provider's.
const LONGEST_BACKOFF_SECONDS: f64 = 45.0;

fn state() -> Vec<PathBuf> {
    let file = std::env::home_dir().map(|home| home.join(".claude.json"));
    let file = file.filter(|file| named_by(HOME).is_none() && file.exists());
    folder(HOME, ".claude").into_iter().chain(file).collect()
}

fn prepare(Order { work, stage, .. }: &Order, arguments: &mut Arguments) -> Box<dyn Dialect> {
    arguments.add(["-p", "--output-format", "stream-json", "--verbose"]);
    // The mode that skips all prompts refuses to run as root, so tools are allowed by name.
    arguments.add(["--include-partial-messages", "--permission-mode", "acceptEdits"]);
    if stage.is_confined {
        arguments.add(["--allowedTools", "Bash", "Read", "Edit", "Write", "WebFetch", "WebSearch"]);
        // Inside ours, its own sandbox would fail every command.
        arguments.add(["--settings", r#"{"sandbox":{"enabled":false}}"#]);
    } else {
        arguments.add(["--allowedTools", "Read", "Bash(garden chirp:*)"]);
    }
    arguments.flag("--model", &work.model);
    arguments.flag("--max-budget-usd", work.cap_usd.map(|usd| usd.to_string()));
    arguments.flag("--add-dir", &stage.writable);
    Box::<Claude>::default()
}

#[derive(Default)]
struct Claude {
    /// What each request has used, by the ID of its message.
    requests: HashMap<String, Tokens>,
    total: Tokens,
    /// The message that is arriving.
    current: String,
    /// Those whose text came in pieces, and will come again whole.
    streamed: HashSet<String>,
    /// When a limit that it has met lifts.
    reset: Option<Timestamp>,
    /// The kind of the last error from its provider, such as `authentication_failed`.
    error: String,
}

impl Dialect for Claude {
    fn read(&mut self, event: &Json, report: &mut Report) -> Option<()> {
        match event["type"].as_str()? {
            "system" => return self.system(event, report),
            "stream_event" => self.piece(event, report),
            "assistant" => self.message(event, report),
            "user" => results(event, report),
            "result" => self.end(event, report),
            "rate_limit_event" => {
                let info = &event["rate_limit_info"];
                let reset = info["resetsAt"].as_i64().filter(|_| info["status"] == "rejected");
                self.reset = reset.and_then(|second| Timestamp::from_second(second).ok());
            }
            "tool_progress" | "tool_use_summary" | "auth_status" | "keep_alive" => {}
            _ => return None,
        }
        Some(())
    }
}

impl Claude {
    fn system(&self, event: &Json, report: &mut Report) -> Option<()> {
        match event["subtype"].as_str()? {
            "api_retry" => {
                let (error, status) = (text(&event["error"]), event["error_status"].as_u64());
                let why = status.map_or(error.into(), |status| format!("{error}, status {status}"));
                report.note(&format!("retry {}: {why}", event["attempt"]));
                let wait = event["retry_delay_ms"].as_f64().map(|millis| millis / 1000.0);
                let named = wait.filter(|wait| *wait > LONGEST_BACKOFF_SECONDS);
                let reset = self.reset.or(named.and_then(seconds_from_now));
                report.retry(Trouble::read(&why, status).until(reset));
            }
            "permission_denied" => report.deny(text(&event["tool_name"])),
            "init" => report.use_model(text(&event["model"])),
            "status" | "compact_boundary" | "thinking_tokens" => {}
            kind if kind.starts_with("hook_") || kind.starts_with("task_") => {}
            _ => return None,
        }
        Some(())
    }

    fn piece(&mut self, event: &Json, report: &mut Report) {
        let piece = &event["event"];
        let named = event["api_message_id"].as_str().or(piece["message"]["id"].as_str());
        named.inspect(|&id| id.clone_into(&mut self.current));
        match text(&piece["type"]) {
            "message_start" => self.count(self.current.clone(), &piece["message"]["usage"], report),
            "message_delta" => self.count(self.current.clone(), &piece["usage"], report),
            "content_block_delta" if is_own(event) && piece["delta"]["type"] == "text_delta" => {
                self.streamed.insert(self.current.clone());
                report.say(text(&piece["delta"]["text"]));
            }
            "message_stop" if is_own(event) => report.end_message(),
            _ => {}
        }
    }

    fn message(&mut self, event: &Json, report: &mut Report) {
        if event["is_api_error_message"] == true || event["error"].is_string() {
            // The result repeats its text.
            return text(&event["error"]).clone_into(&mut self.error);
        }
        let message = &event["message"];
        let id = text(&message["id"]);
        self.count(id.into(), &message["usage"], report);
        for block in items(&message["content"]) {
            match text(&block["type"]) {
                "text" if is_own(event) && !self.streamed.contains(id) => {
                    report.say_whole(text(&block["text"]));
                }
                "tool_use" => {
                    report.call(
                        text(&block["id"]),
                        text(&block["name"]),
                        &subject(&block["input"]),
                    );
                }
                _ => {}
            }
        }
    }

    /// A request's usage is told several times, and some of the counts are stale.
    fn count(&mut self, message: String, usage: &Json, report: &mut Report) {
        let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        let known = self.requests.entry(message).or_default();
        for (told, known, total) in [
            (sum(input.map(|name| &usage[name])), &mut known.input, &mut self.total.input),
            (sum([&usage["output_tokens"]]), &mut known.output, &mut self.total.output),
        ] {
            *total = total.saturating_add(told.saturating_sub(*known));
            *known = told.max(*known);
        }
        report.spend(None, Some(self.total));
    }

    fn end(&mut self, event: &Json, report: &mut Report) {
        // Its `usage` can lack the last request, which `modelUsage` has.
        let models = || event["modelUsage"].as_object().into_iter().flat_map(|all| all.values());
        let input = ["inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens"];
        let input = sum(models().flat_map(|model| input.map(|name| &model[name])));
        let output = sum(models().map(|model| &model["outputTokens"]));
        self.total =
            Tokens { input: input.max(self.total.input), output: output.max(self.total.output) };
        report.spend(event["total_cost_usd"].as_f64(), Some(self.total));

        let subtype = text(&event["subtype"]);
        if event["is_error"] != true && !subtype.starts_with("error") {
            report.conclude(Ok(()));
            event["result"].as_str().inspect(|&result| result.clone_into(&mut report.message));
            return;
        }
        let why = event["result"].as_str().or(event["errors"][0].as_str()).unwrap_or(subtype);
        report.conclude(Err(match (subtype, self.error.as_str()) {
            ("error_max_budget_usd", _) => Trouble::new(Cause::Capped, why),
            (_, "authentication_failed") => Trouble::new(Cause::LoggedOut, why),
            _ => Trouble::read(why, event["api_error_status"].as_u64()).until(self.reset),
        }));
    }
}

/// It is not a subagent's.
fn is_own(event: &Json) -> bool {
    event["parent_tool_use_id"].is_null()
}

fn results(event: &Json, report: &mut Report) {
    for block in items(&event["message"]["content"]).filter(|block| block["type"] == "tool_result")
    {
        let content = &block["content"];
        let parts = items(content).filter_map(|part| part["text"].as_str());
        let output = content.as_str().into_iter().chain(parts).collect::<Vec<_>>().join("\n");
        report.result(text(&block["tool_use_id"]), block["is_error"] != true, &output);
    }
}
