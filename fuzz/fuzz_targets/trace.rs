//! Whatever a service writes to its trace file, only marks that exist are read from it.

#![no_main]

use samediff_core::observation::trace;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let trace = trace::parse(text, &[(0, 0..4), (7, 4..6)].into());
    assert!(trace.ids().chain(trace.comparisons.iter().map(|it| it.mark)).all(|mark| mark.0 < 6));
});
