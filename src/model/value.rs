//! Values, and the calls that carry them.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{EntityName, GardenPath, Named};

/// Text that is never read as program text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Text(Arc<str>),
    /// Text with the path of a reply in it. The path is made absolute only when the value is used,
    /// so that a waiting message survives a move of the garden.
    Located(Arc<[Piece]>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Piece {
    Text(Arc<str>),
    Path(GardenPath),
}

impl Value {
    pub fn path(path: GardenPath) -> Self {
        Self::Located([Piece::Path(path)].into())
    }

    pub fn concat(parts: &[Value]) -> Self {
        match parts {
            [only] => only.clone(),
            _ if parts.iter().all(|part| matches!(part, Self::Text(_))) => {
                parts.iter().map(Value::relative).collect::<String>().into()
            }
            _ => Self::Located(
                parts
                    .iter()
                    .flat_map(|part| match part {
                        Self::Text(text) => vec![Piece::Text(text.clone())],
                        Self::Located(pieces) => pieces.to_vec(),
                    })
                    .collect(),
            ),
        }
    }

    /// The characters that a program gets, in the garden at `root`.
    pub fn resolve(&self, root: &Path) -> Cow<'_, str> {
        match self {
            Self::Text(text) => Cow::Borrowed(text),
            Self::Located(pieces) => pieces
                .iter()
                .map(|piece| match piece {
                    Piece::Text(text) => text.to_string(),
                    Piece::Path(path) => path.under(root).display().to_string(),
                })
                .collect(),
        }
    }

    /// The value with its paths relative to the garden, which is shorter to read.
    pub fn relative(&self) -> Cow<'_, str> {
        self.resolve(Path::new(""))
    }

    /// At most `bytes` of the value, ending in an ellipsis if it was longer.
    pub fn clipped(&self, bytes: usize) -> Self {
        let text = self.relative();
        if text.len() <= bytes {
            return self.clone();
        }
        clip(&text, bytes).into()
    }
}

/// At most `bytes` of the text, ending in an ellipsis if it was longer.
pub fn clip(text: &str, bytes: usize) -> String {
    let end = text.floor_char_boundary(bytes);
    format!("{}{}", &text[..end], if end < text.len() { "…" } else { "" })
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

/// Named values, in written order.
pub type Args = Named<Value>;

/// What a Do says. It displays as that Do, without the keyword: `open with order = "W-1"`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub method: String,
    #[serde(default, skip_serializing_if = "Args::is_empty")]
    pub args: Args,
}

impl Call {
    /// Enough of each argument to show on one row.
    pub fn clipped(&self) -> Self {
        let clip = |(name, value): (&String, &Value)| (name.clone(), value.clipped(200));
        Self { method: self.method.clone(), args: self.args.iter().map(clip).collect() }
    }

    /// With the characters that a program would get, in the garden at `root`.
    pub fn resolved(&self, root: &Path) -> Self {
        let text = |(name, value): (&String, &Value)| (name.clone(), (*value.resolve(root)).into());
        Self { method: self.method.clone(), args: self.args.iter().map(text).collect() }
    }

    pub fn bytes(&self) -> usize {
        self.args.iter().map(|(name, value)| name.len() + value.relative().len()).sum()
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.method)?;
        for (index, (name, value)) in self.args.iter().enumerate() {
            write!(f, "{} {name} = \"", if index == 0 { " with" } else { "," })?;
            for character in value.relative().chars() {
                match character {
                    '"' => f.write_str("\\\"")?,
                    '\\' => f.write_str("\\\\")?,
                    '\n' => f.write_str("\\n")?,
                    '\t' => f.write_str("\\t")?,
                    other => f.write_char(other)?,
                }
            }
            f.write_char('"')?;
        }
        Ok(())
    }
}

/// A call and the entity that it is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chirp {
    pub entity: EntityName,
    #[serde(flatten)]
    pub call: Call,
}

impl Chirp {
    pub fn clipped(&self) -> Self {
        Self { entity: self.entity.clone(), call: self.call.clipped() }
    }
}
