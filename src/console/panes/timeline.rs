//! The timeline in its pane, with a gutter of times and runs where there is room.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::frame::{Frame, hint, hints, middle, spaced, write};
use crate::console::actions::{Action, Deed, Motion, Way};
use crate::console::layout::inside;
use crate::console::state::{Pane, State};
use crate::console::text::words;
use crate::console::timeline::{Drawing, gutter, legend};

pub fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let (theme, history, within) = (&state.theme, &state.history, inside(area));
    let below_headings =
        Rect { y: within.y + 1, height: within.height.saturating_sub(1), ..within };
    let height = usize::from(below_headings.height);
    let first = history.top(height);
    let rows: Vec<_> = history.rows().skip(first).take(height).collect();
    if rows.is_empty() {
        welcome(state, within, buffer);
    } else {
        let width = gutter::width(within.width);
        let [times, lanes] =
            within.layout(&Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)]));
        write(
            &gutter::lines(&rows, &state.zone.0, theme),
            times.intersection(below_headings),
            buffer,
        );
        Drawing { chart: &history.chart, rows: &rows, first, theme, now: state.now }
            .render(lanes, buffer);
    }

    let mut frame = Frame::pane(state, Pane::Timeline, area, buffer);
    let (about, other) = match history.run {
        Some(run) => (format!(" · run {}", run.short()), "all runs"),
        None => (" · all runs".into(), "one run"),
    };
    let (above, all) = history.extent(height, state.head());
    let place =
        history.selected().zip(history.current()).filter(|_| all > height).map(|(index, row)| {
            let percent = (above + index - first + 1) * 100 / all;
            format!(" · {} · {percent}%", words::when(row.at, state.now, &state.zone.0))
        });
    let about = about + &place.unwrap_or_default();
    let title = vec![frame.name("Timeline"), Span::styled(about, theme.muted)].into();
    if rows.is_empty() {
        return frame.top(title, Line::default());
    }
    frame.top(title, hint(&state.key(Action::OneRun), other, theme));
    frame.thumb(below_headings, above, all);
    if let Some(index) = history.selected() {
        let deeds = [
            (Deed::Retry, "retry"),
            (Deed::Cancel, "cancel"),
            (Deed::Fork, "fork"),
            (Deed::Conform, "conform"),
        ];
        let deeds = hints(state, &deeds.map(|(deed, word)| (Action::On(deed), word)), within.width);
        let is_focused = state.focus == Pane::Timeline;
        let left = if is_focused { deeds } else { legend(theme) };
        frame.bottom(left, hints(state, &[(Action::Back, "follow the newest")], within.width));
        return frame.select(below_headings.y + (index - first) as u16, is_focused);
    }
    let keys = match state.focus {
        Pane::Timeline => {
            hint(&state.key(Action::Move(Motion::Line(Way::Previous))), "select a row", theme)
        }
        _ => Line::default(),
    };
    frame.bottom(legend(theme), keys);
}

fn welcome(state: &State, area: Rect, buffer: &mut Buffer) {
    if state.status.is_none() || state.history.run.is_some() {
        return;
    }
    let theme = &state.theme;
    let next = match state.tree.entities.is_empty() {
        true => hint("garden new NAME", "makes an entity, which appears here at once", theme),
        false => spaced([
            hint(&state.key(Action::Chirp), "sends an entity its first message", theme),
            hint(&state.key(Action::Help), "lists the keys", theme),
        ]),
    };
    let lines =
        [Line::styled("Nothing has happened yet.", Style::new().bold()), Line::default(), next];
    write(&lines.map(Line::centered), middle(area, area.width, 3), buffer);
}
