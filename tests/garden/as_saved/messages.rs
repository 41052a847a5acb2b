//! Dropped messages, waiting messages that were edited by hand, and arguments from files.

use super::variations::{each_and_all, markdown};
use super::{latin1, utf16};
use crate::support::Garden;

const NOTE: &str =
    "# To résumé with n, té\n\n```python\neffects.append('notes', '{{n}} {{té}}\\n')\n```\n";

fn message(row: &str) -> String {
    format!("Do résumé with n = \"{row}\", té = \"a, b\"\n")
}

fn assert_each_row_is_noted(garden: &Garden) {
    let ran = garden.run(&["run", "-q"]).exits(0);
    let mut notes = garden.lines("e/notes");
    let mut rows: Vec<_> = each_and_all().map(|(row, _)| format!("{row} a, b")).collect();
    notes.sort();
    rows.sort();
    assert_eq!(notes, rows, "{}", ran.stderr);
}

#[test]
fn a_dropped_message_is_the_same_however_it_was_saved() {
    let garden = Garden::of(NOTE);
    for (row, variations) in each_and_all() {
        garden.write(&format!("e/hopper/{row}.md"), markdown(&message(row), variations));
    }
    assert_each_row_is_noted(&garden);
}

#[test]
fn so_is_a_waiting_message_that_was_edited() {
    let garden = Garden::of(NOTE);
    each_and_all().for_each(|_| _ = garden.chirp("e", &message("unedited")));
    for (name, (row, variations)) in garden.list("e/hopper").iter().zip(each_and_all()) {
        let path = format!("e/hopper/{name}");
        garden.write(&path, markdown(&garden.read(&path).replace("unedited", row), variations));
    }
    assert_each_row_is_noted(&garden);
}

#[test]
fn a_message_in_another_encoding_is_named_and_kept() {
    for (encode, cause) in [(utf16 as fn(&str) -> _, "UTF-16"), (latin1, "Latin-1")] {
        let garden = Garden::of(NOTE);
        garden.chirp("e", &message("waiting"));
        let path = format!("e/hopper/{}", garden.list("e/hopper")[0]);
        let waiting = garden.read(&path);
        garden.write(&path, encode(&waiting));
        garden.run(&["run"]).says(&path).says(cause);
        garden.write(&path, waiting);
        garden.write("e/hopper/dropped.md", encode(&message("dropped")));
        garden.run(&["run"]).exits(1).says("dropped.md").says(cause).says("kept as");
        assert_eq!(garden.lines("e/notes"), ["waiting a, b"]);
        garden.write("value", encode("café"));
        garden.run(&["run", "e", "do résumé", "n=1", "té=@value"]).exits(2).says(cause);
    }
}

#[test]
fn a_files_mark_and_line_ends_change_no_condition_field_or_list() {
    let garden = Garden::of(
        "# To go with word, list, object\n\n```sh\ncat ../word\n```\n\n\
         If {{word}} is not yes or {{output.text}} is not yes, Do fail with text = unequal\n\
         Have e do echo with x = \"{{x}} {{object.json.é}}\" for each x in {{list}}\n\n\
         # To echo with x\n\n```sh\necho {{x}}\n```\n",
    );
    for (mark, end) in [("", "\n"), ("\u{feff}", "\r\n"), ("\u{feff}", "\r"), ("", " \t\n")] {
        for (name, text) in
            [("word", "yes\n"), ("list", "a\nb\n"), ("object", "{\"e\u{301}\":\n1}\n")]
        {
            garden.write(name, format!("{mark}{}", text.replace('\n', end)));
        }
        let ran = garden.run(&["run", "e", "do go", "word=@word", "list=@list", "object=@object"]);
        assert_eq!(ran.exits(0).stdout.trim(), r#"["a 1","b 1"]"#, "{mark:?} {end:?}");
    }
}
