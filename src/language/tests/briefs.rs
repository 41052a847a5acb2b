use pulldown_cmark::{Event, Parser, Tag};

use super::Fixture;
use crate::language::{BriefParts, brief};
use crate::model::Reply;

const PROGRAM: &str = "\
Tends the beds as {{me}}.

# To tend with bed

Look at {{bed}} first.

Have helper do work

Water {{bed}}. <!-- not shown -->It gave {{status}}.
\\Do not hurry

```text
{{bed}}
```

```settings
animator: human
```

```python
print('{{bed}}', '{{reply.json.x}}')
```

Do tend with bed = next
";

fn second_brief(bed: &str, state: &str) -> String {
    let fixture = Fixture::new(PROGRAM).arg("bed", bed).result("reply", Reply::new(0, "ok"));
    let (entity, method, scope) = (&*fixture.entity, &*fixture.method, fixture.scope());
    let folder = Some((state, &["notes.md".to_owned()][..]));
    brief(&BriefParts {
        entity,
        method,
        segment: 1,
        scope,
        settings: &entity.settings,
        folder,
        setback: Some(state),
    })
}

#[test]
fn a_question_is_the_prose_without_code_or_comments() {
    let fixture = Fixture::new(PROGRAM).arg("bed", "```").result("reply", Reply::new(2, ""));
    let question = fixture.method.segments[1].question(&fixture.scope()).unwrap();
    assert_eq!(question.relative(), "Water ```. It gave 2.\nDo not hurry\n\n````text\n```\n````");
}

#[test]
fn a_brief_has_its_parts_in_order() {
    let brief = second_brief("roses", "dry");
    let mut rest = brief.as_str();
    for part in [
        "Tends the beds as main.",
        "\"aide\": \"helper\"",
        "dry",
        "notes.md",
        "Look at {{bed}} first.",
        "Water roses. It gave 0.",
        "print('roses', '{{reply.json.x}}')",
        "Do tend with bed = next",
        "Do tend+1 with bed = \"roses\"",
        "reply: status 0, in /garden/helper/replies/reply.md",
        "garden chirp",
    ] {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in:\n{brief}")).1;
    }
}

#[test]
fn no_value_adds_a_section_to_a_brief() {
    let headings = |brief: String| {
        Parser::new(&brief).filter(|e| matches!(e, Event::Start(Tag::Heading { .. }))).count()
    };
    let hostile = "\n```\n# A\n````\n# B\n`````\n# C\n~~~\n";
    assert_eq!(headings(second_brief(hostile, hostile)), headings(second_brief("a", "b")));
}

#[test]
fn an_agent_is_told_the_rules_of_its_step() {
    let program = "# To fix with bug\nFix {{bug}}.\n\
        ```settings\nanimator: claude\nworkdir: /srv/app\nworktree: fix/{{bug}} from main\n\
        writes: src/**, NEWS\nchoices: fixed, stuck\nsends: receive, triage\n```\n\
        ```gate\nwrote: src/**\nrun: make test BUG={{bug}}\nbecause: a fix is code\n```\n";
    let fixture = Fixture::new(program).arg("bug", "B-7");
    let (entity, method, scope) = (&*fixture.entity, &*fixture.method, fixture.scope());
    let settings = &*method.segments[0].settings(entity, &scope).unwrap();
    let setback = Some("wrote: src/** found no change");
    let parts = BriefParts { entity, method, segment: 0, scope, settings, folder: None, setback };
    insta::assert_snapshot!(brief(&parts));
}
