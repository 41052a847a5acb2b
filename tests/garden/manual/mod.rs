//! The manual is true: these tests take their files, commands and links from its Markdown.

pub mod commands;
mod examples;
mod links;
pub mod walkthrough;

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
const GUIDE: &str = "src/workspace/templates/guide.md";

pub struct Page {
    /// From the project's root.
    name: String,
    text: String,
}

/// A fenced or indented block.
#[derive(Default)]
struct Block {
    language: String,
    text: String,
    /// The paragraph directly above, as Markdown.
    lead: String,
}

impl Page {
    pub fn named(name: &str) -> Self {
        let text = fs::read_to_string(Path::new(PROJECT).join(name)).expect(name);
        Self { name: name.into(), text }
    }

    fn all() -> Vec<Self> {
        let docs = fs::read_dir(Path::new(PROJECT).join("docs")).unwrap().flatten();
        let docs = docs.map(|file| format!("docs/{}", file.file_name().display()));
        let others = ["README.md", "CHANGELOG.md", "sample-garden/garden.md", GUIDE];
        let names = docs.filter(|name| name.ends_with(".md")).chain(others.map(String::from));
        names.map(|name| Self::named(&name)).collect()
    }

    fn folder(&self) -> PathBuf {
        Path::new(PROJECT).join(&self.name).with_file_name("")
    }

    fn events(&self) -> Parser<'_> {
        Parser::new_ext(&self.text, Options::ENABLE_TABLES)
    }

    fn blocks(&self) -> Vec<Block> {
        let (mut blocks, mut open, mut lead) = (Vec::new(), None, String::new());
        for (event, span) in self.events().into_offset_iter() {
            match (event, &mut open) {
                (Event::Start(Tag::Paragraph), _) => lead = self.text[span].into(),
                (Event::Start(Tag::Heading { .. }), _) => lead.clear(),
                (Event::Start(Tag::CodeBlock(kind)), _) => {
                    let language = match kind {
                        CodeBlockKind::Fenced(language) => language.to_string(),
                        CodeBlockKind::Indented => "sh".into(),
                    };
                    let lead = std::mem::take(&mut lead);
                    open = Some(Block { language, lead, ..Block::default() });
                }
                (Event::Text(text), Some(block)) => block.text += &text,
                (Event::End(TagEnd::CodeBlock), _) => blocks.extend(open.take()),
                _ => {}
            }
        }
        blocks
    }

    fn code_spans(&self) -> impl Iterator<Item = String> {
        self.events().filter_map(|event| match event {
            Event::Code(code) => Some(code.to_string()),
            _ => None,
        })
    }
}

impl Block {
    /// The file that its lead names, just before a closing colon.
    fn file(&self) -> Option<&str> {
        let (_, name) = self.lead.trim_end().strip_suffix("`:")?.rsplit_once('`')?;
        name.ends_with(".md").then_some(name)
    }
}
