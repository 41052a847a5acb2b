//! What the runtime checks after an animator succeeds.

/// A segment's `gate` insets, filled in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gate {
    /// In written order.
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    pub test: Test,
    /// The line as a person would read it, with its values: `wrote: notes.md`.
    pub written: String,
    /// Its inset's `because`.
    pub because: Option<String>,
}

/// Globs and paths are relative to the working folder. A value in a glob or a regular expression
/// has been escaped, so it matches only itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    Wrote(String),
    Unchanged(String),
    Exists(String),
    Absent(String),
    /// A shell command, with a value for each of its holes.
    Run {
        code: std::sync::Arc<super::code::Code>,
        values: Vec<String>,
    },
    Matches(String),
    Schema(String),
    /// A list of [`Output`]s, whose texts replace the step's own output.
    Outputs(String),
}

/// One that a step leaves as `NAME.md` in its working folder.
#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    pub name: String,
    pub is_optional: bool,
}

const NO_OUTPUTS: &str = "(none)";

impl Output {
    pub fn file(&self) -> String {
        format!("{}.md", self.name)
    }

    /// Reads `a, b?`, in which `b` is optional.
    pub(super) fn list(text: &str) -> Result<Vec<Self>, String> {
        let output = |written: &str| {
            let name = written.strip_suffix('?').unwrap_or(written);
            match !name.is_empty() && name.chars().all(super::is_name_character) {
                true => Ok(Self { name: name.into(), is_optional: name != written }),
                false => Err(format!("{} cannot name an output", super::spelling::quoted(name))),
            }
        };
        text.split(',').map(str::trim).filter(|it| *it != NO_OUTPUTS).map(output).collect()
    }
}

impl Gate {
    /// `None` unless it has an `outputs` check.
    pub fn outputs(&self) -> Option<Vec<Output>> {
        let lists = self.checks.iter().filter_map(|check| match &check.test {
            Test::Outputs(list) => Output::list(list).ok(),
            _ => None,
        });
        lists.reduce(|first, second| [first, second].concat())
    }

    /// The check for these names, each with whether it is optional.
    pub fn outputs_line<'a>(outputs: impl Iterator<Item = (&'a str, bool)>) -> String {
        let written = |(name, is_optional)| format!("{name}{}", if is_optional { "?" } else { "" });
        let list = outputs.map(written).collect::<Vec<_>>().join(", ");
        format!("outputs: {}", if list.is_empty() { NO_OUTPUTS } else { &list })
    }
}
