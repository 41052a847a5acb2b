//! Splits a script into commands and words.

use super::scanner::{Quoting, Scanner, Word};

/// Words that a command may follow directly.
const KEYWORDS: [&str; 10] =
    ["if", "then", "elif", "else", "while", "until", "do", "!", "{", "time"];

#[derive(Default)]
pub struct Command {
    pub words: Vec<Word>,
    /// What `<<<` gives it.
    pub input: Word,
    /// How many here-documents were pending before it began.
    pub earlier_documents: usize,
}

impl Command {
    fn starts_with(&self, name: &str) -> bool {
        self.words.first().is_some_and(|word| word.text == name)
    }

    /// Inside `[[ … ]]`, operators do not end the command.
    fn is_open_test(&self) -> bool {
        self.starts_with("[[") && self.words.last().is_some_and(|word| word.text != "]]")
    }

    fn push(&mut self, word: Word) {
        if self.starts_with("function") && word.text == "{" {
            self.words.clear();
        } else if !self.words.is_empty() || !KEYWORDS.contains(&word.text.as_str()) {
            self.words.push(word);
        }
    }
}

fn ends_word(character: char) -> bool {
    " \t\n;&|()<>".contains(character)
}

impl Scanner<'_> {
    pub fn script(&mut self) {
        while self.peek().is_some() {
            self.commands();
        }
    }

    /// Reads through the `)` that closes a subshell, or to the end.
    pub fn commands(&mut self) {
        let mut command = Command { earlier_documents: self.pending.len(), ..Command::default() };
        let mut open_cases = 0_usize;
        loop {
            self.skip_blanks();
            match self.peek() {
                Some(character) if !ends_word(character) => {
                    let start = self.at;
                    let word = self.word();
                    let is_descriptor = self.rest().starts_with(['<', '>'])
                        && self.text[start..self.at].bytes().all(|byte| byte.is_ascii_digit());
                    if !is_descriptor {
                        command.push(word);
                    }
                }
                Some(_) if command.is_open_test() => _ = self.next(),
                Some('<' | '>') => self.redirection(&mut command),
                _ if self.rest().starts_with("&>") => self.at += 1,
                separator => {
                    open_cases +=
                        usize::from(command.starts_with("case") && command.words.len() > 1);
                    open_cases = open_cases.saturating_sub(command.starts_with("esac").into());
                    self.inspect(&std::mem::take(&mut command));
                    self.next();
                    match separator {
                        Some('\n') => self.here_bodies(),
                        Some('(') => self.nested(Self::parentheses),
                        // In a `case`, it ends a pattern.
                        Some(')') if open_cases == 0 => return,
                        Some(_) => {}
                        None => return,
                    }
                    command.earlier_documents = self.pending.len();
                }
            }
        }
    }

    /// Skips spaces, joined lines and a comment.
    fn skip_blanks(&mut self) {
        while self.take(" ") || self.take("\t") || self.take("\\\n") {}
        if self.peek() == Some('#') {
            self.take_while(|c| c != '\n');
        }
    }

    fn redirection(&mut self, command: &mut Command) {
        if self.take("<(") || self.take(">(") {
            self.nested(Self::commands);
        } else if self.take("<<<") {
            self.skip_blanks();
            command.input = self.word();
        } else if self.take("<<") {
            self.here_operator();
        } else {
            let duplicates = self.take(">&") || self.take("<&");
            if !duplicates && !self.take(">|") {
                self.next();
            }
            self.skip_blanks();
            let target = self.word();
            // Bash expands a target of `>&` a second time if it is not a number.
            if duplicates {
                self.calculates(&target);
            }
        }
    }

    pub fn word(&mut self) -> Word {
        let mut word = Word::default();
        let start = self.at;
        self.read(&mut word, Quoting::Bare, ends_word);
        if self.text[start..self.at].ends_with('=') && self.take("(") {
            self.nested(|scanner| scanner.array(&word.text));
        }
        self.check_range(&word, &self.text[start..self.at]);
        word
    }

    /// Reads the items of `name=(…)`.
    fn array(&mut self, assignment: &str) {
        let name = assignment.trim_end_matches(['=', '+']);
        loop {
            self.skip_blanks();
            match self.peek() {
                None | Some(')') => break,
                Some(character) if ends_word(character) => _ = self.next(),
                Some(_) => {
                    let item = self.word();
                    self.array_item(name, &item);
                }
            }
        }
        self.next();
    }
}
