//! A `yaml` fence of names and pattern instances.

use indexmap::IndexMap;
use serde_json::{Map, Value as Json};
use serde_saphyr::Spanned;

use super::name::{leaf, word};
use super::yaml;
use crate::language::Fault;
use crate::language::code::Inset;
use crate::language::cursor::Word;
use crate::language::spelling::quoted;
use crate::model::Place;

const FORM: &str = "list names, or instances with `name`, `pattern`, `with` and `config`";
const KEYS: [&str; 5] = ["name", "pattern", "with", "config", "description"];
/// How far into an entry a name is looked for, to point at it.
const SEARCHED_LINES: usize = 64;

pub struct Instance {
    pub name: Word,
    pub pattern: Word,
    /// Each slot, with what fills it. A nested instance is named here like any component.
    pub with: IndexMap<String, (Place, Vec<Word>)>,
    pub config: IndexMap<String, (Place, Json)>,
}

struct Entry<'a> {
    lines: &'a [&'a str],
    place: Place,
    instances: &'a mut Vec<Instance>,
    faults: &'a mut Vec<Fault>,
}

pub fn entries(fence: &Inset, instances: &mut Vec<Instance>, faults: &mut Vec<Fault>) -> Vec<Word> {
    let entries = yaml::parse::<Vec<Spanned<Json>>>(&fence.text, fence.line, FORM);
    let entries = entries.map_err(|fault| faults.push(fault)).unwrap_or_default();
    let lines: Vec<&str> = fence.text.lines().collect();
    let read = |Spanned { value, referenced, .. }: Spanned<Json>| {
        let place = yaml::place(referenced, fence.line, 1);
        let lines = lines.get(place.line - fence.line..).unwrap_or_default();
        Entry { lines, place, instances, faults }.component(&value, None)
    };
    entries.into_iter().filter_map(read).collect()
}

impl Entry<'_> {
    /// Where the entry first has this text.
    fn word(&self, text: &str) -> Word {
        let mut lines = self.lines.iter().take(SEARCHED_LINES).zip(self.place.line..);
        let found = lines.find_map(|(row, line)| {
            let before = row[..row.floor_char_boundary(1000)].split_once(text)?.0;
            Some(Place { line, column: before.chars().count() + 1, width: text.chars().count() })
        });
        word(text, found.unwrap_or(self.place))
    }

    fn complain<T>(&mut self, place: Place, message: String) -> Option<T> {
        self.faults.push(Fault::new(place, message).suggest(FORM));
        None
    }

    /// The name by which to call it. Instances inside it are declared first.
    fn component(&mut self, value: &Json, unnamed: Option<String>) -> Option<Word> {
        let fields = match value {
            Json::String(name) => return Some(self.word(name)),
            Json::Object(fields) => fields,
            _ => {
                return self
                    .complain(self.place, format!("{} is not a name", quoted(&value.to_string())));
            }
        };
        for key in fields.keys().filter(|key| !KEYS.contains(&key.as_str())) {
            let fault =
                Fault::new(self.word(key).place, format!("an instance has no {}", quoted(key)));
            self.faults.push(fault.respell(key, KEYS).or_suggest(FORM));
        }
        let text = |key| fields.get(key).and_then(Json::as_str).map(|text| self.word(text));
        let (name, pattern) = match (text("name"), text("pattern")) {
            (name, Some(pattern)) => (name, pattern),
            (Some(name), None)
                if !fields.contains_key("with") && !fields.contains_key("config") =>
            {
                return Some(name);
            }
            _ => return self.complain(self.place, "this instance names no pattern".into()),
        };
        let name = name.unwrap_or_else(|| {
            word(unnamed.as_deref().unwrap_or(leaf(&pattern.text)), pattern.place)
        });
        let mut with = IndexMap::new();
        for (slot, value) in self.map(fields, "with") {
            let fillers = self.fillers(value, &format!("{}-{slot}", name.text));
            with.insert(slot.clone(), (self.word(slot).place, fillers));
        }
        let config = self.map(fields, "config");
        let config =
            config.map(|(key, value)| (key.clone(), (self.word(key).place, value.clone())));
        let config = config.collect();
        self.instances.push(Instance { name: name.clone(), pattern, with, config });
        Some(name)
    }

    fn fillers(&mut self, value: &Json, unnamed: &str) -> Vec<Word> {
        match value {
            Json::Array(values) => (values.iter().zip(1..))
                .filter_map(|(value, nth)| self.component(value, Some(format!("{unnamed}-{nth}"))))
                .collect(),
            // Config in the wrong place is reported once the pattern is known.
            Json::Null | Json::Bool(_) | Json::Number(_) => Vec::new(),
            _ => self.component(value, Some(unnamed.into())).into_iter().collect(),
        }
    }

    fn map<'j>(
        &mut self,
        fields: &'j Map<String, Json>,
        key: &str,
    ) -> impl Iterator<Item = (&'j String, &'j Json)> + use<'j> {
        let map = match fields.get(key) {
            None | Some(Json::Null) => None,
            Some(Json::Object(map)) => Some(map),
            Some(_) => {
                self.complain(self.word(key).place, format!("`{key}` needs `key: value` pairs"))
            }
        };
        map.into_iter().flatten()
    }
}
