//! Any diff is read, and keeping all of its files changes nothing.

#![no_main]

use samediff_core::observation::patch::Patch;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let patch = Patch::parse(text);
    assert_eq!(format!("{:?}", patch.of_files(|_| true)), format!("{patch:?}"));
});
