//! What a model is told of a run.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject, MetaObject};
use serde_json::json;

use super::looks::{ask, first_of, step};
use crate::model::{Reply, clip};
use crate::protocol::{Rest, RestState, RunView, Standing};

/// Clients cut or refuse a result of much more than 10,000 tokens.
const WHOLE_REPLY: usize = 32 << 10;
const START_OF_REPLY: usize = 8 << 10;
const SHOWN: usize = 10;

pub fn said(text: impl Into<String>) -> CallToolResult {
    CallToolResult::success(vec![ContentBlock::text(text)])
}

pub fn of(view: &RunView, root: &Path) -> CallToolResult {
    let run = view.run.short();
    let later = format!("Call garden_result with run = \"{run}\" for its reply");
    let (state, mut texts, is_error) = match &view.standing {
        Standing::Working(_) => {
            (json!("working"), vec![format!("{}\n{later}.", doing(view))], false)
        }
        Standing::Paused => {
            (json!("paused"), vec![format!("{}\n{later} later.", doing(view))], false)
        }
        Standing::Sleeping(..) => {
            (json!("sleeping"), vec![format!("{}\n{later} after that.", doing(view))], false)
        }
        Standing::AtRest(rest) => {
            let (text, is_error) = match at_rest(rest, &run, &later, root) {
                Ok(text) => (text, false),
                Err(text) => (text, true),
            };
            (json!(rest.state()), vec![text], is_error)
        }
    };
    if let Standing::Sleeping(_, rest) | Standing::AtRest(rest) = &view.standing {
        let open: Vec<_> =
            rest.decisions.iter().chain(rest.notices.iter().filter(|it| !it.failure)).collect();
        if !open.is_empty() {
            let open = first_of(open.iter().map(|it| ask(it)), SHOWN);
            texts.push(format!("Run {run} has left this for a person, in `garden inbox`:\n{open}"));
        }
    }
    let content = texts.into_iter().map(ContentBlock::text).collect();
    let mut result =
        if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) };
    let meta = [("garden/run".into(), json!(view.run)), ("garden/state".into(), state)];
    result.meta = Some(MetaObject(JsonObject::from_iter(meta)));
    result
}

/// What the run is doing, in a sentence.
pub fn doing(RunView { run, standing }: &RunView) -> String {
    let doing = match standing {
        Standing::Working(steps) if steps.is_empty() => "waits its turn".into(),
        Standing::Working(steps) => {
            format!("is working: {}", first_of(steps.iter().map(step), 3).replace('\n', "; "))
        }
        Standing::Paused => "waits for a person to resume the garden, which is paused".into(),
        Standing::Sleeping(message, _) => {
            let until = message.due.map(|due| format!(" until {due:.0}")).unwrap_or_default();
            format!("waits{until}, and then {} does {}", message.entity, message.call.method)
        }
        Standing::AtRest(_) => "is at rest".into(),
    };
    format!("Run {} {doing}.", run.short())
}

fn at_rest(rest: &Rest, run: &str, later: &str, root: &Path) -> Result<String, String> {
    match rest.state() {
        RestState::Done => match rest.reply.as_ref().map(|it| reply(it, root)).transpose() {
            Ok(Some(text)) if !text.trim().is_empty() => Ok(text),
            Ok(_) => Ok(format!("Run {run} is done, and printed no reply.")),
            Err(why) => Err(format!("Run {run} is done, but its reply cannot be read: {why}")),
        },
        RestState::Undecided => Ok(format!(
            "Run {run} waits for a person's decision, which you cannot make. Tell the user. \
             {later} once they have answered."
        )),
        RestState::Held => {
            let problems = rest.held.iter().map(|problem| format!("this is mended: {problem}"));
            let held = rest.on_hold.iter().map(|message| {
                format!("a person releases {} do {}", message.entity, message.call.method)
            });
            let causes: Vec<_> = problems.chain(held).map(|it| format!("until {it}")).collect();
            Ok(format!(
                "Run {run} is held {}\n{later} after that.",
                first_of(causes.into_iter(), SHOWN)
            ))
        }
        RestState::Failed => {
            let failures =
                rest.failures.iter().map(|(_, it)| clip(&it.to_string(), START_OF_REPLY));
            Err(format!(
                "{}\nThis was run {run}. `garden retry {run}` takes it up again from there.",
                first_of(failures, SHOWN)
            ))
        }
        RestState::Cancelled => Err(format!("Run {run} was cancelled.")),
    }
}

fn reply(reply: &Reply, root: &Path) -> io::Result<String> {
    let Some(path) = reply.file.as_ref().map(|file| file.under(root)) else {
        return Ok(reply.text.as_deref().unwrap_or_default().into());
    };
    let placed = |why: io::Error| io::Error::other(format!("{}: {why}", path.display()));
    let (file, mut start) = (File::open(&path).map_err(placed)?, Vec::new());
    let bytes = file.metadata().map_err(placed)?.len();
    let is_whole = bytes <= WHOLE_REPLY as u64;
    let wanted = if is_whole { WHOLE_REPLY } else { START_OF_REPLY };
    file.take(wanted as u64).read_to_end(&mut start).map_err(placed)?;
    // Its start may end inside a character.
    if let Err(cut) = str::from_utf8(&start)
        && cut.error_len().is_none()
        && !is_whole
    {
        start.truncate(cut.valid_up_to());
    }
    let place = format!("The reply is {bytes} bytes, in the file {}", path.display());
    Ok(match String::from_utf8(start) {
        Ok(text) if is_whole => text,
        Ok(text) => format!("{place}\nIt starts:\n\n{text}…"),
        Err(_) => format!("{place}\nIt is not UTF-8 text."),
    })
}
