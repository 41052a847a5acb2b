//! Lines of a method that are prose by the rules, but were probably meant as statements.

use std::collections::HashMap;

use super::condition::Condition;
use super::cursor::Cursor;
use super::markdown::{HIDDEN, Kind, Page, Row};
use super::misspelt::is_misspelling;
use super::moustache::is_name_character;
use super::near_miss::AS_PROSE;
use super::operand::Operand;
use super::spelling::quoted;
use super::statement::{sees_argument, sees_clause, sees_opener};
use super::{Fault, Names, Segment, Statement, wrapped};

/// How many `do` and `have` in one line are tried as the start of its command.
const COMMANDS: usize = 4;

/// What people put before a statement, as they would in English.
const LEADS: [&str; 6] = ["otherwise", "else", "then", "first", "next", "finally"];

#[derive(Debug)]
pub struct Slip {
    pub fault: Fault,
    /// The entity (`None` for its own) and the method that must exist for it to be a slip.
    pub call: Option<(Option<Operand>, String)>,
}

impl Slip {
    fn new(row: &Row, why: &str, remedy: &str) -> Self {
        let fault = Fault::warning(row.line.place(), format!("this line is prose, {why}"));
        Self { fault: fault.suggest(format!("{remedy}; {AS_PROSE}")), call: None }
    }

    fn calling(self, entity: Option<Operand>, method: String) -> Self {
        Self { call: Some((entity, method)), ..self }
    }
}

/// The slips in a method's body, and apart from them those that are errors.
pub fn find(page: &Page, segments: &[Segment], names: &Names) -> (Vec<Slip>, Vec<Fault>) {
    let statements = segments.iter().flat_map(Segment::statements);
    let by_line: HashMap<usize, &Statement> =
        statements.flat_map(|it| (it.place.line..=it.last_line).map(move |at| (at, it))).collect();
    let (mut slips, mut errors) = (Vec::new(), Vec::new());
    for (index, row) in page.rows.iter().enumerate() {
        if by_line.contains_key(&row.line.number) {
            continue;
        }
        let above = by_line.get(&(row.line.number - 1));
        let severed = || severed(&page.rows, index, above?);
        if !matches!(row.kind, Kind::Paragraph { .. }) {
            let listed = || listed(row, names).filter(|_| row.kind == Kind::Item);
            slips.extend(severed().or_else(listed));
            continue;
        }
        let shown = row.shown.replace(HIDDEN, "");
        let text = shown.trim();
        if above.is_some() && !row.stands_out() && read(text).sees(&["and have"]) {
            let fault = Fault::new(row.line.place(), "`And have` needs its capital here");
            errors.push(fault.suggest(format!("write `And have`; {AS_PROSE}")));
            continue;
        }
        let mut below = page.rows[index + 1..].iter();
        let below = below.find(|row| !matches!(row.kind, Kind::Blank | Kind::Comment));
        let below = below.and_then(|row| by_line.get(&row.line.number));
        let mut slip = above.and_then(|it| lower_case(row, names).or_else(|| loose(row, text, it)));
        if row.stands_out() || above.is_some() {
            slip = slip
                .or_else(|| bare_condition(row, text, below?))
                .or_else(|| bad_guard(row, text, names))
                .or_else(|| missing_keyword(row, text, names))
                .or_else(|| wrong_opener(row, text, names));
        }
        slips.extend(slip.or_else(severed));
    }
    (slips, errors)
}

fn read(text: &str) -> Cursor<'_> {
    Cursor::new(text, 1, 1)
}

fn is_condition(text: &str) -> bool {
    let mut cursor = read(text);
    Condition::parse(&mut cursor, &Names::default()).is_ok() && cursor.at_end()
}

/// A condition without the `then` and the punctuation that people put after one.
fn unclosed(text: &str) -> &str {
    let is_filler = |character: char| character.is_whitespace() || ",:;".contains(character);
    let text = text.trim_end_matches(is_filler);
    match text.rsplit_once(is_filler) {
        Some((before, last)) if last.eq_ignore_ascii_case("then") => {
            before.trim_end_matches(is_filler).trim_start()
        }
        _ => text.trim_start(),
    }
}

fn lower_case(row: &Row, names: &Names) -> Option<Slip> {
    let cursor = Some(row.line.cursor()).filter(|it| !row.stands_out() && sees_opener(*it))?;
    let meant = Statement::parse(cursor, names).ok()?;
    let slip = Slip::new(row, "because it starts in lower case", "start it with a capital");
    // Two words, such as `do nothing`, are as likely to be English.
    let is_short = meant.guard.is_none() && meant.entity.is_none() && meant.args.is_empty();
    Some(if is_short { slip.calling(None, meant.method.text) } else { slip })
}

/// A clause or an argument that no comma ties to the statement above it.
fn loose(row: &Row, text: &str, above: &Statement) -> Option<Slip> {
    let head = match read(text) {
        _ if text.ends_with(['.', ':', '?', '!']) => return None,
        line if sees_argument(line) && !above.args.is_empty() => "do it with",
        line if sees_clause(line) => "do it",
        _ => return None,
    };
    let joined = format!("{head} {}", text.trim_end_matches(','));
    Statement::parse(read(&joined), &Names::default()).ok()?;
    Some(Slip::new(row, "and no part of the statement above", "end the line above with a comma"))
}

/// The end of a statement that was wrapped where its start is a statement too.
fn severed(rows: &[Row], index: usize, above: &Statement) -> Option<Slip> {
    let (row, known) = (&rows[index], above.last_line + 1 - above.place.line);
    let is_sign = |character: char| character.is_ascii_digit() || "+-,".contains(character);
    let goes_on = sees_clause(row.line.cursor()) || row.line.text.trim_start().starts_with(is_sign);
    let is_sentence = row.line.text.ends_with(['.', ':', '?', '!']);
    (goes_on && !is_sentence).then(|| wrapped::rejoined(&rows[index - known..], known))??;
    let why = "and no part of the statement above";
    Some(Slip::new(row, why, "join the lines, or break them only after a comma"))
}

fn bare_condition(row: &Row, text: &str, below: &Statement) -> Option<Slip> {
    let mut cursor = read(text);
    (below.guard.is_none() && cursor.keyword("if") && is_condition(unclosed(cursor.rest))).then(
        || {
            let why = format!("so the statement on line {} is always performed", below.place.line);
            Slip::new(row, &why, "put both on one line, with a comma between them")
        },
    )
}

/// `If`, something close to a condition, and then a whole command.
fn bad_guard(row: &Row, text: &str, names: &Names) -> Option<Slip> {
    let mut cursor = read(text);
    let rest = cursor.keyword("if").then_some(cursor.rest)?;
    let splits = rest.match_indices([' ', '\t', ',']).map(|(at, _)| rest.split_at(at + 1));
    let splits = splits.filter(|(_, command)| {
        command.starts_with(char::is_alphabetic) && read(command).sees(&["do", "have"])
    });
    splits.take(COMMANDS).find_map(|(guard, command)| {
        let remedy = mend_guard(unclosed(guard), names)?;
        let meant = Statement::parse(read(command.trim_end_matches(['.', ','])), names).ok()?;
        let slip = Slip::new(row, "because its condition does not parse", &remedy);
        Some(slip.calling(meant.entity, meant.method.text))
    })
}

fn mend_guard(guard: &str, names: &Names) -> Option<String> {
    let mut cursor = read(guard);
    let is_negated = cursor.keyword("not");
    let rest = cursor.skip_space().rest;
    let path = cursor.take_while(|character| is_name_character(character) || character == '.');
    let condition = match path.split('.').next()? {
        "" => rest.to_owned(),
        name if names.has(name) => format!("{{{{{path}}}}}{}", cursor.rest),
        _ => return None,
    };
    is_condition(&condition).then(|| match is_negated {
        true => "leave out `not`, and turn the comparison round, as with `is not`".to_owned(),
        false => format!("write {} and then the command", quoted(&format!("If {condition},"))),
    })
}

/// A Do without its `with`, or a Have without its `do`.
fn missing_keyword(row: &Row, text: &str, names: &Names) -> Option<Slip> {
    let mut cursor = read(text);
    let entity = match cursor.keyword("do") {
        true => None,
        false => Some(
            cursor.keyword("have").then(|| Operand::parse(&mut cursor, Some(names), ""))?.ok()?,
        ),
    };
    let from_method = cursor.rest;
    let method = cursor.name("").ok()?.text;
    let (why, remedy) = if entity.is_some() {
        let meant = format!("do {}", from_method.trim_end_matches(','));
        Statement::parse(read(&meant), names).ok()?;
        ("because it has no `do`", format!("put `do` before {}", quoted(&method)))
    } else {
        let _ = cursor.sign(",") || cursor.sign(":") || cursor.sign("(");
        sees_argument(cursor).then_some(())?;
        ("because it has no `with`", "write the arguments as `with name = value`".to_owned())
    };
    Some(Slip::new(row, why, &remedy).calling(entity, method))
}

/// A whole statement as an item of a list.
fn listed(row: &Row, names: &Names) -> Option<Slip> {
    let (_marker, item) = row.line.text.trim().split_once(char::is_whitespace)?;
    let item = Some(item.trim_start()).filter(|item| item.starts_with(char::is_uppercase))?;
    let meant = Statement::parse(read(item), names).ok()?;
    let slip = Slip::new(row, "because it is in a list", "take it out of the list");
    Some(slip.calling(meant.entity, meant.method.text))
}

/// A whole statement after a word such as `Otherwise`, or with its `Have` misspelt.
fn wrong_opener(row: &Row, text: &str, names: &Names) -> Option<Slip> {
    let (first, rest) = text.split_once(char::is_whitespace)?;
    let word = first.trim_end_matches([',', ':']).to_lowercase();
    let (meant, remedy) = match word.as_str() {
        "otherwise" | "else" => (
            rest.to_owned(),
            "there is no else: remove it, and guard this line too unless the one above is a Do",
        ),
        lead if LEADS.contains(&lead) => (rest.to_owned(), "remove that word"),
        slip if is_misspelling(slip, "have") => (format!("have {rest}"), "did you mean `Have`?"),
        _ => return None,
    };
    let meant = Statement::parse(read(meant.trim_start()), names).ok()?;
    let slip = Slip::new(row, &format!("because it starts with {}", quoted(first)), remedy);
    Some(slip.calling(meant.entity, meant.method.text))
}
