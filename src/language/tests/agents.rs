use super::{Fixture, compile, errors, lone, source};
use crate::language::{Agent, Garden, Limits, Protocol, Reading};
use crate::model::{Animator, Budget, Reply};

const OWN: &str = "\
# Animator Local

- note: this is a cast

```settings
command: llm --template '\\{{x}}' # all of it
```

# Animator sql

```settings
command: sqlite3
reads: SQL
```

# Animator peer

```settings
command: peer --acp
protocol: ACP
```

# Limits

```settings
max-agents: 2
```
";

fn with_own(program: &str) -> Garden {
    compile(&[("garden.md", OWN), ("main/entity.md", program)])
}

fn step(text: &str, settings: &str) -> String {
    format!("# To go with x\n{text}\n```settings\n{settings}\n```\n")
}

#[test]
fn the_first_animator_that_finds_something_reads_the_segment() {
    let (python, sql) = ("```python\n1\n```", "```sql\nselect 1\n```");
    for (text, animators, expected) in [
        ("Prose.", "python, claude", "claude"),
        (python, "python, claude", "python"),
        (python, "Codex, python", "codex"),
        ("Prose.", "sql, local", "Local"),
        (sql, "python, sql, gemini", "sql"),
        ("<!-- a comment -->", "opencode", "none"),
    ] {
        let garden = with_own(&step(text, &format!("animator: {animators}")));
        assert_eq!(errors(&garden), [""; 0]);
        let fixture = Fixture::of(&garden, "main");
        assert_eq!(fixture.reading(0).animator().to_string(), expected, "{text} {animators}");
        let is_agent = !["python", "sql", "none"].contains(&expected);
        assert_eq!(fixture.entity.has_agents, is_agent);
        if expected != "none" {
            assert_eq!(fixture.entity.animators, [fixture.reading(0).animator()]);
        }
        assert_eq!(garden.agent_segments.len(), usize::from(is_agent));
    }
    let both = with_own(&step(&format!("{python}\n{sql}"), "animator: python, sql"));
    assert!(errors(&both)[0].contains("both python and sql insets"));
}

#[test]
fn a_facet_defines_an_animator_and_its_settings_are_not_the_gardens() {
    let garden = with_own(&step("Prose.", "animator: local"));
    assert_eq!(garden.limits, Limits { max_agents: 2, ..Limits::default() });
    let command = "llm --template '{{x}}' # all of it".into();
    let agent = Agent::Own { name: "Local".into(), command, protocol: Protocol::Plain };
    assert_eq!(Fixture::of(&garden, "main").reading(0), Reading::Agent(agent));
}

#[test]
fn a_piped_animator_gets_its_insets_in_order() {
    let text = "```sql\nselect {{x}};\n```\nProse.\n```sql\nselect 2;\n```";
    let fixture = Fixture::of(&with_own(&step(text, "animator: sql")), "main").arg("x", "1");
    let Reading::Piped { text, .. } = fixture.reading(0) else { panic!("not piped") };
    assert_eq!(fixture.scope().fill(&text).unwrap().relative(), "select 1;\nselect 2;\n");
}

#[test]
fn a_faulty_facet_is_one_error() {
    for (name, settings, expected) in [
        ("mine", "reads: sql", "has no command"),
        ("mine", "command: run {{x}}", "takes no moustaches"),
        ("mine", "comand: run", "did you mean `command`?"),
        ("mine", "command: a\ncommand: b", "set twice"),
        ("mine", "command: a\nprotocol: mcp", "no protocol `mcp`"),
        ("mine", "command: a\nprotocol: acp\nreads: sql", "reads the brief"),
        ("mine", "command: a\nreads: gate", "`reads` cannot be `gate`"),
        ("Claude", "command: a", "already an animator"),
    ] {
        let facet = format!("# Animator {name}\n```settings\n{settings}\n```\n");
        let program = step("Prose.", &format!("animator: {name}"));
        let found = errors(&compile(&[("garden.md", &facet), ("main/entity.md", &program)]));
        assert!(found.len() == 1 && found[0].contains(expected), "{settings}: {found:?}");
    }
}

#[test]
fn animate_swaps_in_an_agent_even_for_a_person() {
    let program = step("Good?", "animator: human\nabout: post.md");
    let files = source(&[("garden.md", OWN), ("main/entity.md", &program)]);
    let garden = Garden::compile(&files, &[("main".into(), "python,PEER".into())]).unwrap();
    assert_eq!(errors(&garden), [""; 0]);
    let (file, line, entity, method, agent) = &garden.agent_segments[0];
    assert_eq!(format!("{file}:{line} {entity} {method}"), "main/entity.md:2 main go");
    assert_eq!(*agent, Animator::Own("peer".into()));
}

#[test]
fn an_animator_that_a_value_names_could_be_an_agent() {
    let garden = lone(&step("Prose.", "animator: {{x}}"));
    assert!(garden.agent_segments.is_empty());
    let fixture = Fixture::of(&garden, "main").arg("x", "gemini");
    assert!(fixture.entity.has_agents);
    assert_eq!(fixture.reading(0), Reading::Agent(Agent::Gemini));
}

#[test]
fn an_agent_heeds_a_status_in_prose_or_code() {
    let heeds = |text: &str| {
        let program = step(&format!("Have helper do work\n\n{text}"), "animator: claude");
        let fixture = Fixture::new(&program).result("reply", Reply::new(1, ""));
        fixture.method.segments[1].heeds(&fixture.reading(1), None)
    };
    assert!(heeds("It gave {{status}}.") && heeds("```sh\necho {{status}}\n```"));
    assert!(!heeds("Go on. <!-- {{status}} -->"));
}

#[test]
fn dollars_need_a_price_where_the_agent_reports_none() {
    for (limits, settings, expected) in [
        ("", "animator: codex\nbudget: $1", "the budget at main/entity.md:5"),
        ("budget: $1", "animator: gemini\nbudget: 9k tokens", "the `budget` in garden.md"),
        ("daily-budget: $1", "animator: local", "the `daily-budget` in garden.md"),
        ("budget: $1", "animator: codex\nprice: 1, 2", ""),
        ("budget: $1", "animator: codex\nprice: {{x}}", ""),
        ("budget: $1\nprice: 1, 2", "animator: codex", ""),
        ("budget: 5k tokens", "animator: codex", ""),
        ("budget: $1", "animator: claude", ""),
        ("budget: $1", "animator: peer", ""),
    ] {
        let root = OWN.replace("max-agents: 2", limits);
        let garden = compile(&[("garden.md", &root), ("main/entity.md", &step("Go.", settings))]);
        let found = errors(&garden).concat();
        assert!(found.contains(expected) && found.is_empty() == expected.is_empty(), "{found}");
    }
}

#[test]
fn the_gardens_budget_is_for_each_run_and_is_not_inherited() {
    let garden = compile(&[
        ("garden.md", "```settings\nbudget: $5\ndaily-budget: 2m tokens\n```"),
        ("a/entity.md", ""),
        ("b/config.md", "```settings\nbudget: $1\n```"),
        ("b/c/entity.md", ""),
    ]);
    assert_eq!(garden.limits.run_budget, Some(Budget::Dollars(5.0)));
    assert_eq!(garden.limits.daily_budget, Some(Budget::Tokens(2_000_000)));
    let budget = |name| garden.resolve(None, name).unwrap().settings.budget.clone();
    assert_eq!(budget("a"), None);
    assert_eq!(budget("c").unwrap().source, "b/config.md:2");
}
