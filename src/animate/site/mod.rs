//! Where a step runs, what it may write there, and what is checked after it.

mod about;
mod checks;
mod command;
mod commits;
mod exhibits;
mod gate;
mod guard;
mod inspection;
mod ledger;
mod mentions;
mod orders;
mod outputs;
mod place;
mod reach;
mod recovery;
mod restorer;
mod scope;
mod staging;
mod survey;
mod traffic;
mod turns;
mod visit;
mod witness;

use std::fmt::Display;
use std::io;
use std::path::Path;
use std::sync::Arc;

pub use exhibits::{Exhibit, Gallery, Showing};
pub use recovery::{recover, without_staged};
pub use traffic::Lot;
pub use turns::Turn;
pub use visit::run;

use self::guard::{Aside, Attempt, Guards};
use self::ledger::{Ledger, Page};
use self::traffic::Traffic;
use self::turns::Turns;
use crate::model::{EntityName, MessageId};
use crate::workspace::Trespass;

/// The most files or faults that one message names.
const NAMED: usize = 20;

/// What all steps share.
pub struct Sites {
    pub ledger: Arc<Ledger>,
    pub guards: Arc<Guards>,
    pub traffic: Traffic,
    turns: Turns,
}

impl Sites {
    pub fn new(root: &Path) -> Self {
        let (guards, traffic, turns) = Default::default();
        Self { ledger: Arc::new(Ledger::new(root)), guards, traffic, turns }
    }

    pub fn settle_aside(
        &self,
        root: &Path,
        entity: &EntityName,
        key: MessageId,
        puts_back: bool,
    ) -> io::Result<()> {
        self.ledger.visit(entity);
        let Some(aside) = self.ledger.get(key, Page::Aside)? else { return Ok(()) };
        if puts_back {
            self.guards.put_back(root, &aside)?;
        }
        self.ledger.put(key, Page::Aside, &Aside { is_reported: true, ..aside })?;
        self.ledger.shelve(entity, key)
    }

    pub fn have_shown(
        &self,
        entity: &EntityName,
        key: MessageId,
        showing: Showing,
    ) -> io::Result<()> {
        showing.now.keep(&self.ledger, key)?;
        self.ledger.shelve(entity, key)
    }
}

/// Does slow work with files away from the runtime's thread.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}

fn some_of(mut items: impl Iterator<Item = impl Display>) -> String {
    let named: Vec<_> = items.by_ref().take(NAMED).map(|item| item.to_string()).collect();
    match items.count() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

/// What was undone may have been a person's work, and a retry that passes would not say so.
fn notice(deed: &str, found: &[Trespass], attempt: &Attempt) -> Option<String> {
    let line = || {
        format!(
            "while a step of {} ran, something {deed}: {}",
            attempt.entity,
            describe(found, attempt)
        )
    };
    found.iter().any(|it| it.is_undone).then(|| line().replace('\n', " "))
}

fn describe(found: &[Trespass], attempt: &Attempt) -> String {
    let those =
        |is_undone| some_of(found.iter().filter(|it| it.is_undone == is_undone).map(|it| &it.what));
    let kept = Some(attempt.aside()).filter(|aside| attempt.root.join(aside).exists());
    let kept = kept.map(|aside| format!(", and what was written is kept in {}", aside.display()));
    let undone = Some(those(true)).filter(|undone| !undone.is_empty());
    let undone =
        undone.map(|undone| format!("{undone}; that is undone{}", kept.unwrap_or_default()));
    let left = Some(those(false)).filter(|left| !left.is_empty());
    let left = left.map(|left| format!("{left}; that is NOT undone"));
    undone.into_iter().chain(left).collect::<Vec<_>>().join(". Also ")
}
