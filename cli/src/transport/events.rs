//! Where the events of a stream end: Server-Sent Events, or else lines.

use std::time::{Duration, Instant};

use samediff_core::observation::snapshot::Headers;

/// Counts the whole events in a body as it grows.
pub struct Events {
    are_blocks: bool,
    line_start: usize,
    scanned: usize,
    block_has_a_field: bool,
    last_event_at: Option<Instant>,
    longest_pause: Duration,
    /// Where each whole event ends.
    pub ends: Vec<usize>,
}

impl Events {
    /// `None` unless the reply is a stream of Server-Sent Events, or the route says that it is a stream.
    pub fn of(headers: &Headers, is_expected: bool) -> Option<Self> {
        let are_blocks = headers
            .get("content-type")
            .is_some_and(|it| it.to_ascii_lowercase().contains("text/event-stream"));
        let events = Self {
            are_blocks,
            line_start: 0,
            scanned: 0,
            block_has_a_field: false,
            last_event_at: None,
            longest_pause: Duration::ZERO,
            ends: Vec::new(),
        };
        ((are_blocks || is_expected) && !headers.contains_key("content-encoding")).then_some(events)
    }

    /// `body` is all that has come so far.
    pub fn scan(&mut self, body: &[u8], now: Instant) {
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
            if ends_an_event {
                self.ends.push(end + 1);
                let previous = self.last_event_at.replace(now).unwrap_or(now);
                self.longest_pause = self.longest_pause.max(now - previous);
            }
        }
        self.scanned = body.len();
    }

    /// Whether events were still coming when `timeout` ran out, so that their number depends on timing.
    pub fn are_still_coming(&self, now: Instant, timeout: Duration) -> bool {
        // A busy machine can stall a quick stream for many of its pauses.
        let usual_silence = (self.longest_pause * 3 / 2).max(timeout / 4);
        self.last_event_at.is_some_and(|last| now - last < usual_silence)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_that_fell_silent_has_said_all() {
        let are_still_coming = |seconds: &[u64]| {
            let (start, timeout) = (Instant::now(), Duration::from_secs(10));
            let mut events = Events::of(&Headers::new(), true).unwrap();
            for (count, second) in (1..).zip(seconds) {
                events.scan("line\n".repeat(count).as_bytes(), start + Duration::from_secs(*second));
            }
            events.are_still_coming(start + timeout, timeout)
        };
        assert!(are_still_coming(&[0, 3, 6, 9]) && are_still_coming(&[0, 6]));
        assert!(!are_still_coming(&[0, 1, 2]) && !are_still_coming(&[5]));
    }
}
