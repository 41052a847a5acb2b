//! Limits what a command may write: Landlock grants folders, and bubblewrap seals paths in them.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use landlock::{
    ABI, AccessFs, LandlockStatus, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    path_beneath_rules,
};

use crate::process::keeper::cannot_start;
use crate::process::{Cage, Layer};

/// Later versions also govern devices and sockets, which a step needs as they are.
const RULES: ABI = ABI::V3;
/// What ordinary programs write without changing anybody's files.
const DEVICES: [&str; 7] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm"];
/// With that capability, root could undo the mounts.
const BUBBLEWRAP: [&str; 7] =
    ["bwrap", "--die-with-parent", "--cap-drop", "CAP_SYS_ADMIN", "--dev-bind", "/", "/"];

/// The layers that this machine has, less those that `GARDEN_CONFINE` turns off.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Confinement {
    /// The version of its ABI.
    landlock: Option<u32>,
    /// It is used only together with Landlock.
    bubblewrap: bool,
}

impl Confinement {
    /// Whether a command can be held to the folders that its [`Cage`] makes writable.
    pub fn holds_writes(self) -> bool {
        self.landlock.is_some()
    }

    /// Whether paths in those folders can be pinned and sealed.
    pub fn seals_paths(self) -> bool {
        self.bubblewrap
    }

    pub fn layers(self) -> Vec<Layer> {
        let landlock = Layer {
            name: "landlock",
            available: self.holds_writes(),
            version: self.landlock.map(|version| format!("ABI {version}")),
            path: None,
            if_absent: "agents keep their own sandboxes and prompts, and what they write is checked \
                only afterwards. It needs Linux 5.13 or newer, and GARDEN_CONFINE not set to `none`",
        };
        let bubblewrap = Layer {
            name: "bubblewrap",
            available: self.seals_paths(),
            version: None,
            path: which::which(BUBBLEWRAP[0]).ok(),
            if_absent: "programs and configs in a writable folder are checked after a step, rather \
                than mounted read-only. It needs `bwrap`, Landlock and GARDEN_CONFINE unset",
        };
        vec![landlock, bubblewrap]
    }
}

/// The first call starts a process.
pub fn confinement() -> Confinement {
    static FOUND: LazyLock<Confinement> = LazyLock::new(|| {
        let wanted = std::env::var("GARDEN_CONFINE").unwrap_or_default();
        let landlock = (wanted != "none").then(landlock_version).flatten();
        let bubblewrap = landlock.is_some() && wanted != "landlock" && bubblewrap_works();
        Confinement { landlock, bubblewrap }
    });
    *FOUND
}

/// A restriction binds only the thread that asks for it.
fn landlock_version() -> Option<u32> {
    match std::thread::spawn(|| restrict(&[])).join().ok()?.ok()? {
        LandlockStatus::Available { effective_abi, kernel_abi } => {
            Some(kernel_abi.map_or(effective_abi as u32, i32::cast_unsigned))
        }
        _ => None,
    }
}

fn bubblewrap_works() -> bool {
    let mut probe = Command::new(BUBBLEWRAP[0]);
    probe.args(&BUBBLEWRAP[1..]).args(["sh", "-c", ":"]);
    probe.stdin(Stdio::null()).output().is_ok_and(|output| output.status.success())
}

fn restrict(writable: &[OsString]) -> Result<LandlockStatus, RulesetError> {
    let writing = AccessFs::from_write(RULES);
    let ruleset = Ruleset::default().handle_access(writing)?.create()?;
    let ruleset = ruleset.add_rules(path_beneath_rules(DEVICES, writing))?;
    Ok(ruleset.add_rules(path_beneath_rules(writable, writing))?.restrict_self()?.landlock)
}

impl Cage {
    /// How many processes stay between the keeper and the command.
    pub fn wrappers(&self) -> usize {
        self.has_mounts().into()
    }

    fn has_mounts(&self) -> bool {
        !self.sealed.is_empty()
    }

    /// The words that go before a command. Mounts come first, since Landlock forbids them.
    pub fn prefix(&self, garden: &Path) -> Vec<OsString> {
        let mut words = Vec::new();
        if self.has_mounts() {
            words.extend(BUBBLEWRAP.map(OsString::from));
            for (option, paths) in [("--bind-try", &self.pinned), ("--ro-bind-try", &self.sealed)] {
                words.extend(
                    paths.iter().flat_map(|path| [option.into(), path.into(), path.into()]),
                );
            }
        }
        words.extend([garden.into(), crate::process::KEEP.into(), "--confined".into()]);
        words.extend(self.writable.iter().map(OsString::from));
        words.push("--".into());
        words
    }
}

/// `FOLDER… -- COMMAND…`: becomes the command. It returns only if that fails.
pub fn enter_cage(args: &[OsString]) -> io::Error {
    let (writable, command) = args.split_at(args.iter().take_while(|arg| *arg != "--").count());
    match (restrict(writable), command) {
        (Ok(LandlockStatus::Available { .. }), [_, program, args @ ..]) => {
            cannot_start(program, Command::new(program).args(args).exec())
        }
        (Err(error), _) => io::Error::other(format!("cannot confine the step: {error}")),
        _ => io::Error::other("cannot confine the step"),
    }
}
