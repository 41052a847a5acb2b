//! Where a method will work, as far as that is known before it runs.

use std::convert::Infallible;
use std::path::PathBuf;

use super::setting::Key;
use super::{Entity, Method, Scope, Settings};

/// Stands for a value that is not bound yet.
const UNKNOWN: &str = "\u{fffc}";

impl Method {
    /// The `workdir` that each segment sets, up to the first name in it that is not known.
    pub fn workdirs(&self, entity: &Entity, scope: &Scope) -> Vec<PathBuf> {
        let workdirs = self.segments.iter().filter_map(|segment| {
            let Some(setting) = segment.setting(Key::Workdir) else {
                return entity.settings.workdir.clone();
            };
            let Ok(items) = setting.fill(|moustache| {
                Ok::<_, Infallible>(scope.text(moustache).unwrap_or_else(|_| UNKNOWN.into()))
            });
            let mut settings = Settings::default();
            setting.apply(items, &mut settings).ok()?;
            let is_known = |name: &&std::ffi::OsStr| !name.to_string_lossy().contains(UNKNOWN);
            Some(settings.workdir?.iter().take_while(is_known).collect())
        });
        workdirs.collect()
    }
}
