//! Where each lane stands across the width at hand.

use indexmap::{IndexMap, IndexSet};
use unicode_width::UnicodeWidthStr;

use super::Row;
use crate::model::EntityName;

/// Room for a heading.
const ROOMY: u16 = 12;
/// Room for an arrow with a short label on it.
const ARROW: u16 = 17;
const WIDEST: u16 = 30;
/// Room for a short caption to the right of the last lane.
const MARGIN: u16 = 14;

pub struct Lanes<'a> {
    /// Columns from the left, where the outside world is at 0.
    pub columns: IndexMap<&'a EntityName, u16>,
    pub pitch: u16,
    /// Lanes that are left out, because there are too many and no row in view touches them.
    pub hidden: usize,
}

impl<'a> Lanes<'a> {
    pub fn place(known: &'a IndexSet<EntityName>, rows: &[&'a Row], width: u16) -> Self {
        let touched: IndexSet<_> =
            rows.iter().flat_map(|row| row.from.iter().chain(&row.to)).collect();
        let mut names: IndexSet<_> = known.iter().chain(touched.iter().copied()).collect();
        let (all, span) = (names.len(), width.saturating_sub(MARGIN));
        if all > usize::from(span / ROOMY) {
            names.retain(|name| touched.contains(name));
        }
        let count = u16::try_from(names.len()).unwrap_or(u16::MAX).max(1);
        // The outside world has no captions of its own, so its lane can be narrower.
        let first = (span / count).clamp(1, WIDEST * 2 / 3) * 7 / 8 + 1;
        let packed = span.saturating_sub(first) / (count - 1).max(1);
        let even = width.saturating_sub(first) / count;
        let pitch = packed.min(even.max(ARROW)).clamp(1, WIDEST);
        let hidden = all - names.len();
        let columns = (0..count).map(|lane| (first + lane * pitch).min(span));
        Self { columns: names.into_iter().zip(columns).collect(), pitch, hidden }
    }

    pub fn column(&self, lane: Option<&EntityName>) -> u16 {
        lane.and_then(|name| self.columns.get(name)).copied().unwrap_or(0)
    }

    /// Whether a lane's heading is too short to tell it from the others.
    pub fn cuts(&self, name: &EntityName) -> bool {
        self.pitch < ROOMY && name.leaf().width() >= self.pitch.into()
    }

    /// The whole name if it fits, and otherwise its last part.
    pub fn heading<'n>(&self, name: &'n EntityName) -> &'n str {
        let fits = name.as_str().width() < usize::from(self.pitch);
        if fits { name.as_str() } else { name.leaf() }
    }
}
