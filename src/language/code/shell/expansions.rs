//! What follows a `$` or a backtick.

use super::scanner::{Quoting, Scanner, Word};
use super::values::is_name_character;

/// How far to look for the `))` that tells arithmetic from one subshell inside another.
const LOOKAHEAD: usize = 4096;

impl Scanner<'_> {
    /// Reads from after a `$`.
    pub fn expansion(&mut self, word: &mut Word, quoting: Quoting) {
        if self.is_at_hole() || self.rest().starts_with("\\{{") {
            // In `${{price}}` the dollar sign is text.
            self.findings.replace(self.at - 1..self.at, "\\$");
        } else if quoting == Quoting::Bare && self.take("'") {
            self.quoted(word, Quoting::Escaped, '\'');
        } else if self.take("{") {
            self.parameter(word, quoting);
        } else if self.take("[") {
            self.arithmetic('[', ']');
        } else if self.take("(") {
            self.parentheses();
            word.text.push('?');
        } else {
            if !self.rest().starts_with("${{") {
                self.take("$");
            }
            word.text.push('$');
        }
    }

    /// Reads arithmetic or a subshell, from after the first `(`.
    pub fn parentheses(&mut self) {
        let mut unclosed = 0;
        let inner_end = self.rest().bytes().take(LOOKAHEAD).position(|byte| {
            unclosed += i32::from(byte == b'(') - i32::from(byte == b')');
            unclosed <= 0
        });
        let doubled = |end: usize| self.rest()[end + 1..].starts_with(')');
        if self.peek() == Some('(') && inner_end.is_none_or(doubled) {
            self.arithmetic('(', ')');
        } else {
            self.commands();
        }
    }

    fn arithmetic(&mut self, open: char, close: char) {
        let mut expression = Word::default();
        self.bracketed(&mut expression, Quoting::Arithmetic, open, close);
        self.calculates(&expression);
    }

    /// Reads from after `${`.
    fn parameter(&mut self, word: &mut Word, quoting: Quoting) {
        let is_length = self.take("#");
        let is_indirect = self.take("!");
        let name = self.take_while(is_name_character);
        if is_indirect && !self.rest().starts_with('[') {
            // The variable's value is read as a name, with any subscript in it.
            self.calculates(&Word { text: name.to_owned(), holes: Vec::new() });
        }
        if self.is_at_hole() {
            let hole = self.findings.holes.len();
            self.moustache(word, quoting);
            self.findings.refuse(hole, "in the name of a variable", "use `printenv {{…}}`");
        } else if name.is_empty() && self.rest().starts_with(['@', '*', '?', '-', '$']) {
            self.next();
        }
        word.text.extend(["$", if is_length { "" } else { name }, " "]);
        if self.take("[") {
            let mut index = Word::default();
            self.bracketed(&mut index, Quoting::Bare, '[', ']');
            self.subscript(name, &index, 0..index.text.len());
        }
        let is_default = self.rest().trim_start_matches(':').starts_with(['-', '=', '?', '+']);
        if !is_default && self.take(":") {
            return self.arithmetic('{', '}');
        }
        // A pattern needs quotes of its own, even inside double quotes.
        let inner = match quoting {
            Quoting::Double | Quoting::Here if is_default => Quoting::Double,
            Quoting::Arithmetic if is_default => Quoting::Arithmetic,
            _ => Quoting::Bare,
        };
        let holes = word.holes.len();
        let is_pattern = self.rest().starts_with(['#', '%']);
        self.quoted(word, inner, '}');
        if is_pattern {
            // What is trimmed away is no part of the word.
            word.holes.truncate(holes);
        }
    }

    /// Reads from after a backtick. The shell removes a layer of backslashes before it parses the
    /// inside, so that is scanned as a text of its own, and what is found there is mapped back.
    pub fn backticks(&mut self, word: &mut Word, quoting: Quoting) {
        let mut inside = String::new();
        let mut origins = vec![self.at];
        while let Some(mut character) = self.next().filter(|&character| character != '`') {
            let is_escaped =
                |c: &char| "$`\\".contains(*c) || *c == '"' && quoting == Quoting::Double;
            if let Some(escaped) = self.peek().filter(|c| character == '\\' && is_escaped(c)) {
                self.next();
                character = escaped;
            }
            inside.push(character);
            origins.resize(inside.len() + 1, self.at);
        }
        let found = &mut *self.findings;
        let (holes, edits, flaws) = (found.holes.len(), found.edits.len(), found.flaws.len());
        let scanner = Scanner::new(&inside, self.names, self.dialect, found, self.variables);
        Scanner { depth: self.depth, ..scanner }.script();
        found.holes[holes..].iter_mut().for_each(|hole| hole.at = origins[hole.at]);
        found.flaws[flaws..].iter_mut().for_each(|flaw| flaw.at = origins[flaw.at]);
        for edit in &mut found.edits[edits..] {
            edit.range = origins[edit.range.start]..origins[edit.range.end];
            edit.text = edit.text.replace('\\', r"\\").replace('`', r"\`");
        }
        word.text.push('?');
    }
}
