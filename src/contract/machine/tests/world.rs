//! Plans, and a stand-in for the engine that answers a machine's requests.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde_json::json;

use crate::contract::machine::Texts;
use crate::contract::{
    CallKey, Callee, Course, Errand, Fault, Machine, Plan, Port, Request, Returned, Script, Way,
    Writing,
};
use crate::model::{EntityName, GardenPath};

/// From `a b? c=3`: one that is required, one that is optional and one with a default.
pub fn ports(names: &str) -> Vec<Port> {
    let port = |word: &str| {
        let (name, default) = word
            .split_once('=')
            .map_or((word, None), |(name, default)| (name, Some(default.into())));
        Port {
            is_optional: name.ends_with('?'),
            default,
            ..Port::named(name.trim_end_matches('?'))
        }
    };
    names.split_whitespace().map(port).collect()
}

pub fn callee(name: &str, inputs: &str, outputs: &str) -> Callee {
    let (inputs, outputs) = (ports(inputs), ports(outputs));
    Callee { name: name.into(), entity: EntityName::new(name), way: Way::Service, inputs, outputs }
}

pub fn script(text: &str) -> Script {
    let callees = [
        callee("echo", "x", "out"),
        callee("slow", "x", "out"),
        callee("fail", "x", "out"),
        callee("pair", "x", "a b"),
        callee("join", "x y? z=3", "out"),
    ];
    let callees = callees.into_iter().map(|callee| (callee.name.clone(), vec![callee])).collect();
    Script {
        text: text.into(),
        file: GardenPath::new("s.prose.md"),
        line: 11,
        callees,
        config: None,
    }
}

pub fn plan(course: Course) -> Arc<Plan> {
    let (inputs, outputs) = (ports("topic=tea extra?"), ports("result"));
    let files = vec![("root.prose.md".into(), "source".into())];
    Plan { name: "sys".into(), file: GardenPath::new("s.prose.md"), inputs, outputs, course, files }
        .into()
}

pub fn scripted(text: &str) -> Arc<Plan> {
    plan(Course::Script(script(text)))
}

/// A service gives its inputs, joined, as each output. One whose name starts with `fail` fails
/// with them as the error's name. A session gives its prompt. The judge takes the first choice if
/// it is shown `YES`, and otherwise the last.
pub fn answer(errand: &Errand) -> Result<String, Fault> {
    match errand {
        Errand::Call { callee, .. } if callee.name.starts_with("fail") => {
            Err(Fault::plain(&joined(errand), "it broke"))
        }
        Errand::Call { .. } => Ok(success(errand)),
        Errand::Session { prompt, .. } => Ok(prompt.clone()),
        Errand::Judge { question, choices } => {
            Ok(choices[if question.contains("YES") { 0 } else { choices.len() - 1 }].clone())
        }
    }
}

fn joined(errand: &Errand) -> String {
    let Errand::Call { inputs, .. } = errand else { return String::new() };
    inputs.values().cloned().collect::<Vec<_>>().join("+")
}

pub fn success(errand: &Errand) -> String {
    let Errand::Call { callee, .. } = errand else { return answer(errand).unwrap() };
    let outputs: Texts =
        callee.outputs.iter().map(|port| (port.name.clone(), joined(errand))).collect();
    json!(outputs).to_string()
}

pub struct World {
    machine: Machine,
    pub open: IndexMap<CallKey, Errand>,
    /// Every request, in order.
    pub asked: Vec<(CallKey, String)>,
    pub waits: Vec<u64>,
    pub cancelled: Vec<CallKey>,
    pub returns: Vec<Returned>,
    pub files: BTreeMap<String, String>,
    pub end: Option<Result<Texts, Fault>>,
    folders: HashSet<GardenPath>,
}

impl World {
    pub fn new(plan: &Arc<Plan>) -> Self {
        let machine = Machine::new(
            plan.clone(),
            GardenPath::new("runs/r1"),
            Texts::new(),
            Timestamp::UNIX_EPOCH,
        );
        let (open, asked, waits, cancelled, returns, files, end, folders) = Default::default();
        let mut world =
            Self { machine, open, asked, waits, cancelled, returns, files, end, folders };
        world.turn();
        world
    }

    pub fn rebuilt<'a>(plan: &Arc<Plan>, returns: impl IntoIterator<Item = &'a Returned>) -> Self {
        let mut world = Self::new(plan);
        returns.into_iter().for_each(|returned| world.give(returned.clone()));
        world
    }

    /// Runs to the end, answering in the order of asking, with `slow` last.
    pub fn finished(plan: &Arc<Plan>) -> Self {
        let mut world = Self::new(plan);
        while world.end.is_none() {
            let is_slow = |errand: &Errand| matches!(errand, Errand::Call { callee, .. } if callee.name == "slow");
            let key =
                world.open.iter().min_by_key(|(_, errand)| is_slow(errand)).map(|(key, _)| *key);
            world.reply(key.expect("it waits for nothing"), answer);
        }
        world
    }

    pub fn shuffled(
        mut self,
        seed: u64,
        answer: impl Fn(&Errand) -> Result<String, Fault>,
    ) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        while self.end.is_none() {
            self.reply(*self.open.get_index(random.usize(..self.open.len())).unwrap().0, &answer);
        }
        self
    }

    pub fn reply(&mut self, key: CallKey, answer: impl Fn(&Errand) -> Result<String, Fault>) {
        let at = Timestamp::from_second(self.returns.len() as i64 + 1).unwrap();
        self.give(Returned { key, at, reply: answer(&self.open[&key]) });
    }

    fn give(&mut self, returned: Returned) {
        self.open.swap_remove(&returned.key);
        self.returns.push(returned.clone());
        self.machine.give(returned);
        self.turn();
    }

    fn turn(&mut self) {
        let turn = self.machine.turn();
        for Request { key, errand, after } in turn.requests {
            if let Errand::Call { folder, .. } | Errand::Session { folder, .. } = &errand {
                assert!(self.folders.insert(folder.clone()), "{folder} is shared");
            }
            self.asked.push((key, format!("{errand:?}")));
            self.waits.extend(after.map(|wait| wait.as_secs()));
            assert!(self.open.insert(key, errand).is_none(), "a key is shared");
        }
        for key in turn.cancelled {
            assert!(self.open.swap_remove(&key).is_some(), "what was cancelled was not open");
            self.cancelled.push(key);
        }
        for writing in turn.writings {
            match writing {
                Writing::Write(path, text) => drop(self.files.insert(path.to_string(), text)),
                Writing::Append(path, text) => {
                    self.files.entry(path.to_string()).or_default().push_str(&text)
                }
            }
        }
        if turn.end.is_some() {
            assert!(self.open.is_empty() && self.end.is_none());
            self.end = turn.end;
        }
    }

    pub fn log(&self) -> &str {
        &self.files["runs/r1/vm.log.md"]
    }

    pub fn fault(&self) -> &Fault {
        self.end.as_ref().unwrap().as_ref().unwrap_err()
    }

    /// The outputs, or `!name: message`.
    pub fn result(&self) -> String {
        match self.end.as_ref().unwrap() {
            Ok(outputs) => outputs.values().cloned().collect::<Vec<_>>().join("|"),
            Err(fault) => format!("!{}: {}", fault.name, fault.message),
        }
    }

    pub fn questions(&self) -> Vec<&str> {
        self.asked
            .iter()
            .map(|(_, errand)| errand.as_str())
            .filter(|errand| errand.starts_with("Judge"))
            .collect()
    }
}
