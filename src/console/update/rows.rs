//! Retrying, cancelling, forking and conforming from what is selected.

use std::path::PathBuf;

use directories::BaseDirs;
use tokio::sync::oneshot;

use super::Turn;
use super::act::Acted;
use super::amend::chirp_of;
use crate::console::message::{Command, Errand};
use crate::console::pull::Shown;
use crate::console::sibling::Report;
use crate::console::state::{Confirm, Confirmed, Dialog, Form, Pane, Purpose, Reader, Reading};
use crate::model::{ActivationId, Call, Chirp, RunId};

const REMAP: &str = " --workdir ";

pub fn animators(typed: &str) -> Vec<&str> {
    typed.split([',', ' ']).filter(|name| !name.is_empty()).collect()
}

impl Turn<'_> {
    fn run(&self) -> Acted<RunId> {
        let state = &*self.state;
        let run = match state.focus {
            Pane::Timeline => state.history.current().map(|row| row.run),
            Pane::Hopper => state.hopper.selected().map(|message| message.run),
            Pane::Next => state.message().map(|message| message.run),
            Pane::Inbox => state.inbox.current().map(|ask| ask.run),
            Pane::Entities | Pane::Inspector => state.inspector.shown.as_deref().map(Shown::run),
        };
        run.ok_or("This needs a run: select one of its rows in the timeline")
    }

    fn shown(&self) -> Acted<&Shown> {
        self.state.inspector.shown.as_deref().ok_or("This needs a step: select one in the timeline")
    }

    pub fn retry(&mut self) -> Acted {
        self.submit(Errand::Retry(self.run()?));
        Ok(())
    }

    pub fn cancel(&mut self) -> Acted {
        let run = self.run()?;
        let confirm = Confirm {
            title: "Cancel",
            question: format!("Cancel run {}?", run.short()),
            consequence: "Its steps are stopped, and nothing of it starts again.",
            confirms: Confirmed::Errand(Errand::Cancel(run)),
        };
        self.open(Dialog::Confirm(confirm.into()));
        Ok(())
    }

    pub fn ask_where_to_fork(&mut self) -> Acted {
        let shown = self.shown()?;
        let (entity, call, _) = shown.step();
        let chirp = Chirp { entity: entity.clone(), call: call.clipped() };
        let beside = format!("{}-{}", self.state.root().display(), shown.id.short());
        self.open(Dialog::Form(Form::new(Purpose::Fork(shown.id, chirp), &beside).into()));
        Ok(())
    }

    pub fn fork(&mut self, id: ActivationId, chirp: &Chirp, typed: &str) {
        let mut parts = typed.split(REMAP).map(str::trim);
        let folder = parts.next().unwrap_or_default();
        let home = folder.strip_prefix("~/").zip(BaseDirs::new());
        let folder = home.map_or(folder.into(), |(rest, folders)| folders.home_dir().join(rest));
        let mut args = vec!["fork".into()];
        args.extend(parts.map(|remap| format!("--workdir={remap}")));
        args.extend(["--".into(), id.to_string(), folder.display().to_string()]);
        let about = format!("before {} {}", chirp.entity, chirp.call.method);
        self.run_command("Fork", about, args, Some(folder));
    }

    pub fn ask_for_animators(&mut self) -> Acted {
        let (chirp, statement, animator) = match (self.state.focus, self.previewed()) {
            (Pane::Hopper | Pane::Next, Ok(it)) => {
                (chirp_of(&it.message), it.statement.clone(), &it.animator)
            }
            _ => {
                let (entity, call, animator) = self.shown()?.step();
                // A continuation cannot be called, so its whole method is.
                let method = call.method.split('+').next().unwrap_or_default().into();
                let call = Call { method, ..call.resolved(self.state.root()) };
                let chirp = Chirp { entity: entity.clone(), call: call.clipped() };
                (chirp, format!("do {call}"), animator)
            }
        };
        let form = Form::new(Purpose::Conform(chirp, statement), &format!("{animator}, "));
        self.open(Dialog::Form(form.into()));
        Ok(())
    }

    pub fn conform(&mut self, chirp: &Chirp, statement: String, typed: &str) {
        let flag = format!("--animators={}", animators(typed).join(","));
        let args = vec!["conform".into(), flag, "--".into(), chirp.entity.to_string(), statement];
        let about = format!("{} do {}", chirp.entity, chirp.call);
        self.run_command("Conform", about, args, None);
    }

    fn run_command(
        &mut self,
        title: &'static str,
        about: String,
        args: Vec<String>,
        fork: Option<PathBuf>,
    ) {
        let (_stop, stopped) = oneshot::channel();
        let garden = vec!["-C".into(), self.state.root().display().to_string()];
        self.commands.push(Command::Ask(Errand::Run([garden, args].concat(), stopped)));
        self.open(Reader::of(Reading::Command { title, about, report: None, fork, _stop }));
    }

    pub fn reported(&mut self, news: Report) {
        if let Some(Reader { reading: Reading::Command { report, .. }, page }) =
            self.state.reader_mut()
        {
            *report = Some(news);
            page.reset();
        }
    }
}
