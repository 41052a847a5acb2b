//! Hands values to a script, in variables.

use crate::language::code::Code;

/// What a value must be, for the shell to leave it a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Demand {
    Text,
    /// It goes into a variable that arithmetic reads, where bash would run `a[$(command)]`.
    Operand,
    /// It names a variable, or is part of such a name.
    Name,
    Integer,
}

impl Demand {
    fn objection(self, value: &str) -> Option<&'static str> {
        let digits = value.strip_prefix(['-', '+']).unwrap_or(value);
        match self {
            _ if value.contains('\0') => Some("holds a NUL character, which a shell cannot carry"),
            Self::Operand if value.contains('[') => {
                Some("goes into a variable that the shell evaluates, so it may not hold `[`")
            }
            Self::Name if !value.chars().all(is_name_character) => {
                Some("names a variable, so it may hold only letters, digits and `_`")
            }
            Self::Integer if digits.is_empty() || !digits.bytes().all(|b| b.is_ascii_digit()) => {
                Some("is used as a number, so it must be an integer")
            }
            _ => None,
        }
    }
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

pub fn variable(hole: usize) -> String {
    format!("__garden_{hole}")
}

/// Bash takes quadratic time over a word with many quotes, so a long value is assigned in pieces.
const PIECE_BYTES: usize = 8 << 10;

/// Commands that set the variables of `code`'s holes, then `extra`. They hold no line break, so
/// that a script which follows keeps its line numbers. The error says which value is unfit.
pub fn assignments(
    code: &Code,
    values: &[String],
    extra: &[(&str, &str)],
) -> Result<String, String> {
    // A shell starts with a space, a tab and a line break in IFS.
    let mut script = String::from("__garden_n=${IFS#??};");
    for (index, ((hole, demand), value)) in
        code.holes.iter().zip(&code.demands).zip(values).enumerate()
    {
        if let Some(objection) = demand.objection(value) {
            let (line, start) = (hole.place.line, &value[..value.floor_char_boundary(60)]);
            return Err(format!(
                "{}:{line}: `{{{{{}}}}}` {objection} (it is {start:?})",
                code.file, hole.name
            ));
        }
        assign(&mut script, &variable(index), value);
    }
    extra.iter().for_each(|(name, value)| assign(&mut script, name, value));
    Ok(script)
}

fn assign(script: &mut String, name: &str, mut value: &str) {
    let quote = |text: &str| text.replace('\'', r"'\''").replace('\n', "'$__garden_n'");
    let mut pieces = String::new();
    while value.len() > PIECE_BYTES {
        let (piece, rest) = value.split_at(value.floor_char_boundary(PIECE_BYTES));
        let holder = format!("__garden_p{}", rest.len());
        script.extend([&holder, "='", &quote(piece), "';"]);
        pieces.extend(["$", &holder]);
        value = rest;
    }
    script.extend([name, "=", &pieces, "'", &quote(value), "';"]);
}
