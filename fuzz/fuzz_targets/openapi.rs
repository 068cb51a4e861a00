//! Two specs, parted by a zero byte. Nothing panics, and a spec never differs from itself.

#![no_main]

use samediff_core::plan::{routes_from_openapi};
use samediff_core::{FailOn, Format, Input, Options, Spec, compare_openapi};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut halves = bytes.splitn(2, |byte| *byte == 0);
    let [base, head] =
        ["base", "head"].map(|name| Spec::new(Input::new(name, halves.next().unwrap_or(bytes))));
    let compare = |base, head| compare_openapi(base, head, FailOn::Any, &Options::default());
    let Ok(report) = compare(&base, &head) else { return };
    assert!(!report.render(Format::Json).is_empty());
    assert_ne!(compare(&head, &head).unwrap().exit_code(), 2);
    drop(routes_from_openapi(&head, true));
});
