//! `garden show`

use std::path::Path;

use anyhow::Result;
use clap::Args;
use serde_json::{Value as Json, json};

use super::print::{self, BOLD, DIM, count, styled};
use super::{Context, Exit, diffs, log};
use crate::client::read_tail;
use crate::model::{Captured, Edit, FileEffect, limit};
use crate::protocol::request::{self, Printed};
use crate::protocol::{ActivationView, Progress};

/// How much of a long stream a person is shown.
const SHOWN_BYTES: usize = 64 << 10;

#[derive(Args)]
pub struct Show {
    /// An activation, as `garden log` lists it
    id: String,
}

impl Show {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let root = context.root()?;
        let mut view = context.ask(request::Show { id: self.id }).await?;
        if let Progress::Running(active) = &view.progress {
            let printed = context.ask(Printed { id: active.id, bytes: SHOWN_BYTES }).await?;
            view.detail.stdout = Captured::Inline(printed.into());
        }
        if context.json {
            print::out(as_json(&view, &root))
        } else {
            print::lines(sections(&view, &root))
        }?;
        Ok(Exit::Done)
    }
}

fn as_json(view: &ActivationView, root: &Path) -> Json {
    let mut fields = match &view.progress {
        Progress::Finished { run, activation, ended } => {
            json!(log::Fields::new(activation, *run, *ended, root))
        }
        Progress::Running(active) => json!({
            "id": active.id, "run": active.run, "entity": active.entity, "method": active.call.method,
            "animator": active.animator, "attempt": active.attempt, "outcome": null, "started": active.started,
        }),
    };
    for (name, stream) in [("output", &view.detail.stdout), ("stderr", &view.detail.stderr)] {
        fields[name] = read_tail(root, stream, limit::MESSAGE_BYTES).into();
        if let Captured::Spilled { file, .. } = stream {
            fields[format!("{name}_file")] = json!(file.under(root));
        }
    }
    let effect = |effect: &FileEffect| {
        let kind = if matches!(effect.edit, Edit::Write { .. }) { "write" } else { "append" };
        json!({ "kind": kind, "path": effect.path, "text": effect.text })
    };
    fields["error"] = json!(view.detail.error);
    fields["brief"] = json!(view.brief);
    fields["effects"] = view.effects.iter().map(effect).collect();
    fields["diffs"] = view.diffs.iter().map(diffs::as_json).collect();
    fields["sent"] = view.sent.iter().map(|sent| print::chirp_json(sent, root)).collect();
    fields
}

fn sections(view: &ActivationView, root: &Path) -> Vec<String> {
    let (title, id, run, started) = match &view.progress {
        Progress::Finished { run, activation, ended } => {
            (print::activation(activation, *ended), activation.id, run, activation.started)
        }
        Progress::Running(active) => (
            print::plain(&format!("{} {} is running", active.entity, active.call)),
            active.id,
            &active.run,
            active.started,
        ),
    };
    let stream = |stream: &Captured| match stream {
        Captured::Spilled { file, bytes } if *bytes > SHOWN_BYTES as u64 => {
            format!(
                "[the end of {file}, which has {bytes} bytes]\n{}",
                read_tail(root, stream, SHOWN_BYTES)
            )
        }
        _ => read_tail(root, stream, SHOWN_BYTES),
    };
    // The differences of its effects come first, and in their order.
    let titles = view.effects.iter().map(effect);
    let titles = titles.chain(view.diffs.iter().skip(view.effects.len()).map(diffs::title));
    let effects = titles.zip(&view.diffs).map(|(title, diff)| diffs::under(&title, diff));
    let sent = view.sent.iter().map(|sent| format!("sent {}", print::chirp(sent)));
    let parts = [
        ("Brief", view.brief.clone()),
        ("Output", stream(&view.detail.stdout)),
        ("Standard error", stream(&view.detail.stderr)),
        ("Error", view.detail.error.clone().unwrap_or_default()),
    ];
    let parts = parts.into_iter().filter(|(_, text)| !text.trim().is_empty());
    let effects = effects.chain(sent).collect::<Vec<_>>().join("\n");
    let effects = (!effects.is_empty()).then(|| format!("  {}", effects.replace('\n', "\n  ")));
    let parts = parts.map(|(title, text)| (title, print::indented(&text, "  ")));
    let parts = parts.chain(effects.map(|effects| ("Effects", effects)));
    let parts = parts.map(|(title, text)| format!("\n{}\n{text}", styled(BOLD, title)));
    let ids = styled(DIM, format_args!("{id}  run {run}  started {}", print::local_time(started)));
    [title, ids].into_iter().chain(parts).collect()
}

pub fn effect(effect: &FileEffect) -> String {
    let did = if matches!(effect.edit, Edit::Write { .. }) { "wrote" } else { "appended to" };
    print::plain(&format!("{did} {} ({})", effect.path, count(effect.text.len(), "byte", "bytes")))
}
