use serde::de::DeserializeOwned;
use serde_saphyr::Location;

use crate::language::Fault;
use crate::model::Place;

/// `text` starts on line `first` of its file. The library bounds depth, size and aliases.
pub fn parse<T: DeserializeOwned>(text: &str, first: usize, form: &str) -> Result<T, Fault> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let start = Place { line: first, ..Place::START };
        let place = error.location().map_or(start, |location| place(location, first, 1));
        let reason = error.to_string();
        // Its own line numbers count from the start of the YAML.
        let reason = reason.split(" at line ").next().unwrap_or_default();
        Fault::new(place, format!("this YAML cannot be read: {reason}")).suggest(form)
    })
}

pub fn place(location: Location, first: usize, width: usize) -> Place {
    let line = first + (location.line() as usize).saturating_sub(1);
    Place { line, column: (location.column() as usize).max(1), width }
}
