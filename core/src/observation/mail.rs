//! A message as a snapshot holds it: a call whose body has the envelope and the decoded parts.

use crate::document::Json;
use crate::input::sha256_hex;
use crate::limits::TEXT_BYTES;
use crate::observation::snapshot::{Call, Headers};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use mail_parser::{MessageParser, MessagePart, MimeHeaders, PartType};
use serde::Serialize;

/// These say how the parts were packed.
const PACKING: [&str; 3] = ["content-type", "content-transfer-encoding", "mime-version"];

#[derive(Clone, Default)]
pub struct Login {
    pub user: String,
    pub password: String,
}

#[derive(Default)]
pub struct Message {
    pub login: Option<Login>,
    /// As the envelope names them.
    pub sender: String,
    pub recipients: Vec<String>,
    pub content: Vec<u8>,
}

#[derive(Default, Serialize)]
struct Body {
    to: String,
    from: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    subject: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    html: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    attachments: Vec<Attachment>,
}

#[derive(Serialize)]
struct Attachment {
    #[serde(skip_serializing_if = "Option::is_none")]
    filename: Option<String>,
    r#type: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    inline: bool,
    bytes: usize,
    sha256: String,
}

pub fn read(upstream: &str, Message { login, sender, mut recipients, content }: Message) -> Call {
    recipients.sort();
    let mut body = Body { to: recipients.join(", "), from: sender, ..Body::default() };
    let mut headers = Headers::new();

    match MessageParser::new().with_mime_headers().default_header_text().parse(&content) {
        Some(message) => {
            headers = decoded_headers(&message);
            message.parts.iter().for_each(|part| body.add(part));
        }
        None => body.attachments.push(Attachment::of("message/rfc822".to_owned(), &content)),
    }

    body.subject = headers.remove("subject");
    // In this form, the login is masked as that of any other call.
    if let Some(Login { user, password }) = login {
        let pair = BASE64_STANDARD.encode(format!("{user}:{password}"));
        headers.insert("authorization".to_owned(), format!("Basic {pair}"));
    }
    Call::mail(upstream, headers, Json::of(&body))
}

/// The values of a header that is repeated stand on a line each.
fn decoded_headers(message: &mail_parser::Message<'_>) -> Headers {
    let mut headers = Headers::new();
    for header in message.headers() {
        let name = header.name().to_ascii_lowercase();
        if PACKING.contains(&name.as_str()) {
            continue;
        }
        let raw = message.raw_message.get(header.offset_start as usize..header.offset_end as usize);
        let raw = String::from_utf8_lossy(raw.unwrap_or_default());
        let value = header.value().as_text().unwrap_or(raw.trim());
        headers.entry(name).and_modify(|all| all.extend(["\n", value])).or_insert_with(|| value.to_owned());
    }
    headers
}

impl Body {
    fn add(&mut self, part: &MessagePart<'_>) {
        let media = part.content_type().map_or("text/plain".to_owned(), |it| {
            format!("{}/{}", it.ctype(), it.subtype().unwrap_or_default())
        });
        let is_attached = part.content_disposition().is_some_and(|it| it.is_attachment());
        let is_shown = !is_attached && part.attachment_name().is_none() && part.len() <= TEXT_BYTES;

        let (shown, text) = match &part.body {
            PartType::Multipart(_) => return,
            PartType::Html(text) if is_shown => (&mut self.html, text),
            PartType::Text(text) if is_shown && media == "text/plain" => (&mut self.text, text),
            _ => {
                let filename = part.attachment_name().map(str::to_owned);
                let attachment = Attachment::of(media, part.contents());
                return self.attachments.push(Attachment { filename, inline: !is_attached, ..attachment });
            }
        };

        // Line ends depend on the transfer encoding, and SMTP adds one to the last line.
        let text = text.replace("\r\n", "\n");
        let earlier = shown.take().map(|earlier| earlier + "\n").unwrap_or_default();
        *shown = Some(earlier + text.trim_end_matches('\n'));
    }
}

impl Attachment {
    fn of(media: String, bytes: &[u8]) -> Self {
        Self { filename: None, r#type: media, inline: false, bytes: bytes.len(), sha256: sha256_hex(bytes) }
    }
}
