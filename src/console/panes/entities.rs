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
use crate::protocol::{EntityState, EntityView};

const STATE_WIDTH: usize = "needs you".len();

pub fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let (tree, within) = (&state.tree, inside(area));
    let mut frame = Frame::pane(state, Pane::Entities, area, buffer);
    frame.title("Entities", "");
    if tree.nodes.is_empty() && state.status.is_some() {
        let advice = "None yet. Make one with\ngarden new NAME";
        return frame.lines(&paragraphs(advice, state.theme.muted, within.width.into()));
    }

    let height = usize::from(within.height);
    let is_selected = |node: &Node| {
        node.entity
            .zip(state.entity())
            .is_some_and(|(index, view)| tree.entities[index].entity == view.entity)
    };
    let selected = tree.nodes.iter().position(is_selected).unwrap_or(0);
    let top = selected.saturating_sub(height / 2).min(tree.nodes.len().saturating_sub(height));
    let columns = Columns::fitting(state, within.width.into());
    let lines: Vec<_> =
        tree.nodes.iter().skip(top).take(height).map(|node| columns.line(state, node)).collect();
    frame.lines(&lines);
    frame.thumb(within, top, tree.nodes.len());
    if !lines.is_empty() {
        frame.select(within.y + (selected - top) as u16, state.focus == Pane::Entities);
    }
}

struct Columns {
    name: usize,
    animator: usize,
    hopper: usize,
    /// Whether there is room to name the animators in full.
    roomy: bool,
}

impl Columns {
    fn fitting(state: &State, width: usize) -> Self {
        let widest = |text: &dyn Fn(&EntityView) -> String| {
            state.tree.entities.iter().map(|view| text(view).len()).max().unwrap_or(0)
        };
        let names =
            state.tree.nodes.iter().map(|node| 2 + 2 * node.depth + Span::from(&node.name).width());
        let hopper = widest(&|view| view.hopper.to_string());
        let left = width.saturating_sub(STATE_WIDTH + hopper + 3);
        let roomy = names.max().unwrap_or(0) + widest(&|view| animators(view, true)) <= left;
        let animator = widest(&|view| animators(view, roomy));
        Self { name: left.saturating_sub(animator), animator, hopper, roomy }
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
        let (glyph, style) = match view.state {
            EntityState::Broken => ("!", theme.failed),
            EntityState::Running => (words::spinner(state.now), theme.running),
            EntityState::Failed => ("✗", theme.failed),
            EntityState::NeedsYou => ("●", theme.attention),
            EntityState::Awaiting => ("║", theme.waiting),
            EntityState::Passive => ("○", theme.muted),
        };
        let name = vec![indent, Span::styled(glyph, style), format!(" {}", node.name).into()];
        let mut line = fit(name, self.name);
        let waiting = if view.hopper > 0 { view.hopper.to_string() } else { String::new() };
        line.extend([
            " ".repeat(self.name - line.width()).into(),
            Span::styled(format!(" {:STATE_WIDTH$}", view.state), style),
            Span::styled(
                format!(" {:1$}", animators(view, self.roomy), self.animator),
                theme.muted,
            ),
            Span::styled(format!(" {waiting:>0$}", self.hopper), Style::new().bold()),
        ]);
        line
    }
}

fn animators(view: &EntityView, roomy: bool) -> String {
    match view.animators.first() {
        _ if roomy => view.animators.iter().map(Animator::to_string).collect::<Vec<_>>().join("+"),
        Some(Animator::Python) => "py".into(),
        Some(Animator::Shell) => "sh".into(),
        first => first.map(Animator::to_string).unwrap_or_default(),
    }
}
