#![no_main]

#[allow(dead_code)]
#[path = "../../garden/parsers/checks.rs"]
mod checks;

libfuzzer_sys::fuzz_target!(|text: &str| checks::inset(text));
