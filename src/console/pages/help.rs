//! Every key, from the table of actions.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::Lines;
use crate::console::actions::{Bound, Scope};
use crate::console::state::State;
use crate::console::text::fit;

const COLUMN: usize = 38;

const SECTIONS: [(&str, &[Scope]); 8] = [
    ("Stepping", &[Scope::Stepping]),
    ("The garden", &[Scope::Garden, Scope::Always]),
    ("The next or selected message", &[Scope::Message]),
    ("The selected row", &[Scope::Row]),
    ("Moving and reading", &[Scope::Moving, Scope::Paging, Scope::Panes, Scope::Text]),
    ("What needs you", &[Scope::Notice, Scope::Choices, Scope::Answer, Scope::Inbox]),
    ("A file", &[Scope::File, Scope::Editor]),
    ("A chirp", &[Scope::Chirp]),
];

/// Each section goes to the column that is shortest, so the first ones are at the top.
pub fn lines(state: &State, width: usize) -> Lines {
    let mut columns = vec![Lines::new(); (width / COLUMN).max(1)];
    let each = width / columns.len();
    for (title, scopes) in SECTIONS {
        if let Some(column) = columns.iter_mut().min_by_key(|column| column.len()) {
            column.extend((!column.is_empty()).then(Line::default));
            column.push(Span::styled(title, Style::new().bold()).into());
            column.extend(section(state, scopes));
        }
    }
    let row = |index| {
        let cells = columns
            .iter()
            .map(|column| fit(column.get(index).cloned().unwrap_or_default(), each - 1));
        cells
            .flat_map(|cell: Line| cell.clone() + Span::from(" ".repeat(each - cell.width())))
            .collect()
    };
    (0..columns.iter().map(Vec::len).max().unwrap_or(0)).map(row).collect()
}

fn section(state: &State, scopes: &[Scope]) -> Lines {
    let bound: Vec<_> =
        state.keys.all().iter().filter(|it| scopes.contains(&it.binding.scope)).collect();
    let line = |group: &[&Bound]| {
        let keys = group.iter().map(|it| it.key_or_name());
        let keys = keys.collect::<Vec<_>>().join(" ");
        let room = (COLUMN - 2).saturating_sub(group[0].binding.help.len()).min(11);
        Line::from(vec![
            Span::styled(format!("{keys:room$} "), state.theme.key),
            group[0].binding.help.into(),
        ])
    };
    bound.chunk_by(|_, next| next.binding.help.is_empty()).map(line).collect()
}
