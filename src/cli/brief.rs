//! `garden brief`

use anyhow::Result;
use serde_json::json;

use super::chirp::Message;
use super::{Context, Exit, print};
use crate::protocol::request::Brief;

pub async fn brief(message: Message, context: &Context) -> Result<Exit> {
    let brief = context.ask(Brief(message.typed()?)).await?;
    match context.json {
        true => print::out(json!({ "brief": brief })),
        false => print::exactly(brief.as_bytes()),
    }?;
    Ok(Exit::Done)
}
