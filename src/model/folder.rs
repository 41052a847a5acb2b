//! The names of the files and folders that mean something in a garden.

pub const GARDEN_FILE: &str = "garden.md";
pub const ENTITY_FILE: &str = "entity.md";
pub const CONFIG_FILE: &str = "config.md";
pub const STATE_FILE: &str = "state.md";
pub const METHODS: &str = "methods";

pub const CONTRACT_SUFFIX: &str = ".prose.md";
pub const INDEX_CONTRACT: &str = "index.prose.md";
/// At the root: what contracts use, and what they produce.
pub const DEPS: &str = "deps";
pub const DIST: &str = "dist";
pub const RUNS: &str = "runs";
pub const STATE: &str = "state";

pub const HOPPER: &str = "hopper";
pub const INBOX: &str = "inbox";
pub const REPLIES: &str = "replies";
pub const WAITING: &str = "waiting";
/// The folders of an entity that the runtime keeps.
pub const ALL: [&str; 4] = [HOPPER, INBOX, REPLIES, WAITING];
/// Those of them that hold items.
pub const OF_ITEMS: [&str; 3] = [HOPPER, INBOX, WAITING];
/// At the root, with those same folders: the outbox, and what has come from other gardens.
pub const REMOTE: &str = "@remote";
/// The garden's own: the journal and the socket.
pub const PRIVATE: &str = ".garden";
/// In it: the Python worker.
pub const PYTHON: &str = "python";
/// In it: long standard error, by activation.
pub const STDERR: &str = "stderr";
/// In it: the files that were taken back from agents, by activation.
pub const ASIDE: &str = "aside";
/// In it: the texts of effects that could not be written.
pub const UNWRITTEN: &str = "unwritten";
/// In a fork: the folders outside it where its steps may work.
pub const FENCE_FILE: &str = ".garden-fork.json";
/// At the top of a repository: the worktrees that steps asked for.
pub const WORKTREES: &str = ".garden-worktrees";
/// How the name of a dropped file starts while the runtime takes it.
pub const CLAIM: &str = ".taking-";

/// Whether the runtime named this file: a place in line, or a kind, and then an ID.
pub fn is_item_file(name: &str) -> bool {
    let Some((prefix, id)) = name.strip_suffix(".md").and_then(|stem| stem.rsplit_once('-')) else {
        return false;
    };
    let is_place = prefix.len() >= 9 && prefix.bytes().all(|byte| byte.is_ascii_digit());
    let kind = prefix.split('-').next().unwrap_or_default();
    let is_kind = ["message", "frame", "return", "run", "method", "mark", "spending", "letter"]
        .contains(&kind);
    (is_place || is_kind) && id.len() == 16 && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether only an editor would name a file so: `a.md~`, `#a.md#`, `~$a.md`.
pub fn is_scratch_name(name: &str) -> bool {
    name.ends_with('~') || name.starts_with("~$") || name.starts_with('#') && name.ends_with('#')
}

/// Whether a file of this name in `hopper/` is a message from outside.
pub fn is_dropped_file(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_text = extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("txt");
    is_text && !name.starts_with('.') && !is_scratch_name(name) && !is_item_file(name)
}

/// Whether a file of this name in `hopper/` is a dropped one, before or while it is taken.
pub fn is_intake(name: &str) -> bool {
    is_dropped_file(name) || name.starts_with(CLAIM)
}

pub fn is_contract(name: &str) -> bool {
    let start = name.len().saturating_sub(CONTRACT_SUFFIX.len());
    start > 0 && name.as_bytes()[start..].eq_ignore_ascii_case(CONTRACT_SUFFIX.as_bytes())
}

/// The folder of the entity that a contract's file is.
pub fn of_contract(path: &str) -> &str {
    let stem = path.get(..path.len().saturating_sub(CONTRACT_SUFFIX.len())).unwrap_or(path);
    stem.strip_suffix("/index").unwrap_or(stem)
}

/// `YYYYMMDD-HHMMSS-xxxxxx`
pub fn is_run_folder(name: &str) -> bool {
    let is_number =
        |part: &str, length| part.len() == length && part.bytes().all(|byte| byte.is_ascii_digit());
    matches!(name.split('-').collect::<Vec<_>>()[..], [day, time, id]
        if is_number(day, 8) && is_number(time, 6) && id.bytes().all(|it| it.is_ascii_alphanumeric()))
}

/// How many digits of an ID end the name of a run folder.
pub const RUN_ID_DIGITS: usize = 6;
pub const RUN_LOG: &str = "vm.log.md";
/// In a repository or a home folder: a root that is out of the way of other files.
pub const PROSE_ROOT: &str = ".agents/prose";
/// What a service writes in its workspace, in order to fail.
pub const ERROR_FILE: &str = "__error.md";

pub fn error_text(name: &str, message: &str) -> String {
    format!("# Error: {name}\n\n{message}\n")
}

/// The name and the message of such a text.
pub fn named_error(text: &str) -> Option<(&str, &str)> {
    let (heading, message) = text.trim().split_once('\n').unwrap_or((text.trim(), ""));
    let (word, name) = heading.strip_prefix('#')?.trim_start_matches('#').split_once(':')?;
    let name = name.trim().trim_matches('`');
    (word.trim().eq_ignore_ascii_case("error") && !name.is_empty()).then(|| (name, message.trim()))
}
