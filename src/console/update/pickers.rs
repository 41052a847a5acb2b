//! What the palette and the lists of breakpoints and animators offer.

use std::collections::HashSet;

use super::Turn;
use super::act::Acted;
use crate::console::actions::{Action, Bound, Scope};
use crate::console::state::{Choice, Dialog, Offer, Pane, Picker, State};
use crate::console::theme::Theme;
use crate::protocol::request::{Amend, Break};
use crate::protocol::{Amendment, Breakpoint};

impl Turn<'_> {
    pub fn open_palette(&mut self) {
        let state = &*self.state;
        let is_command = |bound: &&Bound| {
            let binding = bound.binding;
            let moves = matches!(binding.scope, Scope::Moving | Scope::Paging | Scope::Panes);
            !moves && !binding.help.is_empty() && binding.action != Action::Palette
        };
        let commands = state.keys.in_force(&Scope::PANE).filter(is_command).map(|bound| Offer {
            key: bound.key().unwrap_or_default(),
            ..Offer::new(bound.binding.name, bound.binding.help, Choice::Act(bound.binding.action))
        });
        let theme =
            |name| Offer::new(format!("theme {name}"), "until you quit", Choice::Theme(name));
        let themes = Theme::built_in().filter(|_| state.colour).map(theme);
        let picker = Picker::new("Commands", String::new(), commands.chain(themes).collect());
        self.open(Dialog::Picker(picker.into()));
    }

    /// What is selected comes first, then those that are set, then all others.
    pub fn open_breakpoints(&mut self) {
        let state = &*self.state;
        let all = state.tree.entities.iter().flat_map(|view| {
            let methods = view.methods.iter().map(|it| it.method.clone());
            let methods = methods.map(|method| Breakpoint::Method(view.entity.clone(), method));
            [Breakpoint::Entity(view.entity.clone())].into_iter().chain(methods)
        });
        let general = [Breakpoint::Failure, Breakpoint::Agent];
        let all = (selected(state).into_iter().chain(state.breakpoints().iter().cloned()))
            .chain(general)
            .chain(all);
        let mut seen = HashSet::new();
        let offers =
            all.filter(|breakpoint| seen.insert(breakpoint.to_string())).map(|breakpoint| {
                let is_on = state.breakpoints().contains(&breakpoint);
                let about = match breakpoint {
                    Breakpoint::Entity(_) => "before each of its steps",
                    Breakpoint::Method(..) => "",
                    Breakpoint::Failure => "right after a step fails",
                    Breakpoint::Agent => "before a step is paid for",
                };
                let choice = Choice::Break(Break(breakpoint.clone(), !is_on));
                Offer { is_on: Some(is_on), ..Offer::new(breakpoint, about, choice) }
            });
        let mut offers: Vec<_> = offers.collect();
        let none = (state.breakpoints().len() > 1)
            .then(|| Offer::new("nothing", "clear them all", Choice::NoBreaks));
        let place = offers.len().min(2);
        offers.splice(place..place, none);
        let picker = Picker::new("Break on", String::new(), offers);
        self.open(Dialog::Picker(picker.into()));
    }

    pub fn open_animators(&mut self) -> Acted {
        let preview = self.previewed()?;
        let message = &preview.message;
        let swap = |name: Option<&String>| {
            Choice::Amend(Amend(message.id, Amendment::Swap(name.cloned())))
        };
        let own =
            message.swapped.iter().map(|_| Offer::new("its own", "undo the swap", swap(None)));
        let others = preview.alternatives.iter().map(|name| {
            let about = if name == "human" { "you, in Needs you" } else { "" };
            let is_on = Some(*name == preview.animator.to_string());
            Offer { is_on, ..Offer::new(name, about, swap(Some(name))) }
        });
        let about = format!("{} {}, this once", message.entity, message.call.method);
        let picker = Picker::new("Animator", about, others.chain(own).collect());
        if picker.offered().is_empty() {
            return Err("This step is built in, so it has no animator to swap");
        }
        self.open(Dialog::Picker(picker.into()));
        Ok(())
    }
}

/// The method and the entity that the user is looking at.
fn selected(state: &State) -> Vec<Breakpoint> {
    let waiting = || state.message().map(|message| (&message.entity, &message.call));
    let inspector = &state.inspector;
    let shown = || {
        let shown = inspector.shown.as_ref()?;
        let level = shown.view.stack.levels.get(inspector.level);
        let (entity, call, _) = shown.step();
        Some(level.map_or((entity, call), |level| (&level.entity, &level.call)))
    };
    let step = match state.focus {
        Pane::Entities => {
            return Vec::from_iter(state.entity().map(|it| Breakpoint::Entity(it.entity.clone())));
        }
        Pane::Next | Pane::Hopper => {
            let level =
                state.next.preview.as_ref().and_then(|it| it.stack.levels.get(state.next.level));
            level.map(|level| (&level.entity, &level.call)).or_else(waiting)
        }
        Pane::Timeline if state.history.selected().is_none() => waiting().or_else(shown),
        _ => shown().or_else(waiting),
    };
    step.map_or_else(Vec::new, |(entity, call)| {
        vec![
            Breakpoint::Method(entity.clone(), call.method.clone()),
            Breakpoint::Entity(entity.clone()),
        ]
    })
}
