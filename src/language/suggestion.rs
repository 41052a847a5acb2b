//! The chirp that a notice suggests.

use super::cursor::{Cursor, Word};
use super::entity::RECEIVE;
use super::message::literal_call;
use super::operand::{Operand, QUOTES};
use super::{Moustache, Part, Template};
use crate::model::{Call, fold};

const COMMAND: &str = "garden chirp ";
/// A mention that is not a command can take the whole text to rule out.
const MENTIONS_TRIED: usize = 16;
/// Stands on both sides of a moustache's number while a template is parsed. No program has one.
const STAND_IN: char = '\0';

/// The entity and the call of the first `garden chirp ENTITY '…'` in a text.
pub fn suggestion_in(text: &str) -> Option<(String, Call)> {
    text.match_indices(COMMAND).take(MENTIONS_TRIED).find_map(|(at, _)| {
        let mut cursor = Cursor::new(&text[at + COMMAND.len()..], 1, 1);
        let entity = Operand::parse(&mut cursor, None, "").ok()?;
        cursor.skip_space();
        let (open, close) = QUOTES.into_iter().find(|(open, _)| cursor.rest.starts_with(*open))?;
        cursor.advance(open.len_utf8());
        let call = literal_call(&mut cursor).ok()?;
        let entity = entity.template.literal()?.to_owned();
        cursor.skip_space().rest.starts_with(close).then_some((entity, call))
    })
}

/// A suggestion whose values are still to be filled in, so that none can change its shape.
#[derive(Debug)]
pub(super) struct Suggestion {
    pub entity: Template,
    pub method: String,
    pub args: Vec<(String, Template)>,
}

impl Suggestion {
    pub fn of(method: &Word, args: &[(Word, Operand)]) -> Option<Self> {
        let is_notice = fold(&method.text) == RECEIVE;
        let (_, text) = args.iter().find(|(name, _)| is_notice && name.text == "text")?;
        let mut moustaches = Vec::new();
        let skeleton = text.template.fill_or_keep(|moustache| {
            moustaches.push(moustache.clone());
            Some(format!("{STAND_IN}{}{STAND_IN}", moustaches.len() - 1).into())
        });
        let (entity, call) = suggestion_in(&skeleton.relative())?;
        let args = call
            .args
            .into_iter()
            .map(|(name, value)| Some((name, restored(&value.relative(), &moustaches)?)));
        let args = args.collect::<Option<_>>()?;
        Some(Self { entity: restored(&entity, &moustaches)?, method: call.method, args })
    }
}

fn restored(skeleton: &str, moustaches: &[Moustache]) -> Option<Template> {
    let parts = skeleton.split(STAND_IN).enumerate().filter(|(_, piece)| !piece.is_empty());
    let parts = parts.map(|(index, piece)| match index % 2 {
        0 => Some(Part::Text(piece.to_owned())),
        _ => moustaches.get(piece.parse::<usize>().ok()?).cloned().map(Part::Moustache),
    });
    parts.collect::<Option<_>>().map(Template)
}
