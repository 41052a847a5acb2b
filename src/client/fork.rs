//! Makes a new garden, as an old one stood just before an activation.
//!
//! The runtime only hands out pages of its journal. The fork is made in a hidden folder beside its
//! place, and renamed when it is complete.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Timestamp;

use super::Options;
use super::original::Original;
use super::workdirs::{Remap, Workdirs};
use crate::animate;
use crate::contract::lower;
use crate::language::Garden;
use crate::model::{Animator, Call, EntityName, GardenPath, Item, Stage, folder};
use crate::process::sync_file_system;
use crate::protocol::Progress;
use crate::protocol::request::{Show, Status};
use crate::store::{Fork, Point};
use crate::workspace::{self, Copied, Copy, Relocation, real};

pub struct Forked {
    pub root: PathBuf,
    pub point: Point,
    pub entity: EntityName,
    pub call: Call,
    pub messages: usize,
    pub decisions: usize,
    /// Written through effects, and put back as they were.
    pub restored: Vec<GardenPath>,
    /// Written through effects and by something else.
    pub doubtful: Vec<GardenPath>,
    /// As they are now, and whether each has changed since the point.
    pub copied: Vec<(PathBuf, bool)>,
    pub left_out: Vec<(PathBuf, &'static str)>,
}

/// `options` are those of an errand in the original.
pub async fn fork(options: &Options, id: &str, place: &Path, remaps: &[Remap]) -> Result<Forked> {
    let root = &options.root;
    let home = vacancy(root, place)?;
    let remaps = remaps.iter().map(|remap| checked(root, remap)).collect::<Result<Vec<_>>>()?;
    let mut original = Original::new(options);
    let shown = original.ask(Show { id: id.into() }).await;
    let status = original.ask(Status).await;
    original.leave().await?;
    let (id, entity, call, animator, started) = match shown?.progress {
        Progress::Running(it) => (it.id, it.entity, it.call, it.animator, it.started),
        Progress::Finished { activation: it, .. } => {
            (it.id, it.entity, it.call, it.animator, it.started)
        }
    };
    let point = Point { id, started, is_human: animator == Animator::Human };
    let garden = lower::compile(&workspace::load(root), &[]).map_err(|why| anyhow!(why))?;
    let mut workdirs = Workdirs::of(root, &garden)?;
    refuse_outside(&workdirs, &remaps)?;

    let beside = home.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(&home);
    let draft = tempfile::Builder::new().prefix(".garden-fork-").tempdir_in(beside);
    let draft = draft.with_context(|| format!("cannot make a folder in {}", beside.display()))?;
    let copy = draft.path();
    let growing = status?.active.into_iter().map(|active| format!("{}.md", active.id)).collect();
    let wants = |name: &Path, found: &Metadata| is_wanted(&garden, point, &growing, name, found);
    let copying = Copy { from: root, to: copy, home: &home };
    let Copied { files, left_out } =
        animate::without_staged(root, copy, copying.run(wants)).await?;

    // Only now, so that the journal has every effect that the copy shows.
    let mut fork = Fork::new(root, copy, point)?;
    let downloaded = original.download(&mut fork.source).await;
    original.leave().await.and(downloaded)?;
    let moved = Relocation::new([(&**root, &*home)]);
    let (items, restored) = fork.rewind(&moved).await?;
    workdirs.add_items(&garden, &items);
    refuse_outside(&workdirs, &remaps)?;
    workdirs.fence(&remaps).write(copy)?;
    let messages = items.iter().filter(|item| {
        matches!(item, Item::Message(it) if !matches!(it.stage, Stage::Failed | Stage::Asked(_)))
    });
    let decisions =
        items.iter().filter(|it| matches!(it, Item::Ask(ask) if ask.kind.is_decision()));
    let (messages, decisions) = (messages.count(), decisions.count());
    let moves = remaps.iter().map(|(old, new)| (&**old, &**new));
    fork.plant(items, &Relocation::new(moves.chain([(&**root, &*home)])))?;

    moved.programs(copy)?;

    let mut copied = Vec::new();
    for (name, modified) in files {
        if kept_folder(&garden, &name).is_some() {
            moved.file(&copy.join(name))?;
        } else if !name.to_str().is_some_and(|name| restored.files.contains(&GardenPath::new(name)))
        {
            copied.push((name, modified.try_into().is_ok_and(|at| point.precedes(at))));
        }
    }
    put_in_place(draft, &home).with_context(|| format!("cannot make {}", home.display()))?;
    let is_there = |path: &GardenPath| path.under(&home).exists() || path.under(root).exists();
    let sure = restored.files.difference(&restored.doubtful).filter(|path| is_there(path));
    let (restored, doubtful) = (sure.cloned().collect(), Vec::from_iter(restored.doubtful));
    Ok(Forked {
        root: home,
        point,
        entity,
        call,
        messages,
        decisions,
        restored,
        doubtful,
        copied,
        left_out,
    })
}

fn vacancy(root: &Path, place: &Path) -> Result<PathBuf> {
    let home = real(&std::path::absolute(place).context("give a folder for the fork")?);
    let name = home.display();
    ensure!(!home.starts_with(root), "{name} is inside the garden; choose a folder outside it");
    ensure!(home.to_str().is_some(), "the path {name} is not UTF-8");
    let is_empty = fs::read_dir(&home).is_ok_and(|mut files| files.next().is_none());
    ensure!(
        is_empty || fs::symlink_metadata(&home).is_err(),
        "{name} exists and is not an empty folder; choose another"
    );
    Ok(home)
}

fn checked(root: &Path, (old, new): &Remap) -> Result<Remap> {
    let (old, new) = (real(&std::path::absolute(old)?), real(&std::path::absolute(new)?));
    ensure!(
        !old.starts_with(root),
        "--workdir: {} is in the garden, so the fork has its own copy of it",
        old.display()
    );
    ensure!(
        !new.starts_with(root),
        "--workdir: {} is in the original garden, where the fork may not work",
        new.display()
    );
    Ok((old, new))
}

fn refuse_outside(workdirs: &Workdirs, remaps: &[Remap]) -> Result<()> {
    let outside = workdirs.outside(false, remaps);
    if outside.is_empty() {
        return Ok(());
    }
    let flags: String =
        outside.iter().map(|folder| format!("\n  --workdir {}=COPY", folder.display())).collect();
    bail!(
        "the fork would share a `workdir` outside the garden with the original.\n\
         Copy it, and name the copy:{flags}"
    )
}

/// Which of an entity's runtime folders holds this.
pub(super) fn kept_folder(garden: &Garden, name: &Path) -> Option<&'static str> {
    let parent = name.parent()?;
    let kept = folder::ALL.into_iter().find(|kept| parent.ends_with(kept))?;
    let home = EntityName::new(parent.parent()?.to_str()?);
    (garden.entities.contains_key(&home) || home == EntityName::remote()).then_some(kept)
}

/// Items come from the journal, and what reached a hopper after the point stays behind.
fn is_wanted(
    garden: &Garden,
    point: Point,
    growing: &HashSet<String>,
    path: &Path,
    found: &Metadata,
) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let arrived = Timestamp::new(found.ctime(), found.ctime_nsec() as i32);
    match kept_folder(garden, path) {
        None => path != Path::new(folder::FENCE_FILE),
        Some(folder::REPLIES) => !growing.contains(&*name),
        Some(folder::HOPPER) if folder::is_dropped_file(&name) => {
            arrived.is_ok_and(|at| !point.precedes(at))
        }
        Some(_) => !folder::is_item_file(&name) && !name.starts_with('.'),
    }
}

fn put_in_place(mut draft: tempfile::TempDir, home: &Path) -> std::io::Result<()> {
    sync_file_system(draft.path())?;
    let parent = home.parent().unwrap_or(home);
    fs::create_dir_all(parent)?;
    fs::rename(draft.path(), home)?;
    draft.disable_cleanup(true);
    File::open(parent)?.sync_all()
}
