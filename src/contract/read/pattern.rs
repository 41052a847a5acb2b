//! A pattern's Slots and Config.

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::outline::{Part, Topic};
use super::port::ports;
use crate::contract::Port;
use crate::language::Fault;

#[derive(Default)]
pub struct Template {
    pub slots: IndexMap<String, Port>,
    pub config: IndexMap<String, Port>,
}

impl Template {
    pub fn read(part: &Part, faults: &mut Vec<Fault>) -> Self {
        let slots = ports(&part.items(&[Topic::Slots]), "a slot", faults);
        let slots: IndexMap<_, _> =
            slots.into_iter().map(|slot| (slot.port.name.clone(), slot.port)).collect();
        let mut config = IndexMap::new();
        for setting in ports(&part.items(&[Topic::Config]), "a config key", faults) {
            let name = setting.port.name.clone();
            if slots.contains_key(&name) {
                let message = format!("`{name}` is both a slot and a config key");
                faults.push(Fault::new(setting.place, message).suggest("rename one of them"));
            }
            config.insert(name, setting.port);
        }
        Self { slots, config }
    }

    pub fn default_of(setting: &Port) -> Json {
        let parse = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| text.into());
        setting.default.as_deref().map_or(Json::Null, parse)
    }
}
