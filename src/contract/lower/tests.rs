use std::path::Path;

use proptest::prelude::*;

use super::{Network, Upstream, lower};
use crate::contract::{Callee, Course, Library, Plan, Port, Way};
use crate::language::{Garden, GardenSource, Scope, SourceFile};
use crate::model::{Bindings, GardenPath, RunId};

const PIECES: [&str; 24] = [
    "```",
    "````",
    "~~~",
    "```sh",
    "```settings",
    "```gate",
    "```plan",
    "\n",
    "\n\n",
    "\r",
    "    ",
    "\t",
    "Do work",
    "Have s do run",
    "# To run",
    "{{topic}}",
    "{{me}}",
    "{{reply.text}}",
    "<!--",
    "---",
    "|",
    "\\",
    "\"",
    "writes: /",
];

fn hostile() -> impl Strategy<Value = String> {
    let piece = prop_oneof![4 => prop::sample::select(&PIECES[..]).prop_map(String::from), 1 => "\\PC{0,4}"];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

fn file(path: &str, text: &str) -> SourceFile {
    SourceFile { path: GardenPath::new(path), text: Ok(text.into()) }
}

/// A service with `text` in every place that takes words, and with one input and one output.
fn garden(text: &str, name: &str, model: Option<&str>) -> (Garden, Plan) {
    let source = file("s.prose.md", "---\nname: s\nkind: service\n---\n### Ensures\n- `out`: x\n");
    let (entity, mut component) = Library::read(&[source], &[]).components.pop_first().unwrap();
    let port = |name: &str| Port { name: name.into(), description: text.into(), ..Port::default() };
    let (inputs, outputs) =
        (vec![Port { default: Some(text.into()), ..port(name) }], vec![port("out")]);
    let callee = Callee {
        name: text.into(),
        entity: entity.clone(),
        way: Way::Service,
        inputs: inputs.clone(),
        outputs: outputs.clone(),
    };
    let plan = component.plan.as_mut().unwrap();
    (plan.inputs, plan.outputs, plan.course) = (inputs, outputs, Course::Service(callee));
    (plan.name, plan.files) = (text.into(), vec![("root.prose.md".into(), text.into())]);
    let (plan, service) = (plan.clone(), component.service.as_mut().unwrap());
    (service.prose, service.errors, service.model) =
        (text.into(), vec![port(text)], model.map(String::from));
    let source = GardenSource::new(file("garden.md", ""), Vec::new());
    (
        Garden::compile_with(
            &source,
            vec![lower(
                &entity,
                &component,
                &Network::default(),
                &Upstream::of(&Network::default()).into(),
            )],
            Vec::new(),
            &[],
        )
        .unwrap(),
        plan,
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn a_contracts_words_stay_words(text in hostile()) {
        let (garden, plan) = garden(&text, "topic", None);
        prop_assert_eq!(&garden.diagnostics, &[]);
        let entity = garden.resolve(None, "s").unwrap();
        prop_assert_eq!(entity.methods.keys().collect::<Vec<_>>(), ["run", "work"]);
        for method in entity.methods.values() {
            let [only] = &method.segments[..] else { panic!("{method:?}") };
            prop_assert!(only.gotos.is_empty() && only.haves.is_empty() && method.casts.is_empty());
        }
        let kept = entity.methods["run"].segments[0].plan.as_deref().unwrap();
        prop_assert_eq!(serde_json::from_str::<Plan>(kept).unwrap(), plan);

        let args = [("topic".into(), "VALUE".into()), ("_workspace".into(), "/w".into())];
        let bindings = Bindings { args: args.into(), ..Bindings::default() };
        let scope = Scope::new(Path::new("/"), RunId(0), &bindings, &entity.casts);
        let work = &entity.methods["work"].segments[0];
        let shown = work.question(&scope).unwrap().relative().into_owned();
        prop_assert_eq!(shown.matches("VALUE").count(), 1);
        for line in text.split(['\n', '\r']) {
            prop_assert!(shown.contains(line.trim_end()), "{:?} is not in {}", line, shown);
        }
        prop_assert_eq!(work.gate(&scope).unwrap().checks.len(), 1);
        prop_assert_eq!(&work.settings(entity, &scope).unwrap().writes, &None);
    }

    #[test]
    fn a_name_or_a_model_is_plain_or_refused(text in hostile()) {
        for (garden, _) in [garden("", &text, None), garden("", "topic", Some(&text))] {
            let entity = garden.resolve(None, "s").unwrap();
            let is_plain = !text.is_empty() && !text.contains([' ', '\n', '{', '`', '"', '\\']);
            prop_assert!(is_plain || !entity.problems.is_empty(), "{:?}", text);
        }
    }
}

#[test]
fn an_input_may_be_named_like_anything_in_a_method() {
    for name in ["reply", "output", "status", "run", "me", "with", "after", "2nd", "größe", "a-b_c"]
    {
        assert_eq!(garden("", name, None).0.diagnostics, [], "{name}");
    }
}

/// A garden of one contract, `s`.
fn standing(sections: &str) -> Garden {
    let mut source = GardenSource::new(file("garden.md", ""), Vec::new());
    source.contracts.push(file("s.prose.md", &format!("### Maintains\n- `menu`: x\n{sections}")));
    super::compile(&source, &[]).unwrap()
}

#[test]
fn a_time_zone_holds_for_every_time_of_day() {
    let garden = standing(
        "### Schedule\n- at 09:00 on weekdays\n- every 2 hours\n- cron: 0 6 * * *\n\
         - timezone: Asia/Tokyo\n### Continuity\n- self-driven: daily at 5pm\n",
    );
    let methods = garden.resolve(None, "s").unwrap().methods.values();
    let mut titles: Vec<_> = methods.filter(|it| it.trigger.is_some()).map(|it| &it.name).collect();
    titles.sort();
    let zoned = |line| format!("When cron \"CRON_TZ=Asia/Tokyo {line}\"");
    let clocks = ["0 17 * * *", "0 6 * * *", "0 9 * * 1-5"].map(zoned);
    assert_eq!(titles, [&clocks[0], &clocks[1], &clocks[2], "When every 2h"]);
}

#[test]
fn a_responsibility_is_warned_that_its_delegates_are_not_called() {
    let warnings = |rest: &str| {
        let garden = standing(&format!("### Shape\n- `delegates`: `cook`\n{rest}"));
        garden.diagnostics.into_iter().map(|it| it.message).collect::<Vec<_>>()
    };
    assert_eq!(warnings(""), ["one agent does all of this, and cannot call `cook`"]);
    assert_eq!(warnings("### Execution\n```prose\nreturn \"soup\"\n```\n"), [""; 0]);
}

#[test]
fn a_gateways_agent_is_told_of_its_payload() {
    let garden = standing("### Receives\n- POST /orders\n### Payload\nKeep only the dish.\n");
    let work = &garden.resolve(None, "s").unwrap().methods["work"];
    assert!(work.text.text.contains("|### Payload\n|Keep only the dish."), "{}", work.text.text);
}
