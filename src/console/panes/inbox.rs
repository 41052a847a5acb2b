//! "Needs you": one decision or notice, and the ways to deal with it.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui_textarea::TextArea;

use super::frame::{Frame, hint, spaced, typing, write};
use crate::console::actions::{Action, Deed, Motion, Way};
use crate::console::layout::inside;
use crate::console::state::{Pane, State};
use crate::console::text::{fit, hang, paragraphs};
use crate::protocol::{AskView, AskViewKind, Urgency};

const EDITOR_LINES: usize = 8;
const REFUSAL_LINES: usize = 4;

pub struct Parts {
    pub question: Rect,
    offers: Rect,
    editor: Rect,
}

/// The height at which all of it shows, borders included.
pub fn height(state: &State, width: u16) -> u16 {
    let Some(ask) = state.inbox.current() else { return 0 };
    let width = inside(Rect::new(0, 0, width, 3)).width;
    let lines = state.inbox.page.lines.len()
        + offers(state, ask, width).len()
        + editor_lines(state, ask, width);
    u16::try_from(lines + 2).unwrap_or(u16::MAX)
}

pub fn parts(state: &State, within: Rect) -> Parts {
    let needs =
        |ask| [offers(state, ask, within.width).len(), editor_lines(state, ask, within.width)];
    let [offers, editor] = state.inbox.current().map(needs).unwrap_or_default();
    let height = usize::from(within.height);
    let editor = editor.min(height / 2);
    let offers = offers.min((height - editor).saturating_sub(1));
    let question = state.inbox.page.lines.len().min(height - editor - offers);
    let heights = [question, offers, height - question - offers]
        .map(|lines| Constraint::Length(lines as u16));
    let [question, offers, editor] = within.layout(&Layout::vertical(heights));
    Parts { question, offers, editor }
}

fn editor_lines(state: &State, ask: &AskView, width: u16) -> usize {
    if state.focus != Pane::Inbox || ask.kind == AskViewKind::Notice {
        return 0;
    }
    let lines = state.inbox.draft().into_iter().flat_map(|draft| draft.lines()).take(EDITOR_LINES);
    let rows = lines.map(|line| Span::from(line).width() / usize::from(width.max(9) - 8) + 1);
    rows.sum::<usize>().clamp(2, EDITOR_LINES)
}

/// What can be done, and why the last try was refused.
fn offers(state: &State, ask: &AskView, width: u16) -> Vec<Line<'static>> {
    let (theme, width) = (&state.theme, usize::from(width));
    let focused = state.focus == Pane::Inbox;
    let attend = state.key(Action::Attend);
    let perform = |what: String| {
        let key = state.key(Action::Perform);
        let keys = if focused { format!("{key} ") } else { format!("{attend} {key} ") };
        hang(Span::styled(keys, theme.key).into(), Span::styled(what, Style::new().bold()), width)
    };
    let mut lines = match (&ask.suggests, ask.kind) {
        (_, AskViewKind::Decision) if focused => choices(state, ask, width),
        (_, AskViewKind::Decision) => {
            let word =
                if state.inbox.draft_is_empty() { "answer" } else { "go on with your draft" };
            let choices = Span::from(ask.choices.join(" / ")).into();
            vec![fit(spaced([hint(&attend, word, theme), choices]), width)]
        }
        (Some(chirp), _) => perform(format!("{} do {}", chirp.entity, chirp.call.clipped())),
        _ if ask.failure => perform("retry from the failed step".into()),
        _ => Vec::new(),
    };
    if focused && state.inbox.is_choosing {
        lines.splice(
            ..0,
            paragraphs("Which choice does your note go with?", theme.attention, width),
        );
    }
    if !state.inbox.files().is_empty() {
        let names: Vec<_> = state.inbox.files().iter().take(20).map(|file| &*file.name).collect();
        let key = Span::styled(format!("{} ", state.key(Action::On(Deed::Files))), theme.key);
        let open = vec![key, Span::styled("open ", theme.muted), names.join(", ").into()];
        lines.insert(0, fit(open, width));
    }
    let refusal = state.inbox.refusal.iter().filter(|_| focused);
    let refusal = refusal.flat_map(|why| paragraphs(&format!("✗ {why}"), theme.failed, width));
    lines.splice(..0, refusal.take(REFUSAL_LINES));
    lines
}

fn choices(state: &State, ask: &AskView, width: usize) -> Vec<Line<'static>> {
    let mut lines = vec![Line::default()];
    for (number, choice) in (1..).zip(&ask.choices) {
        let key = if number <= 9 { format!(" {number} ") } else { " · ".into() };
        let is_picked =
            state.inbox.picked.is_some_and(|(digit, _)| digit.to_digit(10) == Some(number));
        let style = if is_picked { state.theme.ok.bold().underlined() } else { Style::new() };
        let choice = vec![
            Span::styled(key, state.theme.key.reversed()),
            " ".into(),
            Span::styled(choice, style),
            "  ".into(),
        ];
        let choice = fit(choice, width);
        match lines.last_mut() {
            Some(line) if line.width() + choice.width() <= width => line.extend(choice),
            _ => lines.push(choice),
        }
    }
    lines
}

/// The digit of the choice that is drawn there.
pub fn choice_at(state: &State, within: Rect, at: Position) -> Option<char> {
    let (ask, area) = (state.inbox.current()?, parts(state, within).offers);
    let lines = offers(state, ask, area.width);
    let line = lines.get(usize::from(at.y - area.contains(at).then_some(area.y)?))?;
    let (mut x, mut digit) = (usize::from(area.x), None);
    for span in line {
        if span.style == state.theme.key.reversed() {
            digit = span.content.trim().parse().ok();
        }
        x += span.width();
        if x > usize::from(at.x) {
            return digit;
        }
    }
    None
}

pub fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let Some(ask) = state.inbox.current() else { return };
    let (theme, inbox) = (&state.theme, &state.inbox);
    let focused = state.focus == Pane::Inbox;
    let parts = parts(state, inside(area));
    write(&offers(state, ask, parts.offers.width), parts.offers, buffer);
    if focused && ask.kind == AskViewKind::Decision {
        editor(state, ask, parts.editor, buffer);
    }

    let mut frame = Frame::pane(state, Pane::Inbox, area, buffer);
    frame.page(&inbox.page, parts.question);
    let about = match ask.kind {
        AskViewKind::Decision => format!("{} {}", ask.entity, ask.subject),
        AskViewKind::Notice => ask.entity.to_string(),
    };
    frame.title(if ask.urgency == Urgency::News { "Notice" } else { "Needs you" }, &about);
    let open = state.status.as_ref().map_or(0, |status| status.decisions + status.notices);
    let place = (inbox.asks.len() > 1)
        .then(|| format!("{} of {}", inbox.position(), open.max(inbox.asks.len())));
    let more = focused && inbox.page.lines.len() > parts.question.height.into();
    let more =
        more.then(|| hint(&state.key(Action::Move(Motion::Page(Way::Next))), "read on", theme));
    let dismiss = format!("{} {}", state.key(Action::Attend), state.key(Action::Perform));
    let dismiss =
        (!focused && ask.urgency == Urgency::News).then(|| hint(&dismiss, "dismiss", theme));
    frame.bottom(
        more.or(dismiss).unwrap_or_default(),
        Span::styled(place.unwrap_or_default(), theme.muted).into(),
    );
}

fn editor(state: &State, ask: &AskView, area: Rect, buffer: &mut Buffer) {
    let advice = match ask.choices.is_empty() {
        true => "Type your answer",
        false => "Or type a note to go with your choice",
    };
    typing(state.inbox.draft().unwrap_or(&TextArea::default()), advice, area, &state.theme, buffer);
}
