//! The ways in which editors, systems and people save the same file.

use std::sync::{LazyLock, Mutex};

use regex::{Captures, Regex};
use unicode_normalization::UnicodeNormalization;

use self::Change::{Backups, Line, Markdown, Name, Root, Text};
use self::Role::{Cast, Close, Code, Field, Heading, Open, Prose, Statement};

/// What a line is in the clean file.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Heading,
    Statement,
    Cast,
    Open,
    Close,
    /// Of a `settings` or `gate` inset.
    Field,
    Code,
    Prose,
}

#[derive(Clone, Copy)]
pub enum Change {
    /// To each line of a Markdown file that has one of these roles.
    Line(&'static [Role], fn(&str) -> String),
    Markdown(fn(&str) -> String),
    /// To a file of any kind.
    Text(fn(&str) -> String),
    /// To a file's path in the garden.
    Name(fn(&str) -> String),
    /// What editors leave beside a file.
    Backups,
    /// The name of the garden's own folder.
    Root(&'static str),
}

pub type Variation = (&'static str, Change);

const SPACED: &[Role] = &[Heading, Statement, Cast, Field];
const ANY: &[Role] = &[Heading, Statement, Cast, Open, Close, Field, Code, Prose];
const KEYWORDS: &str =
    r"\b(To|When|added|cron|Do|do|Have|have|And|and|or|If|is|not|with|for|each|in|after|as)\b( |$)";

/// In an order in which they can all be made at once.
pub const VARIATIONS: &[Variation] = &[
    ("decomposed accents in definitions", Line(&[Heading, Cast, Field], decomposed)),
    ("decomposed accents in uses", Line(&[Statement, Code, Prose], decomposed)),
    ("decomposed accents in folder names", Name(decomposed)),
    ("keywords in capitals", Line(&[Heading, Statement], |line| unquoted(line, keywords))),
    ("settings in capitals", Line(&[Field], |line| replace(line, r"^[^:]+", str::to_uppercase))),
    ("fence labels in capitals", Line(&[Open], str::to_uppercase)),
    ("file names in capitals", Name(capitalised)),
    ("wrapped after commas", Line(&[Statement], wrapped)),
    ("tabs between words", Line(SPACED, |line| spaced(line, "\t"))),
    ("non-breaking spaces between words", Line(SPACED, |line| spaced(line, "\u{a0}"))),
    ("indented with tabs", Line(ANY, |line| replace(line, "^ +", |it| it.replace("    ", "\t")))),
    ("curly quotes", Line(SPACED, curly)),
    ("tilde fences", Line(&[Open, Close], |line| line.replace('`', "~"))),
    ("longer fences", Line(&[Open, Close], |line| replace(line, "[`~]+", |run| run.repeat(2)))),
    (
        "braced fence labels",
        Line(&[Open], |line| replace(line, r"\w+", |it| format!(" {{.{it}}}"))),
    ),
    ("indented fences", Line(&[Open, Close, Field, Code], |line| format!("  {line}"))),
    (
        "indented with non-breaking spaces",
        Line(ANY, |line| replace(line, "^ +", |margin| margin.replace(' ', "\u{a0}"))),
    ),
    ("underlined headings", Line(&[Heading], underlined)),
    ("closing hashes", Line(&[Heading], |line| replace(line, "^#.*", |it| format!("{it} ##")))),
    ("comments", Line(&[Heading, Statement], commented)),
    ("blank lines", Line(&[Heading, Close], |line| format!("\n{line}\n\n"))),
    ("front matter", Markdown(|text| format!("---\ntitle: To do\ntags:\n- a: b\n---\n{text}"))),
    ("trailing spaces", Text(|text| text.replace('\n', "  \t\n"))),
    ("no last newline", Text(|text| text.trim_end().into())),
    ("mixed line ends", Text(|text| text.replacen('\n', "\r\n", 3))),
    ("CRLF", Text(|text| text.replace("\r\n", "\n").replace('\n', "\r\n"))),
    ("lone CR", Text(|text| replace(text, r"(^|[^\r])\n+", |it| it.replace('\n', "\r")))),
    ("a byte-order mark", Text(|text| format!("\u{feff}{text}"))),
    ("backups", Backups),
    ("an odd path", Root("My Garde\u{301}n (it's a copy) [2]")),
];

/// Each variation alone, and then all at once.
pub fn each_and_all() -> impl Iterator<Item = (&'static str, &'static [Variation])> {
    VARIATIONS.chunks(1).map(|one| (one[0].0, one)).chain([("all at once", VARIATIONS)])
}

pub fn markdown(text: &str, variations: &[Variation]) -> String {
    let vary = |(role, line): (Role, &str)| {
        variations.iter().fold(line.to_owned(), |line, (_, change)| match change {
            Line(roles, change) if roles.contains(&role) => change(&line),
            _ => line,
        }) + "\n"
    };
    let text = roles(text).map(vary).collect();
    let text = variations.iter().fold(text, |text: String, (_, change)| match change {
        Markdown(change) => change(&text),
        _ => text,
    });
    any_text(&text, variations)
}

pub fn any_text(text: &str, variations: &[Variation]) -> String {
    variations.iter().fold(text.to_owned(), |text, (_, change)| match change {
        Text(change) => change(&text),
        _ => text,
    })
}

/// The names that editors give to what they leave beside a file.
pub fn backups(name: &str) -> [String; 6] {
    ["@~", ".@.swp", "#@#", ".#@", "@.bak", "~$@"].map(|form| form.replace('@', name))
}

fn roles(text: &str) -> impl Iterator<Item = (Role, &str)> {
    let (mut inside, mut goes_on) = (None, false);
    text.lines().map(move |line| {
        let starts = |marks: &[&str]| marks.iter().any(|mark| line.trim_start().starts_with(mark));
        let role = match inside {
            Some(_) if starts(&["```"]) => Close,
            Some(role) => role,
            None if starts(&["```"]) => Open,
            None if starts(&["#"]) => Heading,
            None if starts(&["- "]) => Cast,
            None if goes_on || starts(&["Do ", "Have ", "And have ", "If {{"]) => Statement,
            None => Prose,
        };
        inside = match role {
            Open if starts(&["```settings", "```gate"]) => Some(Field),
            Open => Some(Code),
            Close => None,
            _ => inside,
        };
        goes_on = role == Statement && line.ends_with(',');
        (role, line)
    })
}

fn replace(text: &str, pattern: &str, change: impl Fn(&str) -> String) -> String {
    static COMPILED: Mutex<Vec<Regex>> = Mutex::new(Vec::new());
    let mut compiled = COMPILED.lock().unwrap();
    let known = compiled.iter().position(|it| it.as_str() == pattern).unwrap_or_else(|| {
        compiled.push(Regex::new(pattern).unwrap());
        compiled.len() - 1
    });
    compiled[known].replace_all(text, |found: &Captures| change(&found[0])).into()
}

/// A value in double quotes or backticks, or else the text up to the next.
static PIECES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(\\.|[^"\\])*"|`[^`]*`|[^"`]+"#).unwrap());

fn unquoted(line: &str, change: impl Fn(&str) -> String) -> String {
    let pieces = PIECES.find_iter(line).map(|piece| piece.as_str());
    pieces.map(|it| if it.starts_with(['"', '`']) { it.into() } else { change(it) }).collect()
}

fn decomposed(text: &str) -> String {
    text.nfd().collect()
}

fn keywords(text: &str) -> String {
    replace(text, KEYWORDS, str::to_uppercase)
}

fn wrapped(line: &str) -> String {
    let margin = &line[..line.len() - line.trim_start().len()];
    unquoted(line, |words| words.replace(", ", &format!(",\n{margin}")))
}

fn capitalised(path: &str) -> String {
    let names = r"(entity|garden|config|state)\.md$|methods/.*";
    replace(path, names, |name| name[..1].to_uppercase() + &name[1..].replace(".md", ".MD"))
}

/// A command is the shell's to read.
fn is_command(line: &str) -> bool {
    ["run:", "command:"].iter().any(|name| line.to_lowercase().starts_with(name))
}

fn spaced(line: &str, space: &str) -> String {
    let (margin, text) = line.split_at(line.len() - line.trim_start().len());
    // In a heading that is no signature, a space is part of the text.
    let is_text = text.starts_with('#')
        && !["To ", "TO ", "When ", "WHEN "].iter().any(|it| text.contains(it));
    let mark = if is_text { "# " } else { ": " };
    match is_command(text) || is_text {
        true => margin.to_owned() + &text.replacen(mark, &mark.replace(' ', space), 1),
        false => margin.to_owned() + &unquoted(text, |words| words.replace(' ', space)),
    }
}

fn curly(line: &str) -> String {
    let curl = |piece: &str| match piece.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
        Some(inside) if !is_command(line) => {
            format!("“{}”", replace(inside, "'.*'", |it| format!("‘{}’", it.trim_matches('\''))))
        }
        _ => piece.to_owned(),
    };
    PIECES.find_iter(line).map(|piece| curl(piece.as_str())).collect()
}

fn underlined(line: &str) -> String {
    let title = line.trim_start_matches('#');
    match line.len() - title.len() {
        1 => format!("{}\n=====", title.trim_start()),
        2 => format!("{}\n-----", title.trim_start()),
        _ => line.into(),
    }
}

fn commented(line: &str) -> String {
    match line {
        _ if line.ends_with(',') => line.into(),
        _ if line.starts_with('#') || line.ends_with(['=', '-']) => {
            format!("{line}\n\n<!--\n# To hide\n\nDo fail with text = hidden\n-->")
        }
        _ => format!("{line} <!-- why -->"),
    }
}
