//! Streams that never end. How many of their events came in time says nothing of the service.

use super::Replies;
use crate::observation::sample::Samples;
use crate::observation::snapshot::{Body, Reply, media_type};

/// As many events of each sample as all of them have. `None` unless every sample is an endless stream.
pub(super) fn first_events<'r>(replies: &Replies<'r>) -> Option<Samples<'r, String>> {
    let events = replies.each(|reply| events(*reply))?;
    let shared = events.values().map(Vec::len).min().filter(|count| *count > 0)?;
    Some(events.map(|events| events[..shared].concat()))
}

/// Server-Sent Events without their comments, which are sent by a clock of their own, or else lines.
fn events(reply: Reply<'_>) -> Option<Vec<String>> {
    let (true, Body::Text(text)) = (reply.is_endless(), reply.body()) else { return None };
    let lines = text.split_inclusive('\n');
    if media_type(reply.content_type()) != "text/event-stream" {
        return Some(lines.filter(|line| !line.trim().is_empty()).map(str::to_owned).collect());
    }

    let lines = Vec::from_iter(lines.filter(|line| !line.starts_with(':')));
    let blocks = lines.split_inclusive(|line| line.trim().is_empty()).map(<[_]>::concat);
    Some(blocks.filter(|block| !block.trim().is_empty()).collect())
}
