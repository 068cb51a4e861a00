//! Any text, with a given secret in place of each `~`. The secret is gone, and JSON stays JSON.

#![no_main]

use samediff_core::document::{Document};
use samediff_core::observation::secrets::{Origin, Secrets};

const SECRET: &str = "5eiTZbDypgSFvs9L3slRohFIpmk2x-L2";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let text = text.replace('~', SECRET);
    let mut secrets = Secrets::default();
    secrets.give(SECRET);
    secrets.learn_document(&text, Origin::Brought);
    for name in ["authorization", "cookie", "set-cookie"] {
        secrets.learn(name, text.lines().next().unwrap_or_default(), Origin::Given);
    }
    let masker = secrets.masker();
    let masked = masker.document(&text);
    assert!(!masked.contains(SECRET) && !masker.field("set-cookie", &text).contains(SECRET));
    assert!(Document::from_json(text.as_str()).is_err() || Document::from_json(masked).is_ok());
});
