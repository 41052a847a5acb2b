//! The copies in which trials run.

use std::fs::{self, Metadata, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use tempfile::TempDir;

use crate::animate;
use crate::client::fork::kept_folder;
use crate::client::workdirs::{Remap, Workdirs};
use crate::language::Garden;
use crate::model::{Account, Budget, EntityName, Item, Ledger, Period, Spent, folder};
use crate::protocol::request::Typed;
use crate::store;
use crate::workspace::{Copy, Relocation, real};

/// The garden with one of the animators.
pub struct Side {
    pub animator: String,
    pub entity: EntityName,
    pub swaps: Vec<(String, String)>,
    pub garden: Garden,
}

pub struct Plot {
    pub side: Side,
    /// All that the trial may write.
    pub top: PathBuf,
    /// The garden and then each `workdir` outside it, with its copy.
    pub copies: Vec<Remap>,
}

pub struct Scratch {
    pub plots: Vec<Plot>,
    folder: TempDir,
}

impl Plot {
    pub fn root(&self) -> &Path {
        &self.copies[0].1
    }

    pub fn inward(&self) -> Relocation {
        Relocation::new(self.copies.iter().map(|(old, new)| (&**old, &**new)))
    }

    pub fn outward(&self) -> Relocation {
        Relocation::new(self.copies.iter().map(|(old, new)| (&**new, &**old)))
    }
}

impl Scratch {
    pub async fn make(
        root: &Path,
        sides: Vec<Side>,
        workdirs: &Workdirs<'_>,
        message: &Typed,
    ) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        let folder = builder.prefix("garden-conform-").permissions(Permissions::from_mode(0o700));
        let folder = folder.tempdir().context("cannot make a scratch folder")?;
        let mut scratch = Self { plots: Vec::new(), folder };
        let outside = workdirs.outside(true, &[]);
        for folder in &outside {
            ensure!(
                !root.starts_with(folder),
                "the `workdir` {} holds the garden, so it cannot be copied beside it",
                folder.display()
            );
        }
        let spenders = sides.iter().filter(|side| !side.garden.agent_segments.is_empty()).count();
        let ledger = day_share(root, &sides[0], spenders);
        for (index, side) in sides.into_iter().enumerate() {
            let top = real(scratch.folder.path()).join(index.to_string());
            let copies = [root].into_iter().chain(outside.iter().map(|folder| &**folder));
            let place = |(index, old): (usize, &Path)| {
                (
                    old.to_owned(),
                    top.join(index.to_string()).join(old.file_name().unwrap_or_default()),
                )
            };
            let plot = Plot { side, copies: copies.enumerate().map(place).collect(), top };
            match scratch.plots.first() {
                None => copy_original(&plot, message).await?,
                // From the first, so that all start alike even while the original changes.
                Some(first) => {
                    for ((_, from), (_, to)) in first.copies.iter().zip(&plot.copies) {
                        Copy { from, to, home: to }.run(|_, _| true).await?;
                    }
                }
            }
            fs::create_dir(plot.top.join("tmp"))?;
            workdirs.fence(&plot.copies[1..]).write(plot.root())?;
            ledger.iter().try_for_each(|ledger| store::write_item(plot.root(), ledger))?;
            scratch.plots.push(plot);
        }
        scratch.plots.iter().try_for_each(|plot| plot.inward().programs(plot.root()))?;
        Ok(scratch)
    }
}

/// Without waiting work, and with only the replies that the message names.
async fn copy_original(plot: &Plot, message: &Typed) -> Result<()> {
    let wants = |path: &Path, _: &Metadata| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut texts = message.args.iter().map(|(_, value)| value).chain([&message.statement]);
        kept_folder(&plot.side.garden, path)
            .is_none_or(|kept| kept == folder::REPLIES && texts.any(|text| text.contains(&*name)))
    };
    let (from, to) = &plot.copies[0];
    animate::without_staged(from, to, Copy { from, to, home: to }.run(wants)).await?;
    for (from, to) in &plot.copies[1..] {
        fs::create_dir_all(to)?;
        Copy { from, to, home: to }.run(|_, _| true).await?;
    }
    Ok(())
}

/// Today's spending, with the other trials' shares of what is left counted as spent.
fn day_share(root: &Path, side: &Side, spenders: usize) -> Option<Item> {
    let limit = side.garden.limits.daily_budget?;
    let (id, period) =
        (Ledger::day_id(), Period::Day(TimeZone::system().to_datetime(Timestamp::now()).date()));
    let found = store::day_ledger(root, side.garden.homes());
    let mut ledger = found.filter(|ledger| ledger.period == period).unwrap_or_else(|| {
        let (spent, forgiven, overlooked) = Default::default();
        Ledger { id, entity: side.entity.clone(), period, spent, forgiven, overlooked }
    });
    let left = Account { ledger: id, limit, name: String::new() }.remainder(&ledger).max(0.0);
    let others = left - left / spenders.max(1) as f64;
    ledger.spent = ledger.spent
        + match limit {
            Budget::Dollars(_) => Spent { usd: others, ..Spent::default() },
            Budget::Tokens(_) => Spent { tokens: others.ceil() as u64, ..Spent::default() },
        };
    Some(Item::Ledger(ledger.into()))
}

impl Drop for Scratch {
    /// A step may have left folders that cannot be emptied as they are.
    fn drop(&mut self) {
        let mut folders = vec![self.folder.path().to_owned()];
        while let Some(folder) = folders.pop() {
            _ = fs::set_permissions(&folder, Permissions::from_mode(0o700));
            let files = fs::read_dir(folder).into_iter().flatten().flatten();
            let inner = files.filter(|file| file.file_type().is_ok_and(|kind| kind.is_dir()));
            folders.extend(inner.map(|file| file.path()));
        }
    }
}
