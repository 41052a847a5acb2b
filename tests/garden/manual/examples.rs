//! Every program and contract in the references and in the guide passes `garden check`.

use super::{Block, GUIDE, Page};
use crate::support::{Garden, text};

/// The entities and contracts that the examples call, and do not show.
const NEIGHBOURS: [(&str, &str); 3] = [
    ("reviewer/entity.md", "# To review with diff\n\n```sh\necho fine\n```\n"),
    ("lead/entity.md", "Takes notices.\n"),
    ("review.prose.md", "### Requires\n- `url`\n\n### Ensures\n- `link`\n"),
];
const COOK: &str = "\n## cook\n\n### Requires\n- `diners`\n\n### Ensures\n- `menu`\n";

/// The file that an example would be in, with what a fragment leaves out.
fn as_file(block: &Block, number: usize) -> Option<(String, String)> {
    let (text, entity) = (&block.text, format!("example-{number}/entity.md"));
    let contract = format!("example-{number}.prose.md");
    let inset = format!("```{}\n{text}```\n", block.language);
    Some(match block.language.as_str() {
        "markdown" => match block.file() {
            Some(file) => (file.into(), text.clone()),
            None if text.starts_with("---") => (contract, text.clone()),
            None if text.starts_with("# Animator") => ("garden.md".into(), text.clone()),
            None if text.starts_with("Have") => (entity, format!("# To go with url\n\n{text}")),
            None => (entity, text.clone()),
        },
        "gate" | "settings" => (entity, format!("# To go\n\n```sh\n:\n```\n\n{inset}")),
        "sh" if text.contains("{{") => (entity, format!("# To go with file\n\n{inset}")),
        "prose" => {
            let ports = "### Services\n- cook\n\n### Requires\n- `guests`\n\n### Ensures\n- `menu`";
            (contract, format!("{ports}\n\n### Execution\n\n{inset}{COOK}"))
        }
        _ => return None,
    })
}

fn garden_of(page: &Page) -> (Garden, usize) {
    let garden = Garden::with(&NEIGHBOURS);
    let blocks = page.blocks();
    let files: Vec<_> = blocks.iter().zip(1..).filter_map(|(it, n)| as_file(it, n)).collect();
    files.iter().for_each(|(file, text)| garden.write(file, garden.read(file) + text + "\n"));
    (garden, files.len())
}

#[test]
fn every_example_passes_check_without_a_warning() {
    let is_followed = |page: &Page| ["README.md", "docs/tutorial.md"].contains(&&*page.name);
    let mut examples = 0;
    for page in Page::all().iter().filter(|page| !is_followed(page)) {
        let (garden, files) = garden_of(page);
        let checked = garden.run(&["check"]).stdout;
        assert!(checked.contains("nothing to mend"), "{}:\n{checked}", page.name);
        examples += files;
    }
    assert!(examples >= 15, "only {examples} examples were found");
}

#[test]
fn the_guides_example_runs() {
    let (garden, _) = garden_of(&Page::named(GUIDE));
    let agent = "# Animator a\n\n```settings\ncommand: echo $GARDEN_KEY | tee draft.md\n```\n";
    garden.write("garden.md", agent);
    garden.write("writer/config.md", "```settings\nprice: 0, 0\n```\n");
    let run = |message: &[&str]| garden.run(&[&["--animate", "writer=a", "run"], message].concat());
    run(&["editor", "do publish", "topic=slugs"]).exits(3);
    for (answer, status) in [("again", 3), ("yes", 0)] {
        garden.run(&["answer", &text(&garden.inbox()[0]["id"]), answer]).exits(0);
        run(&[]).exits(status);
    }
    assert_eq!(garden.methods().iter().filter(|method| *method == "draft").count(), 2);
    assert_eq!(garden.read("editor/published.md"), garden.read("writer/draft.md"));
}
