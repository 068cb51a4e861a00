//! Any message becomes a call that can be saved, and whose links can be looked for.

#![no_main]

use samediff_core::observation::mail::{self, Message};
use samediff_core::observation::snapshot::Effects;
use samediff_core::plan::Mail;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let call = mail::read("mail", Message { content: bytes.to_vec(), ..Message::default() });
    assert!(serde_json::to_string(&call).is_ok());
    assert_eq!(Mail::among(&Effects { calls: vec![call], ..Effects::default() }).len(), 1);
});
