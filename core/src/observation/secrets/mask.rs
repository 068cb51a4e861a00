//! The spelling of a mask, `[secret:SHAPE:TAG]`: making one, and reading one back.

use percent_encoding::percent_decode_str;

use super::guessing::is_unguessable;
use super::key::KEYED;
use super::values::shape;
use super::{MaskKey, Origin, Secret, Sensitivity};
use crate::input::sha256_hex;

const OPENING: &str = "[secret:";
const FROM_VARIABLE: &str = "env.";
const PUBLIC_DIGITS: usize = 8;
/// Snapshots of version 1 have this before the tag of a short token, and must still open.
const SHORT_PADDING: &str = "0000";
/// Keeps a mask under the 64 bytes within which the tokenizer looks for its end.
const LONGEST_VARIABLE: usize = 36;

/// What replaces one secret.
#[derive(Debug, Clone)]
pub(super) struct Mask {
    pub shape: String,
    /// Tells two secrets of one shape apart.
    pub tag: Option<String>,
    /// A hash over text that holds this secret would help nobody to guess it.
    pub unguessable: bool,
}

impl Mask {
    /// Without a key, only a value that is unguessable gets a tag.
    pub fn of(value: &str, secret: Secret, key: Option<&MaskKey>) -> Self {
        // One token is spelled plainly in a body and percent-encoded in a URL or a cookie.
        let bytes: Vec<u8> = percent_decode_str(value).collect();
        let plain = String::from_utf8_lossy(&bytes);
        let unguessable = secret.sensitivity != Sensitivity::Password && is_unguessable(&plain);
        let tag = match secret.origin {
            Origin::Brought if unguessable => Some(sha256_hex(plain.as_bytes())[..PUBLIC_DIGITS].to_owned()),
            _ => key.map(|key| key.mark() + &key.tag(&bytes)),
        };
        // What the user gives may have another form in the next run.
        let shape = if secret.origin == Origin::Given { "text".to_owned() } else { shape(&plain) };
        Self { shape, tag, unguessable }
    }

    pub fn spelled(&self) -> String {
        self.spelled_as(&self.shape)
    }

    pub fn spelled_as(&self, shape: &str) -> String {
        match &self.tag {
            Some(tag) => format!("{OPENING}{shape}:{tag}]"),
            None => format!("{OPENING}{shape}]"),
        }
    }
}

/// What stands for the whole value of an environment variable.
pub fn variable_mask(name: &str) -> String {
    format!("{OPENING}text:{}]", variable_tag(name, None))
}

/// Puts `{{env.NAME}}` for each mask: the variable that its secret came from, or else `usual`.
pub(crate) fn masks_as_variables(text: &str, usual: &str) -> String {
    let mut pieces = text.split(OPENING);
    let mut unmasked = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (mask, rest) = piece.split_once(']').unwrap_or((piece, ""));
        let name = mask.split_once(':').and_then(|(_, tag)| tag.strip_prefix(FROM_VARIABLE));
        unmasked += &format!("{{{{env.{}}}}}{rest}", name.unwrap_or(usual));
    }
    unmasked
}

/// The parts of a value are counted from 1.
pub(super) fn variable_tag(name: &str, part: Option<usize>) -> String {
    let is_plain = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
    let mut spelled: String = name.chars().filter(is_plain).take(LONGEST_VARIABLE).collect();
    if spelled != name {
        spelled.truncate(LONGEST_VARIABLE - PUBLIC_DIGITS - 1);
        spelled.extend(["-", &sha256_hex(name.as_bytes())[..PUBLIC_DIGITS]]);
    }
    let part = part.map(|number| format!(".{number}")).unwrap_or_default();
    format!("{FROM_VARIABLE}{spelled}{part}")
}

/// How a mask's tag was made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Scheme<'t> {
    /// `[secret:text]`: it may stand for any secret.
    Untagged,
    /// `[secret:text:00001f3a]`, in version 1.
    Short,
    /// `[secret:hex32:232dbe97]`: from a plain hash.
    Public,
    /// `[secret:text:env.PASSWORD]`.
    Variable,
    /// `[secret:jwt:key.3fa9c1.5e0c2b7d9a41f688]`.
    Keyed { key_id: &'t str },
}

/// A mask in stored text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct MaskToken<'t> {
    text: &'t str,
    shape: &'t str,
    tag: &'t str,
    pub(super) scheme: Scheme<'t>,
}

impl<'t> MaskToken<'t> {
    /// Nothing unless all of `text` is one mask.
    pub(crate) fn parse(text: &'t str) -> Option<Self> {
        let inner = text.strip_prefix(OPENING)?.strip_suffix(']')?;
        let (shape, tag) = inner.split_once(':').unwrap_or((inner, ""));
        let is_hex = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_word = |word: &str, marks: &[u8]| {
            !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || marks.contains(&byte))
        };

        let scheme = if shape == inner {
            Scheme::Untagged
        } else if let Some(name) = tag.strip_prefix(FROM_VARIABLE) {
            is_word(name, b"_-.").then_some(Scheme::Variable)?
        } else if let Some(keyed) = tag.strip_prefix(KEYED) {
            let (key_id, _) = keyed.split_once('.').filter(|(id, code)| is_hex(id) && is_hex(code))?;
            Scheme::Keyed { key_id }
        } else if tag.len() != PUBLIC_DIGITS || !is_hex(tag) {
            return None;
        } else if tag.starts_with(SHORT_PADDING) && matches!(shape, "text" | "number" | "base64") {
            // Under the shape of a long value, the zeros are chance.
            Scheme::Short
        } else {
            Scheme::Public
        };
        is_word(shape, b"").then_some(Self { text, shape, tag, scheme })
    }

    /// `jwt` of `[secret:jwt:0a1b2c3d]`.
    pub(crate) fn shape(&self) -> &'t str {
        self.shape
    }

    /// Whether unequal tags mean unequal secrets.
    pub(crate) fn is_comparable_with(&self, other: &Self) -> bool {
        self.scheme == other.scheme
    }

    /// A spelling that is equal in every run, whatever its key and its variables.
    pub(crate) fn steady(&self) -> String {
        match self.scheme {
            Scheme::Untagged | Scheme::Short | Scheme::Public => self.text.to_owned(),
            Scheme::Variable | Scheme::Keyed { .. } => format!("{OPENING}{}]", self.shape),
        }
    }

    /// Whether it tells one secret that a reply may have made from the next.
    pub(crate) fn may_be_brought(&self) -> bool {
        !matches!(self.scheme, Scheme::Untagged | Scheme::Variable)
    }

    /// Whether it stands for `value`. Only a tag from a plain hash can tell.
    pub(super) fn stands_for(&self, value: &str) -> Option<bool> {
        let digits = match self.scheme {
            Scheme::Public => self.tag,
            Scheme::Short => &self.tag[SHORT_PADDING.len()..],
            _ => return None,
        };
        Some(sha256_hex(percent_decode_str(value).decode_utf8_lossy().as_bytes()).starts_with(digits))
    }

    /// For a value that this mask's plain hash does not fit: a tag that can be compared with this one's,
    /// so that the change shows, and that tests no guess.
    pub(super) fn tag_for_other(&self, value: &str, key: &MaskKey) -> String {
        let padding = if self.scheme == Scheme::Short { SHORT_PADDING } else { "" };
        format!("{padding}{}", &key.tag(value.as_bytes())[padding.len()..PUBLIC_DIGITS])
    }
}
