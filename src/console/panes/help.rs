//! Every key, from the table of actions.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::frame::{Frame, middle, write};
use crate::console::actions::{BINDINGS, Binding, Scope};
use crate::console::layout::inside;
use crate::console::state::State;
use crate::console::theme::Theme;

type Section = (&'static str, &'static [Scope]);

const COLUMNS: [[Section; 2]; 2] = [
    [("The garden", &[Scope::Garden, Scope::Always]), ("Moving", &[Scope::Moving, Scope::Panes])],
    [
        ("What needs you", &[Scope::Notice, Scope::Choices, Scope::Answer, Scope::Inbox]),
        ("A chirp", &[Scope::Chirp]),
    ],
];

pub fn draw(state: &State, body: Rect, buffer: &mut Buffer) {
    let columns = COLUMNS.map(|sections| {
        let lines = sections.into_iter().flat_map(|section| lines(section, &state.theme));
        lines.skip(1).collect::<Vec<_>>()
    });
    let height = columns.iter().map(Vec::len).max().unwrap_or(0) as u16;
    let area = middle(body, 80, height + 5);
    Frame::dialog(&state.theme, area, buffer).title("Keys", "");
    let halves: [Rect; 2] =
        inside(area).inner(Margin::new(0, 1)).layout(&Layout::horizontal([Constraint::Fill(1); 2]));
    for (lines, half) in columns.iter().zip(halves) {
        write(lines, half, buffer);
    }
}

fn lines((title, scopes): Section, theme: &Theme) -> Vec<Line<'static>> {
    let bindings: Vec<_> =
        BINDINGS.iter().filter(|binding| scopes.contains(&binding.scope)).collect();
    let line = |group: &[&Binding]| {
        let keys: Vec<_> = group.iter().map(|binding| binding.key()).collect();
        Line::from(vec![
            Span::styled(format!("{:14} ", keys.join(" ")), theme.key),
            group[0].help.into(),
        ])
    };
    let heading = [Line::default(), Line::styled(title, Style::new().bold())];
    heading.into_iter().chain(bindings.chunk_by(|_, next| next.help.is_empty()).map(line)).collect()
}
