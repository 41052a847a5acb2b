//! A step's brief and source, before it runs.

use ratatui::style::Style;
use ratatui::text::Span;

use super::{brief, source};
use crate::console::state::{Page, State};
use crate::console::text::{fit, hang, paragraphs, words};

pub fn page(state: &State, width: usize) -> Page {
    let theme = &state.theme;
    let Some(preview) = &state.next.preview else {
        return paragraphs("What the running step sends will wait here.", theme.muted, width)
            .into();
    };
    if state.next.shows_source {
        return source::page(state, &preview.stack, state.next.level, &preview.source, width);
    }
    let message = &preview.message;
    let heading = vec![
        Span::styled(if message.is_held { "‖ " } else { "▷ " }, theme.attention),
        Span::styled(
            format!("{} {}", message.entity.leaf(), message.call.method),
            Style::new().bold(),
        ),
        Span::styled(format!("  {}", words::args(&message.call)), theme.muted),
    ];
    let problem = preview.problem.iter().flat_map(|why| why.lines()).flat_map(|line| {
        hang(Span::styled("✗ ", theme.failed).into(), Span::styled(line, theme.failed), width)
    });
    let heading = [fit(heading, width)].into_iter().chain(problem).collect();
    Page { heading, ..brief(&preview.brief, theme, width) }
}
