//! The activation whose output, brief, effects and source are on show.

use super::Page;
use crate::console::pull::{Inspected, Shown};
use crate::model::ActivationId;
use crate::protocol::{Progress, Refusal};

/// How much output is fetched while following its end, and how much once it is scrolled.
const FOLLOWED_BYTES: usize = 16 << 10;
const SCROLLED_BYTES: usize = 512 << 10;

#[derive(Default)]
pub struct Inspector {
    pub tab: Tab,
    pub shown: Option<Box<Shown>>,
    pub refusal: Option<Refusal>,
    /// Which call of the stack Source shows.
    pub level: usize,
    pub is_unfolded: bool,
    /// Whether the page has its tool calls in full. A zoom or a search unfolds them too.
    pub was_unfolded: bool,
    /// All of the output is wanted, and has to keep still.
    pub is_searched: bool,
    pub page: Page,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Output,
    Brief,
    Effects,
    Source,
    /// Only for a contract.
    Graph,
}

impl Tab {
    pub const ALL: [Self; 5] =
        [Self::Output, Self::Brief, Self::Effects, Self::Source, Self::Graph];

    pub fn name(self) -> &'static str {
        ["Output", "Brief", "Effects", "Source", "Graph"][self as usize]
    }
}

impl Inspector {
    /// What the user has scrolled is not taken away.
    pub fn pinned(&self) -> Option<ActivationId> {
        self.shown.as_ref().filter(|_| self.is_studied()).map(|shown| shown.id)
    }

    fn is_studied(&self) -> bool {
        self.page.scrolled.is_some() || self.is_searched || self.level > 0
    }

    pub fn bytes(&self) -> usize {
        let deep = self.tab == Tab::Output && self.is_studied();
        if deep { SCROLLED_BYTES } else { FOLLOWED_BYTES }
    }

    /// The activation on show, if asking again would add nothing or would move scrolled output.
    pub fn kept(&self) -> Option<ActivationId> {
        let shown = self.shown.as_ref().filter(|shown| shown.bytes >= self.bytes())?;
        let finished = matches!(shown.view.progress, Progress::Finished { .. });
        (finished || self.bytes() == SCROLLED_BYTES).then_some(shown.id)
    }

    pub fn take(&mut self, inspected: Inspected) {
        let (shown, refusal) = match inspected {
            Inspected::Unchanged => return,
            Inspected::Nothing => (None, None),
            Inspected::Fetched(shown) => (Some(shown), None),
            Inspected::Refused(refusal) => (None, Some(refusal)),
        };
        match (&self.shown, &shown) {
            (Some(old), Some(new)) if old.id == new.id => {
                if old.view != new.view || (self.tab == Tab::Output && old.printed != new.printed) {
                    self.page.width = None;
                }
            }
            (None, None) => self.page.width = None,
            _ => self.page.reset(),
        }
        (self.shown, self.refusal) = (shown, refusal);
    }
}
