//! Answers for animators that guard no files yet. Their own methods of these names take precedence;
//! once those exist, remove this file and call `animate::recover` in `Runtime::open`.

use std::path::Path;

use crate::animate::{Animators, Site};
use crate::model::{EntityName, MessageId};

pub(super) trait Unguarded {
    fn exposes(&self, _: &Path) -> bool {
        false
    }
    fn forget(&self, _: &EntityName, _: MessageId) {}
    fn put_back(&self, _: &EntityName, _: MessageId) -> std::io::Result<()> {
        Ok(())
    }
    fn is_stale(&self, _: &EntityName, _: MessageId, _: &Site) -> bool {
        false
    }
}

impl Unguarded for Animators {}
