#![no_main]

#[allow(dead_code)]
#[path = "../../../tests/garden/parsers/checks.rs"]
mod checks;

libfuzzer_sys::fuzz_target!(|text: &str| checks::message_file(text));
