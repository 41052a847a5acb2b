//! The tree of entities, with how each stands.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::frame::Frame;
use crate::console::layout::inside;
use crate::console::state::{Node, Pane, State};
use crate::console::text::{fit, paragraphs, words};
use crate::model::Animator;
use crate::protocol::{AskView, Breakpoint, EntityState, Urgency};

const STATE_WIDTH: usize = "needs you".len();
const SHORT_WIDTH: usize = "claude".len();

pub fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let (tree, within) = (&state.tree, inside(area));
    let mut frame = Frame::pane(state, Pane::Entities, area, buffer);
    frame.title("Entities", "");
    if tree.nodes.is_empty() && state.status.is_some() {
        let advice = "None yet. Make one with\ngarden new NAME";
        return frame.lines(&paragraphs(advice, state.theme.muted, within.width.into()));
    }

    let height = usize::from(within.height);
    let (top, selected) = window(state, height);
    let columns = Columns::fitting(state, within.width.into());
    let lines: Vec<_> =
        tree.nodes.iter().skip(top).take(height).map(|node| columns.line(state, node)).collect();
    frame.lines(&lines);
    frame.thumb(within, top, tree.nodes.len());
    if !lines.is_empty() {
        frame.select(within.y + (selected - top) as u16, state.focus == Pane::Entities);
    }
}

/// The first node in view, and the selected one.
fn window(state: &State, height: usize) -> (usize, usize) {
    let tree = &state.tree;
    let entity = state.entity_index();
    let selected = tree.nodes.iter().position(|node| node.entity == entity).unwrap_or(0);
    (selected.saturating_sub(height / 2).min(tree.nodes.len().saturating_sub(height)), selected)
}

pub fn entity_at(state: &State, height: usize, row: usize) -> Option<usize> {
    state.tree.nodes.get(window(state, height).0 + row)?.entity
}

/// How fully there is room to name an entity's animators.
#[derive(Clone, Copy)]
enum Naming {
    All,
    First,
    Short,
}

struct Columns {
    name: usize,
    animator: usize,
    hopper: usize,
    naming: Naming,
}

impl Columns {
    fn fitting(state: &State, width: usize) -> Self {
        let tree = &state.tree;
        let hopper =
            tree.entities.iter().map(|view| view.hopper).max().unwrap_or(0).to_string().len();
        let left = width.saturating_sub(STATE_WIDTH + hopper + 3);
        let spare = left.saturating_sub(2 + tree.widest);
        let needs = |naming| {
            let named = tree.mixes.iter().map(|mix| Span::from(animators(mix, None, naming)));
            named.map(|named| named.width()).max().unwrap_or(0)
        };
        let naming =
            [Naming::All, Naming::First].into_iter().find(|&naming| needs(naming) <= spare);
        let naming = naming.unwrap_or(Naming::Short);
        let animator = needs(naming).max(SHORT_WIDTH.min(spare));
        Self { name: left.saturating_sub(animator), animator, hopper, naming }
    }

    fn line(&self, state: &State, node: &Node) -> Line<'static> {
        let theme = &state.theme;
        let indent = Span::from("  ".repeat(node.depth.min(4)));
        let Some(view) = node.entity.map(|index| &state.tree.entities[index]) else {
            return fit(
                vec![indent, Span::styled(format!("▾ {}", node.name), theme.muted)],
                self.name,
            );
        };
        let pressing = |ask: &AskView| ask.entity == view.entity && ask.urgency != Urgency::News;
        let all_known = state.inbox.asks.last().is_some_and(|ask| ask.urgency == Urgency::News);
        let only_news = view.state == EntityState::NeedsYou
            && all_known
            && !state.inbox.asks.iter().any(pressing);
        let word = if only_news { "notice".into() } else { view.state.to_string() };
        let (glyph, style) = match view.state {
            _ if only_news => ("◆", theme.muted),
            EntityState::Broken => ("!", theme.failed),
            EntityState::Running => (words::spinner(state.now), theme.running),
            EntityState::Failed => ("✗", theme.failed),
            EntityState::NeedsYou => ("●", theme.attention),
            EntityState::Awaiting => ("║", theme.waiting),
            EntityState::Passive => ("○", theme.muted),
        };
        let breaks = state.breakpoints().iter().any(|breakpoint| {
            matches!(breakpoint, Breakpoint::Entity(it) | Breakpoint::Method(it, _) if *it == view.entity)
        });
        let breaks = Span::styled(if breaks { " ◉" } else { "" }, theme.attention);
        let name = vec![indent, Span::styled(glyph, style), " ".into(), node.name.as_str().into()];
        let mut line = fit(name, self.name.saturating_sub(breaks.width())) + breaks;
        let waiting = if view.hopper > 0 { view.hopper.to_string() } else { String::new() };
        let active = state.active().iter().find(|active| active.entity == view.entity);
        let named = animators(&view.animators, active.map(|active| &active.animator), self.naming);
        let named = fit(named, self.animator);
        line.extend([
            " ".repeat(self.name.saturating_sub(line.width())).into(),
            Span::styled(format!(" {word:STATE_WIDTH$}"), style),
            Span::styled(
                format!(" {named}{}", " ".repeat(self.animator - named.width())),
                theme.muted,
            ),
            Span::styled(format!(" {waiting:>0$}", self.hopper), Style::new().bold()),
        ]);
        line
    }
}

/// Where there is room for only one, it is the one at work.
fn animators(all: &[Animator], active: Option<&Animator>, naming: Naming) -> String {
    match (naming, active.or(all.first())) {
        (Naming::All, _) => all.iter().map(Animator::to_string).collect::<Vec<_>>().join("+"),
        (Naming::Short, Some(Animator::Python)) => "py".into(),
        (Naming::Short, Some(Animator::Shell)) => "sh".into(),
        (Naming::Short, Some(other)) => fit(other.to_string(), SHORT_WIDTH).to_string(),
        (_, first) => first.map(Animator::to_string).unwrap_or_default(),
    }
}
