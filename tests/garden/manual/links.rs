//! Links lead somewhere, and some link leads to each page.

use std::fs;

use pulldown_cmark::{Event, Tag, TagEnd};

use super::Page;

fn links(page: &Page) -> impl Iterator<Item = String> {
    page.events().filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.to_string())
        }
        _ => None,
    })
}

/// As GitHub makes them from the headings.
fn anchors(page: &Page) -> Vec<String> {
    let (mut anchors, mut title) = (Vec::new(), String::new());
    for event in page.events() {
        match event {
            Event::Start(Tag::Heading { .. }) => title.clear(),
            Event::Text(text) | Event::Code(text) => title += &text,
            Event::End(TagEnd::Heading(_)) => {
                title.retain(|it| it.is_alphanumeric() || " -_".contains(it));
                anchors.push(title.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn every_link_resolves() {
    let mut broken = Vec::new();
    for page in Page::all() {
        for link in links(&page).filter(|link| !link.contains("://")) {
            let (path, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let file = page.folder().join(path);
            let has_anchor = || {
                let text = fs::read_to_string(&file).unwrap_or_else(|_| page.text.clone());
                anchors(&Page { name: path.into(), text }).iter().any(|it| it == anchor)
            };
            if !(file.exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {link}", page.name));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_readme_lists_every_page() {
    let listed: Vec<_> = links(&Page::named("README.md")).collect();
    let pages = Page::all().into_iter().map(|page| page.name);
    let unlisted: Vec<_> =
        pages.filter(|name| name.starts_with("docs/") && !listed.contains(name)).collect();
    assert_eq!(unlisted, [""; 0]);
}
