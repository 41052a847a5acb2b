//! A step whose writes are checked afterwards must have its folders to itself.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use tokio::sync::watch;

use super::place::Place;
use crate::model::folder;

/// Dropping it lets the next steps in.
#[derive(Debug)]
pub struct Turn {
    _held: watch::Sender<()>,
}

struct Claim {
    number: u64,
    folders: Vec<PathBuf>,
    targets: Vec<PathBuf>,
    is_checked: bool,
    /// It closes when the turn is over.
    held: watch::Receiver<()>,
}

/// In the order that they were asked for.
#[derive(Default)]
pub struct Turns {
    claims: RefCell<Vec<Claim>>,
    made: Cell<u64>,
}

/// A worktree is no part of the checkout that it lies in.
fn holds(outer: &Path, inner: &Path) -> bool {
    inner.strip_prefix(outer).is_ok_and(|rest| rest.iter().all(|name| name != folder::WORKTREES))
}

impl Turns {
    pub async fn take(&self, folders: &[PathBuf], place: &Place) -> Turn {
        let (targets, is_checked) = (&place.targets, place.is_checked());
        let (sender, held) = watch::channel(());
        let number = self.made.replace(self.made.get() + 1);
        self.claims.borrow_mut().push(Claim {
            number,
            folders: folders.into(),
            targets: targets.clone(),
            is_checked,
            held,
        });
        let overlap = |ours: &[PathBuf], theirs: &[PathBuf]| {
            ours.iter().any(|our| theirs.iter().any(|their| holds(our, their) || holds(their, our)))
        };
        loop {
            let mut held = {
                let mut claims = self.claims.borrow_mut();
                claims.retain(|claim| claim.held.has_changed().is_ok());
                let rival = claims.iter().rfind(|claim| {
                    let shares_folders =
                        (is_checked || claim.is_checked) && overlap(folders, &claim.folders);
                    claim.number < number && (shares_folders || overlap(targets, &claim.targets))
                });
                let Some(rival) = rival else { return Turn { _held: sender } };
                rival.held.clone()
            };
            _ = held.changed().await;
        }
    }
}
