//! A file that is being edited in the console.

use ratatui_textarea::{CursorMove, TextArea, WrapMode};

use super::editor_of;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct FileDraft {
    pub editor: TextArea<'static>,
    /// The file as the user last saw it.
    pub was: String,
    /// Why it was not saved.
    pub refusal: Option<String>,
}

impl FileDraft {
    pub fn of(was: String) -> Self {
        let mut editor = editor_of(was.trim_start_matches(BYTE_ORDER_MARK), WrapMode::WordOrGlyph);
        editor.move_cursor(CursorMove::Jump(0, 0));
        // Undo must not take the whole text away.
        editor.set_max_histories(200);
        Self { editor, was, refusal: None }
    }

    /// With the line ends and the byte-order mark that the file had.
    pub fn text(&self) -> String {
        let mark = if self.was.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
        let end = if self.was.contains("\r\n") { "\r\n" } else { "\n" };
        format!("{mark}{}", self.editor.lines().join(end))
    }

    pub fn is_changed(&self) -> bool {
        !self.text().lines().eq(self.was.lines())
    }
}
