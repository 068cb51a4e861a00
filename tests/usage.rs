//! Flags and verbs.

use crate::support::Sandbox;

#[test]
fn a_typo_takes_the_verbs_error_code() {
    for (verb, code) in [("compare", 1), ("openapi", 1), ("json", 1), ("capture", 1), ("differential", 2)] {
        Sandbox::new().run(&[verb, "--fromat"]).exits(code);
    }
}

#[test]
fn completions_know_the_verbs() {
    Sandbox::new().run(&["completions", "bash"]).exits(0).says("samediff,completions");
}
