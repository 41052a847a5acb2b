//! Here-documents.

use std::ops::Range;

use super::scanner::{Quoting, Scanner, Word};

/// Stands in for a quoted delimiter, which might not be a word without its quotes.
const DELIMITER: &str = "^garden-end";

pub struct HereDocument {
    delimiter: String,
    /// Where the delimiter is written.
    range: Range<usize>,
    strips_tabs: bool,
    /// A shell reads the body as its script.
    pub is_script: bool,
}

impl Scanner<'_> {
    /// Reads the delimiter, from after `<<`.
    pub fn here_operator(&mut self) {
        let strips_tabs = self.take("-");
        self.take_while(|c| c == ' ' || c == '\t');
        let (start, edits) = (self.at, self.findings.edits.len());
        // Nothing inside a delimiter is edited, or opens a here-document of its own.
        let pending = std::mem::take(&mut self.pending);
        let Word { text: delimiter, holes } = self.word();
        self.findings.edits.truncate(edits);
        self.pending = pending;
        for (_, hole) in holes {
            self.findings.refuse(hole, "in a here-document's delimiter", "use a fixed word");
        }
        let range = start..self.at;
        self.pending.push(HereDocument { delimiter, range, strips_tabs, is_script: false });
    }

    /// Reads the bodies that start here.
    pub fn here_bodies(&mut self) {
        for document in std::mem::take(&mut self.pending) {
            let (text, start) = (self.text, self.at);
            let closing = self.find_closing(&document);
            let after = closing.clone().unwrap_or(self.at..self.at);
            let mut body = Word::default();
            (self.text, self.at) = (&text[..after.start], start);
            if text[document.range.clone()].contains(['\'', '"', '\\']) {
                self.quoted_body(&mut body, &document, closing);
            } else {
                self.read(&mut body, Quoting::Here, |_| false);
            }
            (self.text, self.at) = (text, after.end);
            if document.is_script {
                self.runs_as_code(&body, "a shell");
            }
        }
    }

    /// Where the delimiter closes the body.
    fn find_closing(&mut self, document: &HereDocument) -> Option<Range<usize>> {
        while self.peek().is_some() {
            self.take_while(|c| c == '\t' && document.strips_tabs);
            let start = self.at;
            if self.take_while(|c| c != '\n') == document.delimiter {
                return Some(start..self.at);
            }
            self.next();
        }
        None
    }

    /// Nothing expands under a quoted delimiter. So a body with holes is given a plain delimiter,
    /// and all else in it that would then expand is escaped.
    fn quoted_body(
        &mut self,
        body: &mut Word,
        document: &HereDocument,
        closing: Option<Range<usize>>,
    ) {
        let mut specials = Vec::new();
        while self.peek().is_some() {
            if !self.moustache(body, Quoting::Here) && matches!(self.next(), Some('$' | '`' | '\\'))
            {
                specials.push(self.at - 1..self.at);
            }
        }
        if body.holes.is_empty() {
            return;
        }
        for special in specials {
            self.findings.replace(special.clone(), format!("\\{}", &self.text[special]));
        }
        self.findings.replace(document.range.clone(), DELIMITER);
        if let Some(closing) = closing {
            self.findings.replace(closing, DELIMITER);
        }
    }
}
