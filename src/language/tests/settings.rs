use super::{Fixture, compile, errors, lone};
use crate::language::{Settings, Worktree};
use crate::model::{Budget, Price};

fn program(settings: &str) -> String {
    format!("# To go with x\n```sh\n:\n```\n```settings\n{settings}\n```\n")
}

fn filled(settings: &str, x: &str) -> Result<Settings, String> {
    let fixture = Fixture::new(&program(settings)).arg("x", x);
    Ok(fixture.method.segments[0].settings(&fixture.entity, &fixture.scope())?.into_owned())
}

#[test]
fn budgets_are_read_as_people_write_them() {
    let budget = |text| filled("budget: {{x}}", text).ok().map(|it| it.budget.unwrap().limit);
    for text in ["$5", "$ 5.00", "5 USD", "5 dollars", "5$"] {
        assert_eq!(budget(text), Some(Budget::Dollars(5.0)), "{text}");
    }
    for text in ["1.5m tokens", "1500K Tokens", "1,500,000 tokens", "1.5 million tokens"] {
        assert_eq!(budget(text), Some(Budget::Tokens(1_500_000)), "{text}");
    }
    for text in ["5", "200k", "$0", "$-1", "$1,50", "$inf", "€5", "0.1 tokens", "", "none"] {
        assert_eq!(budget(text), None, "{text}");
    }
}

#[test]
fn prices_are_read_as_people_write_them() {
    let price = |text| filled("price: {{x}}", text).ok().and_then(|settings| settings.price);
    for text in [
        "3, 15",
        "3,15",
        "[3, 15]",
        "$3 / $15",
        "$3 in, $15 out",
        "Input: 3.0, output: 15",
        "$3 and $15 per million tokens",
    ] {
        assert_eq!(price(text), Some(Price { input: 3.0, output: 15.0 }), "{text}");
    }
    for text in ["3", "315", "3, 15, 1", "15 out, 3 in", "-3, 15", "1,5, 6"] {
        assert_eq!(price(text), None, "{text}");
    }
}

#[test]
fn a_list_of_globs_splits_only_between_globs() {
    for (written, expected) in [
        ("src/**, *.{md,txt}", &["src/**", "*.{md,txt}"][..]),
        ("[a, \"b, c\"] # why", &["a", "b, c"]),
        ("[ab].[ch]", &["[ab].[ch]"]),
        ("[*.[ch], x]", &["*.[ch]", "x"]),
        ("None", &[]),
        ("{{x}}", &["none"]),
    ] {
        assert_eq!(
            filled(&format!("writes: {written}"), "none").unwrap().writes.unwrap(),
            expected
        );
    }
}

#[test]
fn a_value_in_a_glob_matches_only_itself() {
    for value in ["**", "a, b", "a,b}", "[a-z]", r"a\*", "{a,b}", "?", "é !"] {
        let writes = filled("writes: out/{new,{{x}}}.md", value).unwrap().writes.unwrap();
        let [glob] = &writes[..] else { panic!("{writes:?}") };
        let glob = globset::Glob::new(glob).unwrap().compile_matcher();
        assert!(glob.is_match(format!("out/{value}.md")), "{value}");
        assert!(!glob.is_match("out/a.md") && !glob.is_match("out/b.md"), "{value}");
    }
}

#[test]
fn a_value_cannot_lead_out_or_pass_for_an_option() {
    for (setting, value, expected) in [
        ("writes: {{x}}/**", "../other", "outside the working folder"),
        ("writes: {{x}}/**", "", "outside the working folder"),
        ("writes: a/.{{x}}/**", ".", "outside the working folder"),
        ("writes: {{x}}", "/etc/passwd", "outside the working folder"),
        ("worktree: {{x}} from main", "a from b", "name of a branch"),
        ("worktree: a from {{x}}", "--force", "name of a branch"),
        ("model: {{x}}", "--help", "the name of a model"),
        ("sends: {{x}}", "receive, deploy", "the names of methods"),
        ("workdir: {{x}}", "~/code", "`~` is not expanded"),
    ] {
        let why = filled(setting, value).unwrap_err();
        assert!(why.contains(expected), "{setting}: {why}");
    }
}

#[test]
fn a_workdir_starts_at_the_file_that_sets_it() {
    for (value, expected) in [
        ("work", "main/work"),
        ("./a/../*", "main/a/../*"),
        ("..", "."),
        ("../../repo", "../repo"),
        ("/srv/repo", "/srv/repo"),
    ] {
        let workdir = filled("workdir: {{x}}", value).unwrap().workdir.unwrap();
        assert_eq!(workdir.to_str(), Some(expected));
    }
    let garden = compile(&[("a/config.md", "```settings\nworkdir: w\n```"), ("a/b/entity.md", "")]);
    assert_eq!(garden.resolve(None, "b").unwrap().settings.workdir, Some("a/w".into()));
}

#[test]
fn the_other_settings_reach_the_segment() {
    let settings = filled("worktree: fix/{{x}} FROM main\nsends: Tag, receive\nmodel: M", "7");
    let Settings { worktree, sends, model, .. } = settings.unwrap();
    assert_eq!(worktree, Some(Worktree { branch: "fix/7".into(), base: "main".into() }));
    assert_eq!((sends, model), (vec!["tag".into(), "receive".into()], Some("M".into())));
}

#[test]
fn check_finds_a_bad_setting_before_its_values_are_known() {
    for (setting, expected) in [
        ("writes: ../{{x}}", "outside the working folder"),
        ("writes: {..,a}/b", "outside the working folder"),
        ("writes: a[{{x}}", "is not a glob"),
        ("writes:", "it is empty"),
        ("workdir: ~/{{x}}", "`~` is not expanded"),
        ("worktree: {{x}}", "`BRANCH from BASE`"),
        ("about: {{x}}", "no person animates it"),
        ("max-agents: 2", "set it in garden.md"),
        ("max-agent-activations: 2", "set it in config.md or garden.md"),
    ] {
        let found = errors(&lone(&program(setting)));
        assert!(found.len() == 1 && found[0].contains(expected), "{setting}: {found:?}");
    }
    let config = compile(&[("a/config.md", "```settings\ndaily-budget: $1\n```")]);
    assert!(errors(&config)[0].contains("cannot be set for one entity"));
}
