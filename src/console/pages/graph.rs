//! A contract's nodes, the edges between them, and how each stands.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::console::state::{Course, Page, State};
use crate::console::text::{fit, paragraphs, rails, words};
use crate::model::{EntityName, GraphNode, count};
use crate::protocol::{AskViewKind, EntityState};

pub fn page(state: &State, width: usize) -> Page {
    let theme = &state.theme;
    let Some(course) = state.course() else {
        return paragraphs("This step is not part of a contract.", theme.muted, width).into();
    };
    let nodes = &course.contract.graph;
    let rails = rails::draw(nodes, width / 6);
    let indent = rails.iter().flatten().map(|(left, right)| left.width() + right.width()).max();
    let names =
        nodes.iter().map(|node| node.entity.leaf().width()).max().unwrap_or(0).min(width / 2);
    let line = |(index, node): (usize, &GraphNode)| {
        let (glyph, words, style) = standing(state, &course, &node.entity);
        let (left, right) = rails.as_ref().map(|rails| rails[index].clone()).unwrap_or_default();
        let gap = " ".repeat(indent.unwrap_or(0) - left.width() - right.width() + 1);
        let name = node.entity.leaf();
        let after: Vec<_> = node
            .after
            .iter()
            .filter_map(|&at| Some(nodes.get(at)?.entity.leaf()))
            .take(8)
            .collect();
        let after =
            (rails.is_none() && !after.is_empty()).then(|| format!("  after {}", after.join(", ")));
        let spans = vec![
            Span::styled(left, theme.muted),
            Span::styled(glyph, style),
            Span::styled(right + &gap, theme.muted),
            format!("{name}{}", " ".repeat(names.saturating_sub(name.width()) + 1)).into(),
            Span::styled(words, style),
            Span::styled(after.unwrap_or_default(), theme.muted),
        ];
        fit(spans, width)
    };
    let is_done = |node: &&GraphNode| standing(state, &course, &node.entity).0 == DONE;
    let progress = match course.run {
        Some(_) => format!("  {} of {} done", nodes.iter().filter(is_done).count(), nodes.len()),
        None => format!("  {}", count(nodes.len(), "node", "nodes")),
    };
    let name = Span::styled(course.contract.entity.leaf(), Style::new().bold());
    let heading = vec![fit(Line::from(name) + Span::styled(progress, theme.muted), width)];
    Page { heading, lines: nodes.iter().enumerate().map(line).collect(), ..Page::default() }
}

const DONE: &str = "✓";

fn standing(state: &State, course: &Course, entity: &EntityName) -> (&'static str, String, Style) {
    let theme = &state.theme;
    let is_its = |run, whose: &EntityName| Some(run) == course.run && whose == entity;
    let mut asks = state.inbox.asks.iter().filter(|ask| ask.kind == AskViewKind::Decision);
    if state.active().iter().any(|step| is_its(step.run, &step.entity)) {
        return ("▸", "running".into(), theme.running);
    } else if asks.any(|ask| is_its(ask.run, &ask.entity)) {
        return ("●", "needs you".into(), theme.attention);
    }
    let awaits = || state.tree.get(entity).is_some_and(|it| it.state == EntityState::Awaiting);
    let (glyph, word, style) = match course.nodes.get(entity) {
        Some(node) if node.open > 0 && course.is_over => ("–", "stopped", theme.muted),
        Some(node) if node.open > 0 && awaits() => ("║", "awaiting", theme.waiting),
        Some(node) if node.open > 0 => ("▷", "queued", theme.waiting),
        Some(node) if node.status == Some(0) => {
            let times = (node.calls > 1).then(|| format!("×{}", node.calls));
            let parts =
                [times, Some(words::duration(node.took)), node.spent.map(|it| it.to_string())];
            return (DONE, parts.into_iter().flatten().collect::<Vec<_>>().join(" "), theme.ok);
        }
        Some(node) if node.status.is_some() => ("✗", node.reason.unwrap_or("failed"), theme.failed),
        _ if course.run.is_none() => ("○", "", theme.muted),
        _ if !course.is_whole => ("?", "not in the history at hand", theme.muted),
        _ if course.is_over => ("–", "skipped", theme.muted),
        _ => ("○", "waits", theme.muted),
    };
    (glyph, word.into(), style)
}
