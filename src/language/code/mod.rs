//! Turns insets into code with holes, so that a value is never pasted into source.

mod listing;
mod python;
mod shell;
#[cfg(test)]
mod tests;

use self::listing::Listing;
pub use self::shell::{Demand, assignments};
use super::{Fault, Moustache, Names};
use crate::model::{Animator, Digest, GardenPath};

/// The inside of a fence, dedented.
#[derive(Clone, Debug, PartialEq)]
pub struct Inset {
    /// The fence's language, in lower case.
    pub language: String,
    /// With `\n` line ends.
    pub text: String,
    /// The line of the file on which `text` starts.
    pub line: usize,
    /// How many columns dedenting took from each line.
    pub indent: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Python,
    Sh,
    Bash,
}

/// The insets of one segment for one animator.
#[derive(Debug, PartialEq)]
pub struct Code {
    pub dialect: Dialect,
    pub file: GardenPath,
    /// A job brings one value for each, in this order.
    pub holes: Vec<Moustache>,
    /// For shell, what each hole's value must be.
    pub demands: Vec<Demand>,
    /// The line of the file on which `written` and `source` start.
    pub line: usize,
    /// The insets as they were written, with blank lines for whatever lies between them.
    pub written: String,
    /// The same lines, with a placeholder in each hole.
    pub source: String,
    /// The digits that start each Python placeholder.
    pub marker: u64,
    /// Equal digests mean equal code at the same place.
    pub digest: Digest,
}

/// The animator that reads insets in this language.
pub fn reader(language: &str) -> Option<Animator> {
    match language {
        "python" | "py" => Some(Animator::Python),
        "sh" | "shell" | "bash" => Some(Animator::Shell),
        _ => None,
    }
}

/// Joins those of `insets` that `animator` reads, and finds their holes.
pub fn prepare(
    animator: Animator,
    file: &GardenPath,
    insets: &[Inset],
    names: &Names,
) -> (Code, Vec<Fault>) {
    let insets: Vec<&Inset> =
        insets.iter().filter(|inset| reader(&inset.language).as_ref() == Some(&animator)).collect();
    let dialect = match animator {
        Animator::Python => Dialect::Python,
        _ if insets.iter().any(|inset| inset.language == "bash") => Dialect::Bash,
        _ => Dialect::Sh,
    };
    let listing = Listing::join(&insets);
    // Code cannot hold its own hash, so nothing in it is mistaken for a placeholder.
    let marker = Digest::of(&listing.text).0 | 1 << 63;
    let findings = match dialect {
        Dialect::Python => python::scan(&listing.text, names, marker),
        Dialect::Sh | Dialect::Bash => shell::scan(&listing.text, names, dialect),
    };
    let source = listing.edited(findings.edits);
    let demands = findings.holes.iter().map(|hole| hole.demand).collect();
    let (holes, faults) = listing.locate(findings.holes, findings.flaws);
    let Listing { line, text: written, .. } = listing;
    let digest = Digest::of(format!("{file}:{line}:{source}"));
    let file = file.clone();
    (Code { dialect, file, holes, demands, line, written, source, marker, digest }, faults)
}
