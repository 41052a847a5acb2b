use super::pairs;
use crate::language::{parse_message, suggestion_in};
use crate::model::limit;

#[test]
fn a_message_is_one_do_with_literal_values() {
    for (text, expected) in [
        ("do go", &[][..]),
        ("\u{feff}\r\n  Do go with a=1,\r\n\tb = `x y`  \r\n\r\n", &["a=1", "b=x y"]),
        ("do go with a = {{ me }}, as = \"{{x}}\"", &["a={{ me }}", "as={{x}}"]),
        ("do go with a = \"one\ntwo\"", &["a=one\ntwo"]),
    ] {
        let call = parse_message(text).unwrap();
        assert_eq!(call.method, "go");
        assert_eq!(pairs(&call.args), expected);
    }
}

#[test]
fn a_bad_message_is_refused_with_its_column() {
    for (text, start, hint) in [
        ("", "column 1:", "do METHOD"),
        ("Have a do go", "column 1:", "do METHOD"),
        ("do go a = 1", "column 7:", "put `with`"),
        ("do gö with a = it's", "column 18:", "double quotes"),
        ("do go with a = 1, a = 2", "column 19:", "twice"),
        ("do go after 1s", "column 7:", "only a statement"),
        ("do go\ndo go", "line 2, column 1:", "one Do"),
        ("Do go with a = 1\n\n```json\n{}\n```", "line 3, column 1:", "one Do and nothing else"),
        (&"x".repeat(limit::MESSAGE_BYTES + 1), "the message", "16 MiB"),
    ] {
        let error = parse_message(text).unwrap_err();
        assert!(error.starts_with(start) && error.contains(hint), "{error}");
    }
}

#[test]
fn a_suggestion_is_found_in_plain_text() {
    let text = "Use garden chirp to go on: `garden chirp t/a 'do go with x = \"it's\"'`.";
    let (entity, call) = suggestion_in(text).unwrap();
    assert_eq!((entity.as_str(), call.to_string().as_str()), ("t/a", "go with x = \"it's\""));
    assert_eq!(suggestion_in("garden chirp a 'do go; rm x'"), None);
}
