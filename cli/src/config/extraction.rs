//! A route's `extract`.

use anyhow::{Result, anyhow};
use hyper::header::HeaderName;
use samediff_core::document::Selector;
use samediff_core::plan::{InMail, split_css};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Where in a reply a variable's value is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "String")]
pub enum Extraction {
    Body(Selector),
    Header(HeaderName),
    /// The last segment of the path in a header such as `Location`.
    Segment(HeaderName),
    Cookie(String),
    /// `SELECTOR` for the text of an element, or `SELECTOR@attribute`.
    Css(String),
    /// In the mail that the service sent for the request.
    Mail(InMail),
}

impl TryFrom<Value> for Extraction {
    type Error = anyhow::Error;

    fn try_from(value: Value) -> Result<Self> {
        let text = value.get("header").unwrap_or(&value).as_str().unwrap_or_default().trim();
        if text.starts_with('$') {
            return Ok(Self::Body(Selector::try_from(text.to_owned())?));
        }
        if let Some(Ok(name)) = text.strip_prefix("segment:").map(|name| name.trim().parse()) {
            return Ok(Self::Segment(name));
        }
        if let Some(name) = text.strip_prefix("cookie:") {
            return Ok(Self::Cookie(name.trim().to_owned()));
        }
        if let Some(place) = text.strip_prefix("mail:") {
            return Ok(Self::Mail(InMail::parse(place)?));
        }
        if let Some(css) = text.strip_prefix("css:") {
            let (selector, _) = split_css(css);
            let fault = |_| {
                anyhow!("`{selector}` is not a CSS selector; write it like `css:input[name=token]@value`")
            };
            return scraper::Selector::parse(selector).map(|_| Self::Css(css.to_owned())).map_err(fault);
        }
        let prefixes = ["header:", "header.", "headers.", "header "];
        let name = prefixes.iter().find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(text);
        let fault = |_| {
            anyhow!("{value} is neither a JSONPath such as `$.id` nor a header such as `header:Location`")
        };
        name.trim().parse().map(Self::Header).map_err(fault)
    }
}

impl From<Extraction> for String {
    fn from(extraction: Extraction) -> Self {
        match extraction {
            Extraction::Body(selector) => selector.to_string(),
            Extraction::Header(name) => format!("header:{name}"),
            Extraction::Cookie(name) => format!("cookie:{name}"),
            Extraction::Css(css) => format!("css:{css}"),
            Extraction::Mail(place) => place.to_string(),
            Extraction::Segment(name) => format!("segment:{name}"),
        }
    }
}
