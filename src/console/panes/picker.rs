//! A line to type in, over the list that it narrows.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::frame::{Frame, raised, typing};
use crate::console::layout::inside;
use crate::console::state::{Offer, Picker, State};
use crate::console::text::fit;

const WIDTH: u16 = 68;

struct Place {
    area: Rect,
    list: Rect,
    top: usize,
}

/// Its size does not change as the list narrows.
fn place(picker: &Picker, body: Rect) -> Place {
    let listed = picker.offered().len().clamp(1, usize::from(body.height * 3 / 5)) as u16;
    let area = raised(body, WIDTH, listed + 3);
    let within = inside(area);
    let list = Rect { y: within.y + 1, height: within.height - 1, ..within };
    Place { area, list, top: (picker.highlighted + 1).saturating_sub(list.height.into()) }
}

pub fn match_at(picker: &Picker, body: Rect, at: Position) -> Option<usize> {
    let Place { list, top, .. } = place(picker, body);
    let index = list.contains(at).then(|| top + usize::from(at.y - list.y));
    index.filter(|index| *index < picker.matches().len())
}

pub fn draw(state: &State, picker: &Picker, body: Rect, buffer: &mut Buffer) {
    let (theme, Place { area, list, top }) = (&state.theme, place(picker, body));
    let shown = || picker.matches().skip(top).take(list.height.into());
    let room = usize::from(list.width);
    let widest = shown().map(|offer| offer.name.width()).max().unwrap_or(0).max(19).min(room / 2);
    let line = |offer: &Offer| {
        let mark = match offer.is_on {
            Some(true) => Span::styled("◉ ", theme.attention),
            Some(false) => Span::styled("○ ", theme.faint),
            None => "  ".into(),
        };
        let gap = " ".repeat(widest.saturating_sub(offer.name.width()) + 2);
        let about = Span::styled(format!("{gap}{}", offer.about), theme.muted);
        let mut line = fit(vec![mark, offer.name.as_str().into(), about], room - offer.key.width());
        let gap = " ".repeat(room - offer.key.width() - line.width());
        line.extend([gap.into(), Span::styled(offer.key.clone(), theme.key)]);
        line
    };
    let mut lines: Vec<_> = [Line::default()].into_iter().chain(shown().map(line)).collect();
    let found = picker.matches().len();
    lines.extend((found == 0).then(|| Line::styled("  Nothing matches.", theme.muted)));

    let mut frame = Frame::dialog(theme, area, buffer);
    frame.title(picker.title, &picker.about);
    frame.lines(&lines);
    frame.thumb(list, top, found);
    if found > 0 {
        frame.select(list.y + (picker.highlighted - top) as u16, true);
    }
    typing(
        &picker.editor,
        "Type to narrow the list",
        Rect { height: 1, ..inside(area) },
        theme,
        buffer,
    );
}
