//! Looks for what contracts need of this machine. Nothing is run, and no value is read out.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value as Json;

use super::read_text;
use crate::language::{Need, quoted};
use crate::model::{folder, limit, unmarked};

/// Each under the root, and under the home folder.
const SKILLS: [&str; 6] = [
    "skills",
    ".agents/skills",
    ".claude/skills",
    ".codex/skills",
    ".gemini/skills",
    ".config/opencode/skills",
];
const MCP_SETTINGS: [&str; 6] = [
    ".mcp.json",
    ".claude.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    "opencode.json",
    ".config/opencode/opencode.json",
];

/// Why the need is not met for the garden at `root`.
pub fn lack(root: &Path, need: &Need) -> Option<String> {
    let (is_met, name, kind, why) = match need {
        Need::Program(name) => {
            (name == "garden" || which::which(name).is_ok(), name, "tool", "is not on the PATH")
        }
        Need::McpServer(name) => {
            let is_met = places(root, &MCP_SETTINGS).any(|file| names_server(&file, name));
            (is_met, name, "MCP server", "is in no agent's settings, and not in .mcp.json")
        }
        Need::Skill(name) => {
            let bare = name.rsplit(':').next().unwrap_or(name);
            let forms = [name.clone(), name.replace(':', "/"), bare.to_owned()];
            let has_it = |skills: PathBuf| forms.iter().any(|form| skills.join(form).is_dir());
            let why = "is not installed in skills/, .agents/skills/ or an agent's own";
            (places(root, &SKILLS).any(has_it), name, "skill", why)
        }
        Need::Variable(name) => {
            let is_set = env::vars_os().any(|(set, value)| set == **name && !value.is_empty());
            (is_set, name, "variable", "is not set")
        }
        Need::FinishedRun(id) => (is_finished(root, id), id, "run", "is no finished run in runs/"),
    };
    (!is_met).then(|| format!("the {kind} {} {why}", quoted(name)))
}

fn places(root: &Path, names: &[&str]) -> impl Iterator<Item = PathBuf> {
    // The repository, if the root is its `.agents/prose`.
    let repository = root.ancestors().find(|folder| folder.join(".git").exists());
    let tops = [Some(root.to_owned()), repository.map(Path::to_owned), env::home_dir()];
    tops.into_iter().flatten().flat_map(move |top| names.iter().map(move |name| top.join(name)))
}

fn names_server(file: &Path, name: &str) -> bool {
    let Ok(text) = read_text(file, limit::PROGRAM_BYTES) else { return false };
    let tables = [format!("[mcp_servers.{name}]"), format!("[mcp_servers.\"{name}\"]")];
    match serde_json::from_str::<Json>(unmarked(&text)) {
        Ok(settings) => ["mcpServers", "mcp"].iter().any(|key| !settings[key][name].is_null()),
        Err(_) => text.lines().any(|line| tables.iter().any(|it| line.trim().starts_with(it))),
    }
}

fn is_finished(root: &Path, id: &str) -> bool {
    let log = || fs::read_to_string(root.join(folder::RUNS).join(id).join(folder::RUN_LOG)).ok();
    let is_end = |line: &str| line.starts_with("---end") || line.starts_with("---test PASS");
    folder::is_run_folder(id) && log().is_some_and(|log| log.lines().last().is_some_and(is_end))
}
