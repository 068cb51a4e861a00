//! A recording is refused, or gives a config that is JSON and holds no mask.

#![no_main]

use samediff_core::Input;
use samediff_core::document::{Document};
use samediff_core::plan::{replay_har};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(replay) = replay_har(Input::new("a.har", bytes), None, true) else { return };
    let config = Document::from_json(replay.config.as_str()).unwrap();
    assert_eq!(config.root().get("routes").unwrap().count(), replay.routes);
    for route in config.root().get("routes").unwrap().items() {
        assert!(!route.get("path").unwrap().text().contains("[secret:"));
    }
});
