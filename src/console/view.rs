//! Draws the state.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::widgets::Widget;

use super::layout::{self, SMALLEST};
use super::panes::{
    chirp, confirm, entities, find, footer, form, header, hopper, inbox, inspector, next, picker,
    quit, reader, timeline,
};
use super::state::{Dialog, Pane, State};
use super::text::{is_unsafe, wrap};

type Draw = fn(&State, Rect, &mut Buffer);

/// Asks for the emoji form of the character before it.
const EMOJI_SELECTOR: char = '\u{fe0f}';

pub fn view(state: &State, buffer: &mut Buffer) {
    // The terminal may have been resized since the state was told.
    let whole = buffer.area.union(state.size.into()) == buffer.area;
    if whole && layout::fits(state.size) {
        console(state, buffer);
    } else {
        too_small(buffer);
    }
    for cell in &mut buffer.content {
        if cell.symbol().contains(is_unsafe) {
            cell.set_char('�');
        }
        // Terminals disagree on the width of these, and one wrong cell shifts the rest of its row.
        if cell.symbol().contains(EMOJI_SELECTOR)
            && let Some(plain) = cell.symbol().chars().next()
        {
            cell.set_char(if plain == EMOJI_SELECTOR { ' ' } else { plain });
        }
        let or_base = |colour, base: Option<Color>| match colour {
            _ if !state.colour => Color::Reset,
            Color::Reset => base.unwrap_or_default(),
            colour => colour,
        };
        cell.fg = or_base(cell.fg, state.theme.base.fg);
        cell.bg = or_base(cell.bg, state.theme.base.bg);
    }
}

fn console(state: &State, buffer: &mut Buffer) {
    let areas = layout::areas(state);
    let parts: [(Rect, Draw); 9] = [
        (areas.header, header::draw),
        (areas.of(Pane::Timeline), timeline::draw),
        (areas.of(Pane::Entities), entities::draw),
        (areas.of(Pane::Hopper), hopper::draw),
        (areas.of(Pane::Next), next::draw),
        (areas.of(Pane::Inspector), inspector::draw),
        (areas.of(Pane::Inbox), inbox::draw),
        (areas.warning, footer::warning),
        (areas.footer, footer::keys),
    ];
    for (area, draw) in parts.into_iter().filter(|(area, _)| !area.is_empty()) {
        draw(state, area, buffer);
    }
    if let Some(dialog) = &state.dialog {
        for position in areas.body.positions() {
            buffer[position].set_style(Style::reset().patch(state.theme.faint));
        }
        match dialog {
            Dialog::Chirp => chirp::draw(state, areas.body, buffer),
            Dialog::Picker(it) => picker::draw(state, it, areas.body, buffer),
            Dialog::Form(it) => form::draw(state, it, areas.body, buffer),
            Dialog::Confirm(it) => confirm::draw(state, it, areas.body, buffer),
            Dialog::Reader(it) => reader::draw(state, it, areas.reader, buffer),
            Dialog::Editor(it) => reader::editor(state, it, areas.reader, buffer),
            Dialog::Quit | Dialog::Leaving { .. } => quit::draw(state, areas.body, buffer),
        }
    }
    find::draw(state, &areas, buffer);
    footer::flash(state, areas.body, buffer);
}

fn too_small(buffer: &mut Buffer) {
    let area = buffer.area;
    let text = format!(
        "The terminal is too small: it is {}x{}, and the console needs {}x{}. Enlarge it, or press ctrl-c to quit.",
        area.width, area.height, SMALLEST.width, SMALLEST.height
    );
    let lines = wrap(text, usize::from(area.width).min(44));
    let above = usize::from(area.height).saturating_sub(lines.len()) / 2;
    for (line, row) in lines.into_iter().zip(area.rows().skip(above)) {
        line.centered().render(row, buffer);
    }
}
