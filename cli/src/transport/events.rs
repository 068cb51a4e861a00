//! Where the events of a stream end: Server-Sent Events, or else lines.

use samediff_core::observation::snapshot::Headers;

/// Counts the whole events in a body as it grows.
pub struct Events {
    are_blocks: bool,
    line_start: usize,
    scanned: usize,
    block_has_a_field: bool,
    /// Where each whole event ends.
    pub ends: Vec<usize>,
}

impl Events {
    /// `None` unless the reply is a stream of Server-Sent Events, or the route says that it is a stream.
    pub fn of(headers: &Headers, is_expected: bool) -> Option<Self> {
        let are_blocks = headers
            .get("content-type")
            .is_some_and(|it| it.to_ascii_lowercase().contains("text/event-stream"));
        let events =
            Self { are_blocks, line_start: 0, scanned: 0, block_has_a_field: false, ends: Vec::new() };
        ((are_blocks || is_expected) && !headers.contains_key("content-encoding")).then_some(events)
    }

    /// `body` is all that has come so far.
    pub fn scan(&mut self, body: &[u8]) {
        for end in (self.scanned..body.len()).filter(|at| body[*at] == b'\n') {
            let line = body[self.line_start..end].trim_ascii_end();
            self.line_start = end + 1;
            let ends_an_event = match line.first() {
                first if !self.are_blocks => first.is_some(),
                None => std::mem::take(&mut self.block_has_a_field),
                // A comment only keeps the connection alive.
                Some(first) => {
                    self.block_has_a_field |= *first != b':';
                    false
                }
            };
            self.ends.extend(ends_an_event.then_some(end + 1));
        }
        self.scanned = body.len();
    }
}
