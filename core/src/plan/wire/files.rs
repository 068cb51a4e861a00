//! Small files that a decoder of their format accepts. A step holds the name of one, such as `sample.png`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use crate::contract::model::covers;
use crate::document::Json;
use crate::nouns::has_word;

const PICTURE_WORDS: [&str; 9] =
    ["image", "img", "photo", "picture", "avatar", "logo", "icon", "cover", "thumbnail"];

pub(crate) struct Sample {
    name: &'static str,
    media_type: &'static str,
    bytes: fn() -> Vec<u8>,
}

static SAMPLES: [Sample; 6] = [
    Sample { name: "sample.png", media_type: "image/png", bytes: png },
    Sample { name: "sample.txt", media_type: "text/plain", bytes: || b"amber birch\n".to_vec() },
    Sample { name: "sample.pdf", media_type: "application/pdf", bytes: pdf },
    Sample { name: "sample.jpg", media_type: "image/jpeg", bytes: jpeg },
    Sample { name: "sample.csv", media_type: "text/csv", bytes: || b"name,count\namber,1\n".to_vec() },
    Sample {
        name: "sample.json",
        media_type: "application/json",
        bytes: || b"{\"name\":\"amber\"}".to_vec(),
    },
];

impl Sample {
    pub fn is_text(&self) -> bool {
        self.media_type.starts_with("text/") || self.media_type.ends_with("json")
    }

    pub fn to_base64(&self) -> String {
        BASE64_STANDARD.encode((self.bytes)())
    }

    /// Its own type if `accepted` has that, or else the first that is named.
    pub fn type_within<'t>(&self, accepted: &'t str) -> &'t str {
        let named = listed(accepted).find(|it| it.contains('/') && !it.contains('*'));
        named.filter(|_| !self.is_among(accepted)).unwrap_or(self.media_type)
    }

    /// `accepted` has media types, ranges of them or endings, as HTML's `accept` does.
    fn is_among(&self, accepted: &str) -> bool {
        listed(accepted).any(|it| {
            let it = it.to_lowercase().replace(".jpeg", ".jpg");
            covers(&it, self.media_type) || (it.starts_with('.') && self.name.ends_with(&it))
        })
    }
}

fn listed(accepted: &str) -> impl Iterator<Item = &str> {
    accepted.split(',').map(str::trim)
}

/// The names of the samples that an input may take.
pub(crate) fn names(input: &str, accepted: &str) -> Vec<Json> {
    let is_open = matches!(accepted, "" | "*/*" | "application/octet-stream");
    let usual = if has_word(input, &PICTURE_WORDS) { "image/*" } else { "*/*" };
    let fitting = SAMPLES.iter().filter(|it| it.is_among(if is_open { usual } else { accepted }));
    fitting.map(|it| Json::of(it.name)).collect()
}

/// The sample that a value names. Any other text stands for a sample too, if only pictures or PDFs are accepted.
pub(super) fn sample(value: &str, accepted: &str) -> Option<&'static Sample> {
    let fitting = || SAMPLES.iter().filter(|it| it.is_among(accepted));
    let needs_bytes = !value.is_empty() && fitting().all(|it| !it.is_text());
    SAMPLES.iter().find(|it| it.name == value).or(fitting().next().filter(|_| needs_bytes))
}

/// As a route's `multipart` spells a file. A value that names no sample is the content.
pub(super) fn upload(value: &str, accepted: &str) -> Json {
    let Some(sample) = sample(value, accepted) else {
        let like = SAMPLES.iter().find(|it| it.is_text() && it.is_among(accepted)).unwrap_or(&SAMPLES[1]);
        return Json::of(
            &json!({"content": value, "filename": like.name, "type": like.type_within(accepted)}),
        );
    };
    let (key, content) = match sample.is_text() {
        true => ("content", String::from_utf8_lossy(&(sample.bytes)()).into_owned()),
        false => ("base64", sample.to_base64()),
    };
    Json::of(&json!({key: content, "filename": sample.name, "type": sample.type_within(accepted)}))
}

/// 8 by 8 pixels, in grey.
fn png() -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 8, 8);
    encoder.set_color(png::ColorType::Rgb);
    let written = encoder.write_header().and_then(|mut it| it.write_image_data(&[128; 8 * 8 * 3]));
    written.expect("the pixels are as many as the header says");
    bytes
}

/// 8 by 8 pixels, in grey: one block whose coefficients are all zero.
fn jpeg() -> Vec<u8> {
    let segment = |marker: u8, data: &[u8]| [&[0xff, marker, 0, data.len() as u8 + 2], data].concat();
    let one_code = |class: u8| segment(0xc4, &[&[class, 1][..], &[0; 16]].concat());
    let parts = [
        vec![0xff, 0xd8],
        segment(0xe0, b"JFIF\0\x01\x01\0\0\x01\0\x01\0\0"),
        segment(0xdb, &[&[0][..], &[1; 64]].concat()),
        segment(0xc0, &[8, 0, 8, 0, 8, 1, 1, 0x11, 0]),
        one_code(0x00),
        one_code(0x10),
        segment(0xda, &[1, 1, 0, 0, 63, 0]),
        vec![0x3f, 0xff, 0xd9],
    ];
    parts.concat()
}

/// One empty page.
fn pdf() -> Vec<u8> {
    let objects = [
        "/Type/Catalog/Pages 2 0 R",
        "/Type/Pages/Kids[3 0 R]/Count 1",
        "/Type/Page/Parent 2 0 R/MediaBox[0 0 72 72]/Resources<<>>",
    ];
    let (mut text, mut table) = ("%PDF-1.4\n".to_owned(), "xref\n0 4\n0000000000 65535 f \n".to_owned());
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", text.len());
        text += &format!("{number} 0 obj\n<<{object}>>\nendobj\n");
    }
    format!("{text}{table}trailer\n<</Size 4/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n", text.len()).into_bytes()
}
