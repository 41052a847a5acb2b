//! Whether a call that began in one text of a method can go on in another.

use super::{Method, Segment};
use crate::model::fold;

impl Method {
    /// The first place where `now` has other Haves, or other points to resume at.
    pub fn differs_in_haves(&self, now: &Self) -> Option<String> {
        let segments = self.segments.len().max(now.segments.len());
        (0..segments).find_map(|index| {
            let [was, is] = [self, now].map(|method| describe(method.segments.get(index)));
            (was != is).then(|| format!("where it had {was}, it has {is}"))
        })
    }
}

/// All of a segment's Haves that later segments depend on. Arguments and guards may change.
fn describe(segment: Option<&Segment>) -> String {
    let Some(segment) = segment else { return "its end".into() };
    let haves = segment.haves.iter().map(|have| {
        let each = if have.each.is_some() { " for each" } else { "" };
        let name = have.result.as_ref().map(|name| format!(" as {name}")).unwrap_or_default();
        format!("`do {}{each}{name}`", fold(&have.method.text))
    });
    haves.reduce(|all, next| format!("{all} and {next}")).unwrap_or_else(|| "no Have".into())
}
