//! Where each pane is.

use ratatui::layout::{Constraint, Layout, Margin, Rect, Size};

use super::panes;
use super::state::{Pane, State};
use crate::protocol::AskViewKind;

pub const SMALLEST: Size = Size { width: 80, height: 24 };
/// From this width the timeline can share its lines with the entities.
const WIDE: u16 = 124;
/// The least height of the hopper: one message and its continuation.
const HOPPER: u16 = 4;
/// Below this height, the inbox gives way to an inspector that has the keyboard.
const SHARED: u16 = 14;
const WIDEST_READER: u16 = 124;

/// A pane that is not on screen has an empty area.
#[derive(Default)]
pub struct Areas {
    pub header: Rect,
    pub body: Rect,
    pub warning: Rect,
    pub footer: Rect,
    /// For a dialog that is mostly text.
    pub reader: Rect,
    panes: [Rect; Pane::ALL.len()],
}

impl Areas {
    pub fn of(&self, pane: Pane) -> Rect {
        self.panes[pane as usize]
    }
}

pub fn fits(size: Size) -> bool {
    size.width >= SMALLEST.width && size.height >= SMALLEST.height
}

/// What is left of a pane within its border and padding.
pub fn inside(area: Rect) -> Rect {
    area.inner(Margin::new(2, 1))
}

/// How many rows of a pane scroll.
pub fn rows(state: &State, pane: Pane) -> usize {
    let area = inside(areas(state).of(pane));
    usize::from(match pane {
        Pane::Timeline => area.height.saturating_sub(1),
        Pane::Inbox => panes::inbox::parts(state, area).question.height,
        Pane::Inspector => state.inspector.page.parts(area)[1].height,
        Pane::Next => state.next.page.parts(area)[1].height,
        Pane::Entities | Pane::Hopper => area.height,
    })
}

/// How many rows scroll where the keyboard is.
pub fn focused_rows(state: &State) -> usize {
    match state.reader() {
        Some(_) => inside(areas(state).reader).height.into(),
        None => rows(state, state.focus),
    }
}

fn reader(state: &State, body: Rect) -> Rect {
    let most = body.height - (body.height / 20).saturating_sub(1) * 4;
    let lines = state.reader().map_or(usize::MAX, |reader| reader.page.lines.len().max(3) + 2);
    body.centered(body.width.min(WIDEST_READER).into(), (lines.min(most.into()) as u16).into())
}

pub fn areas(state: &State) -> Areas {
    use Constraint::{Fill, Length};
    let warned = state.status.as_ref().is_some_and(|status| status.troubles().next().is_some());
    let [header, body, warning, footer] = Rect::from(state.size).layout(&Layout::vertical([
        Length(1),
        Fill(1),
        Length(warned.into()),
        Length(1),
    ]));
    let mut areas =
        Areas { header, body, warning, footer, reader: reader(state, body), ..Areas::default() };
    if state.zoomed {
        areas.panes[state.focus as usize] = body;
        return areas;
    }

    let beside = |area: Rect, width| area.layout(&Layout::horizontal([Length(width), Fill(1)]));
    let above = |area: Rect, height| area.layout(&Layout::vertical([Fill(1), Length(height)]));
    let deciding = state.focus == Pane::Inbox
        && state.inbox.current().is_some_and(|ask| ask.kind == AskViewKind::Decision);
    let listed = state.tree.nodes.len().min(body.height.into()) as u16 + 2;
    let (timeline, side, lower) = if body.width >= WIDE {
        let [side, main] = beside(body, (body.width / 4).clamp(42, 56));
        let [timeline, lower] = above(main, body.height * 2 / 5 + 1);
        (timeline, side, lower)
    } else {
        let wanted = (listed + HOPPER).min(body.height / 2);
        let [timeline, lower] = above(body, wanted.max(body.height * 9 / 20 + 1));
        if deciding {
            let needed = panes::inbox::height(state, body.width);
            let [timeline, inbox] = above(body, needed.min(body.height - 5).max(lower.height));
            areas.panes[Pane::Timeline as usize] = timeline;
            areas.panes[Pane::Inbox as usize] = inbox;
            return areas;
        }
        let [side, lower] = beside(lower, (body.width * 2 / 5).clamp(38, 46));
        (timeline, side, lower)
    };

    let hopper =
        side.height.saturating_sub(listed.max(side.height / 2)).max(side.height / 3).max(HOPPER);
    let [entities, hopper] = above(side, hopper);
    let most = match state.focus {
        Pane::Inbox => lower.height,
        Pane::Inspector | Pane::Next if lower.height < SHARED => 0,
        _ => (lower.height / 2).max(6),
    };
    let needed = panes::inbox::height(state, lower.width).min(most);
    let [inspector, inbox] =
        above(lower, if needed + 3 > lower.height { lower.height } else { needed });
    let nothing = Rect::default();
    areas.panes = match state.focus {
        _ if !state.shows_next() => [timeline, entities, hopper, nothing, inspector, inbox],
        _ if body.width >= WIDE => {
            let [next, inspector] = beside(inspector, inspector.width / 2);
            [timeline, entities, hopper, next, inspector, inbox]
        }
        _ if state.hopper.is_browsed => [timeline, entities, hopper, inspector, nothing, inbox],
        Pane::Entities | Pane::Hopper => [timeline, entities, hopper, nothing, inspector, inbox],
        _ => [timeline, nothing, nothing, side, inspector, inbox],
    };
    areas
}
