//! Finds the holes in shell code. Each becomes a reference to a private variable, quoted to suit
//! its place, so the shell never parses a value as part of a command.

mod commands;
mod expansions;
mod here;
mod scanner;
mod uses;
mod values;

use self::scanner::Scanner;
pub use self::values::{Demand, assignments};
use super::Dialect;
use super::listing::Findings;
use crate::language::Names;

pub fn scan(text: &str, names: &Names, dialect: Dialect) -> Findings {
    let mut findings = Findings::default();
    let mut variables = uses::Variables::default();
    Scanner::new(text, names, dialect, &mut findings, &mut variables).script();
    variables.follow_assignments(&mut findings);
    findings
}
