//! The body of a route with `multipart`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use samediff_core::document::{Document, Json, Kind, Node};
use samediff_core::input::sha256_hex;
use samediff_core::plan::is_upload;
use serde::Deserialize;

use super::variables::Filler;
use super::variables::filled_json;
use crate::files;

/// The same in every request, so that a reply which echoes it holds still.
const BOUNDARY: &str = "samediff-boundary-7MA4YWxkTrZu0gW";

#[derive(Default)]
pub struct Multipart {
    /// With the size and the hash of each file in place of its bytes.
    pub described: String,
    pub bytes: Vec<u8>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Upload {
    file: Option<PathBuf>,
    content: Option<String>,
    base64: Option<String>,
    filename: Option<Filename>,
    #[serde(alias = "contentType")]
    r#type: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`filename` must be a text, or `false` for a part that is no file")]
enum Filename {
    Named(String),
    IsFile(bool),
}

/// What stands for a file in the record of a request.
pub fn described(bytes: &[u8]) -> String {
    format!("[{} bytes, SHA-256 {}]", bytes.len(), sha256_hex(bytes))
}

pub fn content_type() -> String {
    format!("multipart/form-data; boundary={BOUNDARY}")
}

/// As browsers write a name between quotes.
fn escaped(name: &str) -> String {
    name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A")
}

impl Multipart {
    pub fn new(fields: &Json, folder: &Path, filler: Filler<'_>) -> Result<Self> {
        let (fields, mut body) = (Document::from_json(fields.as_str())?, Self::default());
        for (name, field) in fields.root().entries() {
            for value in if field.kind() == Kind::Array { field.items().collect() } else { vec![field] } {
                body.write(&format!(
                    "--{BOUNDARY}\r\nContent-Disposition: form-data; name=\"{}\"",
                    escaped(name)
                ));
                body.add(value, folder, filler).map_err(|fault| anyhow!("`multipart.{name}`: {fault}"))?;
                body.write("\r\n");
            }
        }
        body.write(&format!("--{BOUNDARY}--\r\n"));
        Ok(body)
    }

    fn add(&mut self, value: Node<'_>, folder: &Path, filler: Filler<'_>) -> Result<()> {
        let text = match value.kind() {
            Kind::Object if is_upload(value) => {
                let upload = serde_json::from_str(&filled_json(value, filler)?)?;
                return self.add_file(upload, folder);
            }
            Kind::Object | Kind::Array => {
                self.write("\r\nContent-Type: application/json");
                filled_json(value, filler)?
            }
            Kind::Null => String::new(),
            _ => filler.fill(value.text())?,
        };
        self.write(&format!("\r\n\r\n{text}"));
        Ok(())
    }

    fn add_file(&mut self, upload: Upload, folder: &Path) -> Result<()> {
        let own_name =
            upload.file.as_ref().and_then(|file| file.file_name()).map(|name| name.to_string_lossy());
        let name = match &upload.filename {
            Some(Filename::Named(name)) => Some(name.as_str()),
            Some(Filename::IsFile(false)) => None,
            _ => Some(own_name.as_deref().unwrap_or("file")),
        };
        let bytes = match (&upload.file, &upload.base64) {
            (Some(file), _) => files::read(&folder.join(file)).map_err(|error| anyhow!("{error:#}"))?.bytes,
            (_, Some(text)) => BASE64_STANDARD.decode(text).map_err(|error| anyhow!("`base64`: {error}"))?,
            _ => upload.content.unwrap_or_default().into_bytes(),
        };
        let usual = if str::from_utf8(&bytes).is_ok() { "text/plain" } else { "application/octet-stream" };
        let kind = upload.r#type.as_deref().or(infer::get(&bytes).map(|it| it.mime_type())).unwrap_or(usual);
        let name = name.map(|name| format!("; filename=\"{}\"", escaped(name))).unwrap_or_default();
        self.write(&format!("{name}\r\nContent-Type: {}\r\n\r\n", escaped(kind)));
        self.described += &described(&bytes);
        self.bytes.extend(bytes);
        Ok(())
    }

    fn write(&mut self, text: &str) {
        self.described += text;
        self.bytes.extend(text.as_bytes());
    }
}
