//! The activation that has not run yet.

use super::{Page, Tab};
use crate::protocol::PreviewView;

#[derive(Default)]
pub struct Next {
    pub preview: Option<Box<PreviewView>>,
    pub shows_source: bool,
    /// Which call of the stack Source shows.
    pub level: usize,
    pub page: Page,
}

impl Next {
    pub const TABS: [Tab; 2] = [Tab::Brief, Tab::Source];

    pub fn tab(&self) -> Tab {
        Self::TABS[usize::from(self.shows_source)]
    }

    pub fn take(&mut self, preview: Option<Box<PreviewView>>) {
        let id = |preview: &Option<Box<PreviewView>>| preview.as_ref().map(|it| it.message.id);
        if id(&preview) != id(&self.preview) {
            self.level = 0;
            self.page.reset();
        } else if preview != self.preview || preview.is_none() {
            self.page.width = None;
        }
        self.preview = preview;
    }
}
