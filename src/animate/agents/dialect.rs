//! What the driving loop needs from each kind of agent.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use rustix::process::Signal;
use serde_json::Value as Json;

use super::report::Report;
use crate::animate::{AgentWork, Stage};

/// What an agent is to do, and where.
pub struct Order<'a> {
    pub work: &'a AgentWork,
    pub stage: &'a Stage,
    pub root: &'a Path,
}

pub struct Launch {
    pub name: String,
    pub arguments: Arguments,
    pub dialect: Box<dyn Dialect>,
    /// The error when there is no such program.
    pub if_missing: String,
    /// What to do when it is logged out.
    pub login: String,
}

#[derive(Default)]
pub struct Arguments {
    pub argv: Vec<OsString>,
    pub environment: Vec<(&'static str, Option<&'static OsStr>)>,
}

impl Arguments {
    pub fn add<const N: usize>(&mut self, words: [&str; N]) {
        self.argv.extend(words.map(OsString::from));
    }

    /// Gives the flag once for each value.
    pub fn flag(&mut self, flag: &str, values: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        self.argv.extend(values.into_iter().flat_map(|value| [flag.into(), value.as_ref().into()]));
    }
}

/// One agent's way of speaking: a JSON object on each line of its standard output.
pub trait Dialect {
    fn begin(&mut self, brief: &str, report: &mut Report) {
        report.input.extend(brief.as_bytes());
        report.is_input_whole = true;
    }

    /// `None` if the event is not understood.
    fn read(&mut self, event: &Json, report: &mut Report) -> Option<()>;

    /// A line of its standard error.
    fn overhear(&mut self, _line: &str, _report: &mut Report) {}

    /// Called a few times a second, and once more when it has ended.
    fn glance(&mut self, _report: &mut Report) {}

    /// A person's answer to the request with this key. `None` is a refusal.
    fn answer(&mut self, _key: usize, _choice: Option<usize>, _report: &mut Report) {}

    /// Asks it to stop, in the way that yields its cost.
    fn interrupt(&mut self, _report: &mut Report) -> Option<Signal> {
        Some(Signal::INT)
    }

    /// Its last chance to explain an exit status.
    fn exited(&mut self, _status: i32, _report: &mut Report) {}
}

/// Empty for anything but a string.
pub fn text(field: &Json) -> &str {
    field.as_str().unwrap_or_default()
}

/// None for anything but an array.
pub fn items(field: &Json) -> impl Iterator<Item = &Json> {
    field.as_array().into_iter().flatten()
}

pub fn sum<'a>(fields: impl IntoIterator<Item = &'a Json>) -> u64 {
    fields.into_iter().filter_map(Json::as_u64).fold(0, u64::saturating_add)
}

/// What a tool's arguments say that it works on.
pub fn subject(input: &Json) -> String {
    const TELLING: [&str; 9] = [
        "command",
        "file_path",
        "filePath",
        "pattern",
        "path",
        "dir_path",
        "url",
        "query",
        "description",
    ];
    match TELLING.iter().find_map(|name| input[name].as_str()) {
        Some(subject) => subject.into(),
        None if input.is_null() => String::new(),
        None => input.to_string(),
    }
}
