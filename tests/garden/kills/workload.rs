//! The garden under test, what each job in it must leave, and the records that its steps keep.

use std::fs;

use include_dir::include_dir;
use tempfile::TempDir;

use crate::scripted::commit_all;
use crate::support::Garden;

/// The entities with a `done` file. The gate of the last sees effects that are not committed.
pub const RECORDERS: [&str; 4] = ["boss", "hands", "clerk", "checked"];
const LINKS: usize = 20;

/// A method of `boss`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Chain,
    Join,
    Retry,
    Gate,
    Shell,
    Once,
    Decide,
    Agent,
    Branch,
}

impl Kind {
    pub fn all() -> Vec<Self> {
        use Kind::*;
        // An agent that is not confined is blamed for the files that the test drops meanwhile.
        let agents =
            promptran::internals::process::confinement().holds_writes().then_some([Agent, Branch]);
        let code = [Chain, Join, Retry, Gate, Shell, Once, Decide];
        code.into_iter().chain(agents.into_iter().flatten()).collect()
    }

    pub fn method(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Each step of job `j`, with what it must have seen. A decision's result is left out.
    pub fn steps(self, j: usize) -> Vec<(String, String)> {
        let plain = |name: String| (name, String::new());
        let close = |result: &str| (format!("close.{j}"), result.to_owned());
        let own = format!("{}.{j}", self.method());
        match self {
            Self::Chain => {
                let state = |n: usize| format!("{}{n}", "x".repeat(n % 3));
                let link = |n: usize| {
                    let found = n.checked_sub(1).map_or("-".into(), state);
                    let [call, sent] = ["call", "sent"].map(|it| plain(format!("{it}.{j}.{n}")));
                    [(format!("chain.{j}.{n}"), found), call, sent]
                };
                let last = format!("call.{j}.{}", LINKS - 1);
                (0..LINKS).flat_map(link).chain([close(&last)]).collect()
            }
            Self::Join => {
                let each = (0..5).map(|i| format!("each.{j}.{i}"));
                let short: Vec<_> = each.chain([format!("timer.{j}")]).collect();
                let joined = close(&format!("{} 20000", short.join(" ")));
                short.into_iter().chain([format!("long.{j}")]).map(plain).chain([joined]).collect()
            }
            Self::Retry | Self::Gate => vec![close(&own), plain(own)],
            Self::Shell => vec![plain(own), plain(format!("chirped.{j}")), close("kept")],
            Self::Once | Self::Agent | Self::Branch => vec![plain(own), close("kept")],
            Self::Decide => Vec::new(),
        }
    }
}

/// With the folder of the trace, which lies where even a confined step may write.
pub fn garden() -> (Garden, TempDir) {
    let garden = Garden::empty();
    include_dir!("$CARGO_MANIFEST_DIR/tests/garden/kills/garden").extract(&garden.root).unwrap();
    let witness = TempDir::new_in("/dev/shm").unwrap();
    std::os::unix::fs::symlink(witness.path(), garden.path("../witness")).unwrap();
    for entity in RECORDERS {
        garden.write(&format!("{entity}/witness.py"), include_str!("witness.py"));
    }
    garden.write("../witness.sh", include_str!("witness.sh"));
    garden.write("../agent.sh", include_str!("agent.sh"));
    garden.write("../witness/trace", "");
    garden.write("../repository/src/keep", "kept");
    garden.write("../repository/src/work", "none");
    commit_all(&garden.path("../repository"));
    garden.run(&["check"]).exits(0);
    (garden, witness)
}

pub fn trace(garden: &Garden) -> String {
    garden.read("../witness/trace")
}

pub fn trace_length(garden: &Garden) -> u64 {
    fs::metadata(garden.path("../witness/trace")).unwrap().len()
}

/// The name and nonce of each line of the trace that starts with this word.
pub fn traced<'a>(trace: &'a str, word: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    trace.lines().filter_map(move |line| line.strip_prefix(word)?.trim().split_once(' '))
}

pub fn done(garden: &Garden) -> [String; 4] {
    RECORDERS.map(|entity| garden.read(&format!("{entity}/done")))
}

/// `chain`, for the step `chain.3.7`.
pub fn kind_of(step: &str) -> &str {
    step.split('.').next().unwrap()
}
