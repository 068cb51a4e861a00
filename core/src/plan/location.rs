//! Where an input stands in a request, and how a body is encoded.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Location {
    /// A link to a whole URL that stands for the path and the query, such as that of the next page.
    Url,
    Path,
    Query,
    Header,
    Cookie,
    Body,
}

impl Location {
    /// As a contract's `in` names it.
    pub fn named(name: &str) -> Self {
        match name {
            "path" => Self::Path,
            "header" => Self::Header,
            "cookie" => Self::Cookie,
            _ => Self::Query,
        }
    }
}

/// How the body is written.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Media {
    /// A text goes as it is, and any other value as JSON.
    #[default]
    Plain,
    Form,
    Multipart,
    /// A document of this media type: JSON, XML, a file or a text.
    Named(String),
}
