//! Colours by role, read from TOML.

use std::env;
use std::path::Path;

use anyhow::{Context, anyhow};
use ratatui::style::{Color, Modifier, Style};

use super::config;

const DEFAULT: &str = "default";
const BUILT_IN: [(&str, &str); 5] = [
    (DEFAULT, include_str!("../../themes/default.toml")),
    ("dark", include_str!("../../themes/dark.toml")),
    ("light", include_str!("../../themes/light.toml")),
    ("high-contrast", include_str!("../../themes/high-contrast.toml")),
    ("terminal", include_str!("../../themes/terminal.toml")),
];

macro_rules! roles {
    ($($role:ident)*) => {
        #[derive(Clone, Debug, Default, PartialEq, Hash)]
        pub struct Theme {
            $(pub $role: Style,)*
        }

        impl Theme {
            /// This theme, with the roles that a file names replaced.
            fn overlaid(mut self, text: &str) -> anyhow::Result<Self> {
                config::each_setting(text, |name, written: String| {
                    let name = config::known(name, "role", [$(stringify!($role)),*].into_iter())?;
                    $(if name == stringify!($role) {
                        self.$role = style(&written)?;
                    })*
                    Ok(())
                })?;
                Ok(self)
            }
        }
    };
}

roles! {
    base muted faint accent running waiting attention ok failed selection key
    keyword string number function comment
}

impl Theme {
    /// The theme named by `--theme`, or else by `GARDEN_THEME`.
    pub fn chosen(name: Option<&str>) -> anyhow::Result<Self> {
        let variable = env::var("GARDEN_THEME").ok().filter(|name| !name.is_empty());
        let folder = config::folder().map(|folder| folder.join("themes"));
        Self::load(name.or(variable.as_deref()).unwrap_or(DEFAULT), folder.as_deref())
    }

    /// A file in `folder` overlays the built-in theme of its name, or else the default one.
    pub fn load(name: &str, folder: Option<&Path>) -> anyhow::Result<Self> {
        let built_in = BUILT_IN.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let theme = Self::default().overlaid(built_in.unwrap_or(&BUILT_IN[0]).1)?;
        let name = built_in.map_or(name, |(known, _)| known);
        let path = folder.map(|folder| folder.join(format!("{name}.toml")));
        if let Some(path) = &path {
            let place = || format!("cannot use the theme {}", path.display());
            if let Some(text) = config::read(path).with_context(place)? {
                return theme.overlaid(&text).with_context(place);
            }
        }
        built_in.map(|_| theme).ok_or_else(|| {
            let known = BUILT_IN.map(|(known, _)| known).join(", ");
            let own = path.map(|path| format!(", or write {}", path.display())).unwrap_or_default();
            anyhow!("there is no theme named {name:?}; choose one of {known}{own}")
        })
    }

    pub fn built_in() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
    }

    /// For `NO_COLOR`, where a selection cannot be a background.
    pub fn colourless() -> Self {
        let (dim, bold) = (Style::new().dim(), Style::new().bold());
        Self {
            muted: dim,
            faint: dim,
            comment: dim,
            attention: bold,
            failed: bold,
            key: bold,
            selection: Style::new().reversed(),
            ..Self::default()
        }
    }
}

/// A style in words: `bold 231 on #005f87`.
fn style(text: &str) -> Result<Style, String> {
    let mut style = Style::new();
    let mut words = text.split_whitespace();
    while let Some(word) = words.next() {
        style = match Modifier::from_name(&word.to_uppercase()) {
            Some(modifier) => style.add_modifier(modifier),
            None if word.eq_ignore_ascii_case("on") => {
                style.bg(colour(words.next().ok_or("a colour must follow `on`")?)?)
            }
            None => style.fg(colour(word)?),
        };
    }
    Ok(style)
}

fn colour(word: &str) -> Result<Color, String> {
    word.parse().map_err(|_| {
        format!("{word:?} is not a colour; write a name such as blue, 0 to 255, or #rrggbb")
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn own(name: &str, text: &str) -> anyhow::Result<Theme> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(format!("{}.toml", name.to_lowercase())), text).unwrap();
        Theme::load(name, Some(folder.path()))
    }

    #[test]
    fn every_built_in_theme_sets_every_role() {
        let roles = |text: &str| text.parse::<toml::Table>().unwrap().len();
        for (name, text) in BUILT_IN {
            Theme::load(name, None).unwrap();
            assert_eq!(roles(text), size_of::<Theme>() / size_of::<Style>(), "{name}");
        }
    }

    #[test]
    fn a_file_as_windows_saves_it_overlays_the_theme_of_its_name() {
        let theme = own("Dark", "\u{feff}OK = “Bold #010203 ON red”\r\n\r\n").unwrap();
        let ok = Style::new().bold().fg(Color::Rgb(1, 2, 3)).bg(Color::Red);
        assert_eq!(theme, Theme { ok, ..Theme::load("dark", None).unwrap() });
    }

    #[test]
    fn mistakes_name_their_place_and_cause() {
        let error = |text| format!("{:#}", own("mine", text).unwrap_err());
        let colour = error("\nok = \"gren\"");
        assert!(colour.contains("mine.toml") && colour.contains("line 2"), "{colour}");
        assert!(colour.contains("\"gren\" is not a colour"), "{colour}");
        assert!(error("okay = \"red\"").contains("no role `okay`; did you mean"));
        let unknown = Theme::load("drak", None).unwrap_err().to_string();
        assert!(unknown.contains("\"drak\"") && unknown.contains("high-contrast"), "{unknown}");
    }
}
