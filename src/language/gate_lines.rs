//! Reads `gate` insets, and fills them in.

use std::convert::Infallible;
use std::sync::Arc;

use super::code::{self, Code, Inset};
use super::field::Field;
use super::pattern::{STAND_IN, Syntax};
use super::setting::set_twice;
use super::{Check, Fault, Moustache, Names, Output, Scope, Template, Test};
use crate::model::{Animator, GardenPath, Place, fold};

const KEYS: [(&str, Key); 9] = [
    ("wrote", Key::Text(Syntax::Glob, Test::Wrote)),
    ("unchanged", Key::Text(Syntax::Glob, Test::Unchanged)),
    ("exists", Key::Text(Syntax::Glob, Test::Exists)),
    ("absent", Key::Text(Syntax::Glob, Test::Absent)),
    ("run", Key::Run),
    ("matches", Key::Text(Syntax::Regex, Test::Matches)),
    ("schema", Key::Text(Syntax::Text, Test::Schema)),
    (OUTPUTS, Key::Text(Syntax::Text, Test::Outputs)),
    ("because", Key::Because),
];
const OUTPUTS: &str = "outputs";
const KIND: &str = "gate check";

#[derive(Clone, Copy)]
enum Key {
    Text(Syntax, fn(String) -> Test),
    Run,
    Because,
}

/// One `gate` inset.
#[derive(Debug)]
pub struct GateLines {
    pub place: Place,
    lines: Vec<Line>,
    because: Option<Template>,
}

#[derive(Debug)]
struct Line {
    name: String,
    place: Place,
    value: Template,
    form: Form,
}

#[derive(Debug)]
enum Form {
    Text(Syntax, fn(String) -> Test),
    Run(Arc<Code>),
}

impl GateLines {
    pub fn read(
        inset: &Inset,
        place: Place,
        file: &GardenPath,
        names: &Names,
    ) -> (Self, Vec<Fault>) {
        let mut gate = Self { place, lines: Vec::new(), because: None };
        let added = Field::all(inset, KIND).map(|field| gate.add(field?, file, names));
        let mut faults: Vec<Fault> = added.filter_map(Result::err).collect();
        if gate.lines.is_empty() && faults.is_empty() {
            let fault = Fault::new(place, "this gate checks nothing");
            faults.push(fault.suggest("add a line such as `wrote: notes.md`"));
        }
        (gate, faults)
    }

    fn add(&mut self, field: Field, file: &GardenPath, names: &Names) -> Result<(), Fault> {
        let key = field.key(&KEYS, KIND)?;
        let is_path = matches!(key, Key::Text(Syntax::Glob | Syntax::Text, _));
        let mut field = if is_path { field.without_comment() } else { field };
        let (name, place) = (fold(&field.name.text), field.place());
        if field.value.skip_space().rest.is_empty() {
            return Err(Fault::new(field.name.place, format!("`{name}` has nothing after it")));
        }
        match key {
            Key::Because if self.because.is_some() => return Err(set_twice(&field.name)),
            Key::Because => self.because = Some(field.whole(names)),
            Key::Run => {
                let (code, faults) =
                    code::prepare(Animator::Shell, file, &[field.as_shell()], names);
                let mut value = Template::default();
                value.push_prose(field.value, names);
                self.lines.push(Line { name, place, value, form: Form::Run(code.into()) });
                return faults.into_iter().next().map_or(Ok(()), Err);
            }
            Key::Text(syntax, test) => {
                let is_list = syntax == Syntax::Glob;
                for value in if is_list { field.list(names) } else { vec![field.whole(names)] } {
                    let Ok(sketch) = syntax.fill(&value, |_| Ok::<_, Infallible>(STAND_IN.into()));
                    syntax.check(&sketch, place)?;
                    if let (OUTPUTS, Some(list)) = (name.as_str(), value.literal()) {
                        Output::list(list).map_err(|why| Fault::new(place, why))?;
                    }
                    let form = Form::Text(syntax, test);
                    self.lines.push(Line { name: name.clone(), place, value, form });
                }
            }
        }
        Ok(())
    }

    pub fn moustaches(&self) -> impl Iterator<Item = &Moustache> {
        let of_lines = self.lines.iter().flat_map(|line| match &line.form {
            Form::Run(code) => code.holes.iter().collect::<Vec<_>>(),
            Form::Text(..) => line.value.moustaches().collect(),
        });
        of_lines.chain(self.because.iter().flat_map(Template::moustaches))
    }

    pub fn checks(&self, scope: &Scope) -> Result<Vec<Check>, Fault> {
        let value = |moustache: &Moustache| scope.text(moustache);
        let because = self.because.as_ref().map(|because| Syntax::Text.fill(because, value));
        let because = because.transpose()?;
        let check = |line: &Line| {
            let test = match &line.form {
                Form::Run(code) => {
                    let values = code.holes.iter().map(value).collect::<Result<_, _>>()?;
                    Test::Run { code: code.clone(), values }
                }
                Form::Text(syntax, test) => {
                    let filled = syntax.fill(&line.value, value)?;
                    syntax.check(&filled, line.place)?;
                    if line.name == OUTPUTS {
                        Output::list(&filled).map_err(|why| Fault::new(line.place, why))?;
                    }
                    test(filled)
                }
            };
            let shown = line.value.fill_or_keep(|moustache| scope.value(moustache).ok());
            let written = format!("{}: {}", line.name, shown.resolve(scope.root));
            Ok(Check { test, written, because: because.clone() })
        };
        self.lines.iter().map(check).collect()
    }
}

/// For a gate that follows no segment.
pub fn misplaced(place: Place) -> Fault {
    Fault::new(place, "this gate is in no method, so it checks nothing")
        .suggest("put it in the segment whose work it checks")
}
