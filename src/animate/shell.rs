//! Makes a job into the script that a keeper runs.

use std::borrow::Cow;

use super::Job;
use super::step::Script;
use crate::language::code::{Code, Dialect, assignments};
use crate::process::{SCRIPT_PATH, frame};

/// The shell was started before its step was known, so the script itself says where it runs.
const EXPORT: &str = "export GARDEN_ENTITY GARDEN_RUN GARDEN_ATTEMPT GARDEN_KEY PWD;";
const WORKDIR: &str = "__garden_w";
const ENTER: &str = "cd \"${__garden_w:-$GARDEN_ROOT/$GARDEN_ENTITY}\";unset OLDPWD;";

/// The error says which value the shell cannot be given.
pub fn request(job: &Job, given: Script) -> Result<Vec<u8>, String> {
    let (code, variables) = (given.code, job.variables());
    let workdir = given.workdir().unwrap_or_default();
    let variables = variables.iter().map(|(name, value)| (*name, value.as_str()));
    let variables: Vec<_> = variables.chain([(WORKDIR, &*workdir)]).collect();
    let mut script = assignments(code, given.values, &variables)?;
    script.extend([EXPORT, ENTER, &"\n".repeat(code.line.saturating_sub(1)), &code.source]);
    let shell = if code.dialect == Dialect::Bash { "bash" } else { "sh" };
    Ok(frame::encode([shell, &script]))
}

/// Makes a shell's own complaints name the file that their line numbers are for.
pub fn name_file<'a>(stderr: &'a str, code: &Code) -> Cow<'a, str> {
    if code.dialect == Dialect::Python || !stderr.contains(SCRIPT_PATH) {
        return stderr.into();
    }
    stderr.replace(&format!("{SCRIPT_PATH}: "), &format!("{}: ", code.file)).into()
}
