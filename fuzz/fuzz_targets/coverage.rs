//! A coverage file is refused with its name, or gives lines that a second reading leaves as they are.

#![no_main]

use samediff_core::Input;
use samediff_core::observation::lines::{Checkout, Lines};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let files = ["a.py", "src/a.go", "src/b.js"].map(str::to_owned).into();
    let (checkout, mut lines) = (Checkout { root: "/work", project: "src", files: &files }, Lines::default());
    match lines.add(Input::new("coverage", bytes), &checkout) {
        Ok(()) => assert_eq!(format!("{:?}", lines.clone().union(lines.clone())), format!("{lines:?}")),
        Err(error) => assert!(error.to_string().starts_with("coverage"), "{error}"),
    }
});
