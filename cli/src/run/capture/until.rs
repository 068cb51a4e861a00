//! Asking until a reply has the value that a route waits for.

use std::num::NonZeroU32;
use std::time::Duration;

use anyhow::{Result, anyhow};
use samediff_core::document::{Document, Kind, Node};
use samediff_core::words::counted;

use super::extract::json_body;
use crate::config::routes::Until;
use crate::transport::client::Reply;

const TRIES: u32 = 30;
const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// The first reply that meets `until`. If none does, that is an error, so that two stuck jobs are not the same.
pub fn poll(until: Option<&Until>, mut ask: impl FnMut() -> Result<Reply>) -> Result<Reply> {
    let Some(Until { select, equals, tries }) = until else { return ask() };
    let wanted = equals.as_ref().and_then(|wanted| Document::from_json(wanted.as_str()).ok());
    let is_wanted =
        |node: &Node<'_>| wanted.as_ref().map_or(node.kind() != Kind::Null, |it| it.root().equals(*node));
    let (tries, mut pause, mut last) = (tries.map_or(TRIES, NonZeroU32::get), Duration::ZERO, String::new());
    for _ in 0..tries {
        std::thread::sleep(pause);
        pause = (2 * pause).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        let reply = ask()?;
        let body = json_body(&reply);
        let found = body.as_ref().map(|body| select.select(body.root())).unwrap_or_default();
        if found.iter().any(is_wanted) {
            return Ok(reply.clone());
        }
        let value = found.first().map_or("missing".to_owned(), |node| node.to_json().as_str().to_owned());
        last = format!("{select} was {value}, with status {}", reply.status);
    }
    Err(anyhow!("`until` was not met in {}: {last}", counted(tries as usize, "request")))
}
