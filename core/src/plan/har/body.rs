//! A recorded body as text, in which values can be linked and masked, with its other bytes set aside.

use crate::plan::config::{Attachment, split_at_placeholder};

#[derive(Default)]
pub(super) struct Body {
    /// With a label for each attachment.
    pub text: String,
    pub attachments: Vec<Attachment>,
}

impl Body {
    /// Of a multipart form, only the files are set aside, so that a token or an id beside them is still linked.
    pub fn new(bytes: &[u8], is_multipart: bool) -> Self {
        let mut body = Self::default();
        let first_line = find(bytes, b"\r\n").filter(|_| is_multipart).map(|end| &bytes[..end]);
        let mut rest = bytes;
        if let Some(delimiter) = first_line.map(|line| [b"\r\n", line].concat()) {
            while let Some(start) = find(rest, b"\r\n\r\n").map(|end_of_headers| end_of_headers + 4) {
                let Some(length) = find(&rest[start..], &delimiter) else { break };
                body.add(&rest[..start]);
                body.add(&rest[start..start + length]);
                rest = &rest[start + length..];
            }
        }
        body.add(rest);
        body
    }

    /// Text that looks like a placeholder must go out as it came, too.
    fn add(&mut self, bytes: &[u8]) {
        match str::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') && split_at_placeholder(text).is_none() => self.text += text,
            _ => {
                let label = format!("[attachment {}: {} bytes]", self.attachments.len() + 1, bytes.len());
                self.text += &label;
                self.attachments.push(Attachment { label, bytes: bytes.into() });
            }
        }
    }
}

fn find(bytes: &[u8], wanted: &[u8]) -> Option<usize> {
    bytes.windows(wanted.len()).position(|window| window == wanted)
}
