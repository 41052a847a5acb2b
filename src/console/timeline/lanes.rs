//! Where each lane stands across the width at hand.
//!
//! Lanes keep still while rows scroll. If all of them have no room for headings, those of the
//! passages in view are shown. If even those have none, all stand close together, and each row
//! names its entity.

use indexmap::{IndexMap, IndexSet};
use unicode_width::UnicodeWidthStr;

use super::{Chart, Row};
use crate::model::EntityName;

/// Room for a heading.
const ROOMY: u16 = 12;
/// Room for the start of one.
const TIGHT: u16 = 8;
/// Room for an arrow with a short label on it.
const ARROW: u16 = 17;
const WIDEST: u16 = 30;
/// More lanes than this cannot be followed by eye when they move.
const FEW: usize = 8;
/// Room for a short caption to the right of the last lane.
const MARGIN: u16 = 14;
/// The same, for one that names its entity.
const NAMED_MARGIN: u16 = 26;
/// One step can send 100,000 messages. Past this many rows, only those in view choose the lanes.
const LONGEST_PASSAGES: usize = 1000;

pub struct Lanes<'a> {
    /// Columns from the left, where the outside world is at 0.
    pub columns: IndexMap<&'a EntityName, u16>,
    pub pitch: u16,
    /// Lanes that are left out, because there are too many and no row nearby touches them.
    pub hidden: usize,
}

impl<'a> Lanes<'a> {
    pub fn place(chart: &'a Chart, rows: &[&'a Row], width: u16) -> Self {
        let in_view = rows.iter().flat_map(|row| row.lanes());
        let new: IndexSet<_> = in_view.filter(|name| !chart.lanes.contains(*name)).collect();
        let (all, span) = (chart.lanes.len() + new.len(), width.saturating_sub(MARGIN).max(3));
        let near = (all > usize::from(span / ROOMY)).then(|| {
            let passages = Some(chart.passages(rows)).filter(|it| it.len() <= LONGEST_PASSAGES);
            let near = passages.into_iter().flatten().chain(rows.iter().copied());
            let mut near: IndexSet<_> = near.flat_map(Row::lanes).collect();
            near.sort_by_cached_key(|name| chart.lanes.get_index_of(*name).unwrap_or(usize::MAX));
            near
        });
        let names = near
            .filter(|near| near.len() <= usize::from(span / TIGHT).min(FEW) || all >= span.into())
            .unwrap_or_else(|| chart.lanes.iter().chain(new).collect());
        // With more lanes than columns, they start again from the left.
        let count = u16::try_from(names.len()).unwrap_or(u16::MAX).clamp(1, span - 1);
        // The outside world has no captions of its own, so its lane can be narrower.
        let first = (span / count).clamp(2, WIDEST * 2 / 3) * 7 / 8 + 1;
        let packed = span.saturating_sub(first) / (count - 1).max(1);
        let even = width.saturating_sub(first) / count;
        let pitch = packed.min(even.max(ARROW)).clamp(1, WIDEST);
        let crowded = width.saturating_sub(first + NAMED_MARGIN) / (count - 1).max(1);
        let pitch = if pitch < TIGHT { crowded.clamp(1, pitch) } else { pitch };
        let hidden = all - names.len();
        let columns = (0..count).cycle().map(|lane| first + lane * pitch);
        Self { columns: names.into_iter().zip(columns).collect(), pitch, hidden }
    }

    pub fn column(&self, lane: Option<&EntityName>) -> u16 {
        lane.and_then(|name| self.columns.get(name)).copied().unwrap_or(0)
    }

    /// Whether they are too close for each to have a heading.
    pub fn are_crowded(&self) -> bool {
        self.pitch < TIGHT
    }

    /// The last part of a name, unless another lane has the same.
    pub fn short<'n>(&self, name: &'n EntityName) -> &'n str {
        let is_shared =
            self.columns.keys().any(|other| *other != name && other.leaf() == name.leaf());
        if is_shared { name.as_str() } else { name.leaf() }
    }

    /// The whole name if it fits.
    pub fn heading<'n>(&self, name: &'n EntityName) -> &'n str {
        if self.fits(name.as_str()) { name.as_str() } else { self.short(name) }
    }

    /// What a row must call an entity, if its lane has no heading that is whole.
    pub fn reminder<'n>(&self, name: &'n EntityName) -> Option<&'n str> {
        Some(self.short(name)).filter(|short| self.are_crowded() || !self.fits(short))
    }

    fn fits(&self, heading: &str) -> bool {
        heading.width() < self.pitch.into()
    }
}
