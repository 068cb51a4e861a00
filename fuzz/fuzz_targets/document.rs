//! JSON is what serde_json takes for it, and whatever parses as JSON or YAML is written back as JSON
//! that parses to the same value.

#![no_main]

use samediff_core::Input;
use samediff_core::document::{Document};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(text) = str::from_utf8(bytes) {
        let is_json = serde_json::from_str::<&serde_json::value::RawValue>(text).is_ok();
        match Document::from_json(text) {
            Ok(_) => assert!(is_json),
            Err(error) => assert!(!is_json || error.to_string().contains("nesting"), "{error}"),
        }
    }
    for name in ["a.json", "a.yaml"] {
        let Ok(document) = Document::read(Input::new(name, bytes)) else { continue };
        let json = document.root().to_json();
        // Several YAML documents are one level deeper than any of them, which may be past the limit.
        match Document::from_json(json.as_str()) {
            Ok(again) => {
                assert!(document.root().equals(again.root()));
                assert_eq!(document.root().content_hash(), again.root().content_hash());
            }
            Err(error) => assert!(error.to_string().contains("nesting"), "{error}"),
        }
    }
});
