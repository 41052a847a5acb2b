//! Any agent that speaks version 1 of the Agent Client Protocol: one session, and one prompt.

use std::collections::{BTreeMap, HashMap};

use rustix::process::Signal;
use serde_json::{Value as Json, json};

use super::dialect::{Arguments, Dialect, Launch, Order, items, subject, text};
use super::report::{Report, Request};
use super::trouble::{Cause, Trouble};
use crate::model::clip;

const VERSION: u64 = 1;
const AUTH_REQUIRED: i64 = -32000;
const METHOD_NOT_FOUND: i64 = -32601;
const DETAIL_BYTES: usize = 8 << 10;

pub fn launch(name: &str, command: &str, order: &Order) -> Launch {
    let mut arguments = Arguments::default();
    arguments.add(["sh", "-c", command]);
    let dialect = Acp {
        name: name.into(),
        workdir: order.stage.workdir.to_string_lossy().into(),
        model: order.work.model.clone(),
        ..Acp::default()
    };
    Launch {
        name: name.into(),
        arguments,
        dialect: Box::new(dialect),
        if_missing: super::not_found(name),
        login: "log in with the agent's own command".into(),
    }
}

/// The request whose response is awaited. Its number is the request's ID.
#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Initialize,
    NewSession,
    SetModel,
    Prompt,
}

#[derive(Default)]
struct Acp {
    name: String,
    workdir: String,
    model: Option<String>,
    brief: String,
    phase: Phase,
    session: Json,
    /// The tool calls that have not ended, each with all that has been said of it.
    tools: HashMap<String, Json>,
    /// The open requests for permission.
    requests: BTreeMap<usize, Json>,
    requests_made: usize,
}

impl Dialect for Acp {
    fn begin(&mut self, brief: &str, report: &mut Report) {
        self.brief = brief.into();
        let client = json!({ "name": "promptran", "version": env!("CARGO_PKG_VERSION") });
        let params =
            json!({ "protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": client });
        self.ask(Phase::Initialize, "initialize", params, report);
    }

    fn read(&mut self, message: &Json, report: &mut Report) -> Option<()> {
        match (message["method"].as_str(), message.get("id")) {
            (Some("session/update"), None) => self.update(&message["params"]["update"], report)?,
            (Some("session/request_permission"), Some(_)) => self.permission(message, report),
            (Some(method), Some(id)) => {
                report.note(&format!("it asked for {method}, which is not offered"));
                let error = json!({ "code": METHOD_NOT_FOUND, "message": "Method not found" });
                send(json!({ "id": id, "error": error }), report);
            }
            // An extension's notification.
            (Some(method), None) if method.starts_with('_') => {}
            (None, Some(id)) if *id == self.phase as u64 => self.response(message, report),
            _ => return None,
        }
        Some(())
    }

    fn answer(&mut self, key: usize, choice: Option<usize>, report: &mut Report) {
        let Some(request) = self.requests.remove(&key) else { return };
        let options = &request["params"]["options"];
        let refusal = || items(options).find(|option| option["kind"] == "reject_once");
        let option = choice.and_then(|index| options.get(index)).or_else(refusal);
        if option.is_none_or(|option| text(&option["kind"]).starts_with("reject")) {
            report.deny(&self.title(&request["params"]["toolCall"]));
        }
        respond(&request, option, report);
    }

    fn interrupt(&mut self, report: &mut Report) -> Option<Signal> {
        if self.phase == Phase::Prompt && !report.is_settled {
            let params = json!({ "sessionId": self.session });
            send(json!({ "method": "session/cancel", "params": params }), report);
        } else {
            report.is_input_whole = true;
        }
        for request in std::mem::take(&mut self.requests).values() {
            respond(request, None, report);
        }
        None
    }
}

impl Acp {
    fn ask(&mut self, phase: Phase, method: &str, params: Json, report: &mut Report) {
        self.phase = phase;
        send(json!({ "id": phase as u64, "method": method, "params": params }), report);
    }

    fn response(&mut self, message: &Json, report: &mut Report) {
        let (result, error) = (&message["result"], &message["error"]);
        let other = |why: String| Err(Trouble::new(Cause::Other, &why));
        let verdict = match self.phase {
            _ if !error.is_null() => Err(trouble(error)),
            Phase::Prompt => match text(&result["stopReason"]) {
                "end_turn" => Ok(()),
                reason => other(format!("it stopped for the reason `{reason}`")),
            },
            Phase::Initialize if result["protocolVersion"] != VERSION => {
                other(format!("it speaks ACP version {}, not {VERSION}", result["protocolVersion"]))
            }
            Phase::Initialize => {
                let params = json!({ "cwd": self.workdir, "mcpServers": [] });
                return self.ask(Phase::NewSession, "session/new", params, report);
            }
            Phase::NewSession => return self.choose_model(result, report),
            Phase::SetModel => return self.prompt(report),
        };
        report.settle(verdict);
        report.is_input_whole = true;
    }

    fn choose_model(&mut self, session: &Json, report: &mut Report) {
        self.session = session["sessionId"].clone();
        let Some(model) = self.model.take() else { return self.prompt(report) };
        let option = items(&session["configOptions"]).find(|option| option["category"] == "model");
        if let Some(option) = option {
            let params =
                json!({ "sessionId": self.session, "configId": option["id"], "value": model });
            self.ask(Phase::SetModel, "session/set_config_option", params, report);
        } else if session["models"].is_object() {
            let params = json!({ "sessionId": self.session, "modelId": model });
            self.ask(Phase::SetModel, "session/set_model", params, report);
        } else {
            report.note(&format!("it offers no choice of model, so {model} is not asked for"));
            self.prompt(report);
        }
    }

    fn prompt(&mut self, report: &mut Report) {
        let prompt = json!([{ "type": "text", "text": std::mem::take(&mut self.brief) }]);
        let params = json!({ "sessionId": self.session, "prompt": prompt });
        self.ask(Phase::Prompt, "session/prompt", params, report);
    }

    fn update(&mut self, update: &Json, report: &mut Report) -> Option<()> {
        match update["sessionUpdate"].as_str()? {
            "agent_message_chunk" => report.say(text(&update["content"]["text"])),
            "tool_call" | "tool_call_update" => self.tool(update, report)?,
            // Its `used` is the size of the context, and 0 dollars is a price that it does not know.
            "usage_update" => {
                let cost = &update["cost"];
                let usd = cost["amount"].as_f64().filter(|_| cost["currency"] == "USD");
                report.spend(usd.filter(|usd| *usd > 0.0), None);
            }
            "notice" => report.note(text(&update["title"])),
            "agent_thought_chunk"
            | "user_message_chunk"
            | "plan"
            | "plan_update"
            | "plan_removed"
            | "available_commands_update"
            | "current_mode_update"
            | "config_option_update"
            | "session_info_update"
            | "compaction_update"
            | "compaction_summary_chunk" => {}
            _ => return None,
        }
        Some(())
    }

    /// An update has only the fields that changed. A call is shown once it runs, since its title
    /// may be a placeholder before then.
    fn tool(&mut self, update: &Json, report: &mut Report) -> Option<()> {
        let id = update["toolCallId"].as_str()?;
        let tool = self.tools.entry(id.into()).or_insert_with(|| json!({}));
        let has_run = |tool: &Json| !matches!(text(&tool["status"]), "" | "pending");
        let was_shown = has_run(tool);
        for (name, value) in update.as_object()?.iter().filter(|(_, value)| !value.is_null()) {
            tool[name] = value.clone();
        }
        if has_run(tool) && !was_shown {
            report.call(id, tool["kind"].as_str().unwrap_or("tool"), text(&tool["title"]));
        }
        if let status @ ("completed" | "failed") = text(&tool["status"]) {
            let parts = items(&tool["content"]).filter_map(|part| part["content"]["text"].as_str());
            report.result(id, status == "completed", &parts.collect::<Vec<_>>().join("\n"));
            self.tools.remove(id);
        }
        Some(())
    }

    fn permission(&mut self, request: &Json, report: &mut Report) {
        let (call, options) = (&request["params"]["toolCall"], &request["params"]["options"]);
        let choices: Vec<_> = items(options).map(|option| text(&option["name"]).into()).collect();
        let title = self.title(call);
        if choices.is_empty() {
            report.deny(&title);
            return respond(request, None, report);
        }
        report.end_message();
        report.note(&format!("it asks for permission: {title}"));
        let input = clip(&subject(self.field(call, "rawInput")), DETAIL_BYTES);
        let details = title.lines().chain(input.lines().filter(|_| !title.contains(&input)));
        // Indented, so that the agent's words are not read as Markdown.
        let details: String = details.map(|line| format!("    {line}\n")).collect();
        let question = format!("{} asks for permission:\n\n{details}", self.name);
        self.requests_made += 1;
        self.requests.insert(self.requests_made, request.clone());
        report.requests.push(Request { key: self.requests_made, question, choices });
    }

    fn title(&self, call: &Json) -> String {
        clip(self.field(call, "title").as_str().unwrap_or("a tool"), DETAIL_BYTES)
    }

    /// A field of a tool call, as given here or earlier.
    fn field<'a>(&'a self, call: &'a Json, name: &str) -> &'a Json {
        let earlier = self.tools.get(text(&call["toolCallId"]));
        &earlier.filter(|_| call[name].is_null()).unwrap_or(call)[name]
    }
}

fn send(mut message: Json, report: &mut Report) {
    message["jsonrpc"] = "2.0".into();
    report.input.extend(format!("{message}\n").as_bytes());
}

fn respond(request: &Json, option: Option<&Json>, report: &mut Report) {
    let outcome = match option {
        Some(option) => json!({ "outcome": "selected", "optionId": option["optionId"] }),
        None => json!({ "outcome": "cancelled" }),
    };
    send(json!({ "id": request["id"], "result": { "outcome": outcome } }), report);
}

fn trouble(error: &Json) -> Trouble {
    let why = match &error["data"] {
        Json::Null => text(&error["message"]).into(),
        data => format!("{} {data}", text(&error["message"])),
    };
    match error["code"].as_i64() {
        Some(AUTH_REQUIRED) => Trouble::new(Cause::LoggedOut, &why),
        // Some give an HTTP status as the code.
        _ => Trouble::read(&why, error["code"].as_u64()),
    }
}
