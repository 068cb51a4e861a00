//! A route's `render` key.

use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a route is shown in a browser.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Render {
    pub viewport: Viewport,
    /// A CSS selector. The page has not settled until an element that matches it is visible.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait_for: Option<String>,
    /// CSS selectors of elements that are left out of the DOM and the screenshot.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mask: Vec<String>,
    /// Record a picture too. Secrets cannot be masked in it.
    pub screenshot: bool,
}

/// In CSS pixels. 1280 by 800 unless given.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a viewport: an object with `width` and `height`")]
pub struct Viewport {
    pub width: NonZeroU16,
    pub height: NonZeroU16,
}

impl Default for Viewport {
    fn default() -> Self {
        const { Self { width: NonZeroU16::new(1280).unwrap(), height: NonZeroU16::new(800).unwrap() } }
    }
}
