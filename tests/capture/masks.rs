//! A mask keeps identity: two different secrets never compare as the same, and no file lets one be guessed.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use samediff_core::input::sha256_hex;
use serde_json::{Value, json};

use super::{CAPTURE, capture, capture_with, gets};
use crate::support::server::{Response, Server};
use crate::support::{Run, Sandbox};

fn compare(before: &str, after: &str) -> Run {
    Sandbox::new().write("a.json", before).write("b.json", after).run(&["compare", "a.json", "b.json"])
}

fn answering(body: Value) -> Server {
    Server::start(move |_| Response::json(body.clone()))
}

#[test]
fn another_users_id_is_a_change_and_another_value_of_a_variable_is_none() {
    let owned_by = |owner: &str, first, second| {
        let routes = gets(&["/u/{{env.FIRST_USER}}", "/u/{{env.SECOND_USER}}"]);
        let env = [("FIRST_USER", first), ("SECOND_USER", second)];
        capture_with(&answering(json!({"owner": owner})), routes, &[], &env).file
    };
    let before = owned_by("ada-1815", "ada-1815", "ben-1706");
    compare(&before, &owned_by("cyd-1922", "cyd-1922", "dee-1527")).exits(0);
    compare(&before, &owned_by("ben-1706", "ada-1815", "ben-1706")).exits(2).says("env.SECOND_USER");
}

#[test]
fn another_short_password_is_a_change() {
    let with =
        |password| capture(&answering(json!({"default_password": password})), json!([{"path": "/a"}])).file;
    compare(&with("hunter22"), &with("hunter22")).exits(0);
    assert!(!compare(&with("hunter22"), &with("admin123")).exits(2).stdout.contains("admin123"));
}

#[test]
fn no_plain_hash_of_a_guessable_secret_is_stored() {
    let parts = [r#"{"alg":"HS256"}"#, r#"{"role":"reader"}"#, "signed with a weak key"];
    let parts = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part));
    let jwt = parts.join(".");
    for secret in ["abc123", "correct-horse-battery-staple", "Summer2024Winter2025", &jwt] {
        let (json, text) = (json!({"token": secret}), format!("access_token={secret}"));
        let hashes = [secret, &json.to_string(), &text].map(|plain| sha256_hex(plain.as_bytes()));
        let server = Server::start(move |request| match &*request.path {
            "/json" => Response::json(json.clone()),
            _ => Response::text(text.clone()),
        });
        let env = [("SAMEDIFF_MASK_KEY", "one key in every run")];
        let captured = capture_with(&server, gets(&["/json", "/text"]), &[], &env);
        let (file, mask) = (&captured.file, captured.routes[0]["body"]["token"].as_str().unwrap());

        assert!(!file.contains(secret) && !file.contains(&parts[2]) && !file.contains(env[0].1));
        assert!(
            !mask.contains(&hashes[0][..4]) && hashes.iter().all(|hash| !file.contains(&hash[..8])),
            "{file}"
        );
        let tokens = json!({mask: {"header": {"alg": "HS256"}, "claims": {"role": "reader"}}});
        assert_eq!(
            file.parse::<Value>().unwrap()["tokens"],
            if secret == jwt { tokens } else { Value::Null }
        );
    }
}

#[test]
fn captures_that_race_make_one_private_key() {
    let (server, sandbox) = (answering(json!({"password": "hunter22"})), Sandbox::new());
    sandbox.write("config.json", json!({"baseUrl": server.url, "routes": gets(&["/"])}).to_string());
    let mask = |out: &str, variable: &str, value: &std::ffi::OsStr| {
        let run = Run::of(sandbox.command(&CAPTURE[..4]).arg(out).env(variable, value)).exits(0);
        (sandbox.read(out).parse::<Value>().unwrap()["routes"][0]["body"]["password"].clone(), run.stderr)
    };
    let in_folder = |out, folder| mask(out, "XDG_STATE_HOME", sandbox.path(folder).as_os_str());

    let masks = std::thread::scope(|scope| {
        ["a", "b", "c", "d"]
            .map(|out| scope.spawn(move || in_folder(out, "state")))
            .map(|run| run.join().unwrap())
    });
    assert!(masks.iter().all(|one| *one == (masks[0].0.clone(), String::new())), "{masks:?}");
    assert_eq!(mask("e", "SAMEDIFF_MASK_KEY", sandbox.read("state/samediff/mask-key").as_ref()), masks[0]);
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(sandbox.path("state/samediff/mask-key").metadata().unwrap().mode() & 0o777, 0o600);
    }

    let (other, warning) = in_folder("f", "config.json");
    assert!(other != masks[0].0 && warning.contains("set SAMEDIFF_MASK_KEY for both"), "{warning}");
}

#[test]
fn the_quotes_around_a_session_cookie_are_no_change() {
    let sandbox = Sandbox::new();
    for (name, cookie) in [("a.json", "sid=Zq8xK2mW9vRt4LpB7nYc"), ("b.json", "sid=\"Zq8xK2mW9vRt4LpB7nYc\"")]
    {
        let server = Server::start(move |_| Response::empty(204).header("Set-Cookie", cookie));
        sandbox.write(name, super::capture(&server, json!([{"path": "/"}])).file);
    }
    sandbox.run(&["compare", "a.json", "b.json"]).exits(0);
}
