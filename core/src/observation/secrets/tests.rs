use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::document::Document;

const TOKEN: &str = "5eiTZbDypgSFvs9L3slRohFIpmk2x-L2";

fn masked_field(name: &str, text: &str, origin: Origin) -> String {
    let mut secrets = Secrets::default();
    secrets.learn(name, text, origin);
    secrets.masker().field(name, text).into_owned()
}

fn masked_reply(json: &str) -> String {
    let document = Document::from_json(json).unwrap();
    let mut secrets = Secrets::default();
    secrets.learn_json(document.root(), Origin::Brought);
    secrets.masker().json(document.root(), &[]).map_or(json.to_owned(), |masked| masked.as_str().to_owned())
}

fn knowing(secret: &str) -> Masker {
    let mut secrets = Secrets::default();
    secrets.give(secret);
    secrets.masker()
}

#[test]
fn what_a_request_gives_is_masked_at_its_source() {
    for (name, text, expected) in [
        ("Authorization", "Bearer abc", "Bearer #"),
        ("X-API-Key", "k", "#"),
        ("cookie", "role=admin; sid=abc; theme=dark", "role=admin; sid=#; theme=dark"),
        (
            "",
            "/a?user=ada&api_key=k1&key=name&page_token=abc123",
            "/a?user=ada&api_key=#&key=name&page_token=abc123",
        ),
        ("", "user%5Bpassword%5D=a+b&next=1", "user%5Bpassword%5D=#&next=1"),
        ("", r#"{"password": "a \"b\" c", "lines": ["#, r##"{"password": "#", "lines": ["##),
        ("", "<login><password>demo</password></login>", "<login><password>#</password></login>"),
        ("", "name=\"password\"\r\n\r\ndemo\r\n--x", "name=\"password\"\r\n\r\n#\r\n--x"),
        ("", "postgres://ada:demo@db/shop", "postgres://ada:#@db/shop"),
        ("Authorization", "Bearer {{vars.token}}", "Bearer {{vars.token}}"),
    ] {
        assert_eq!(masked_field(name, text, Origin::Given), expected.replace('#', GIVEN_MASK));
    }
}

#[test]
fn ordinary_data_is_left_alone() {
    for json in [
        r#"{"token_type":"bearer","max_tokens":4096,"tokens":["the","quick"],"token":"Ethereum"}"#,
        r#"{"properties":{"password":{"type":"string","title":"Password"}},"required":["password"]}"#,
        r#"{"errors":{"password":["is too short"]},"password":"********","session_id":123456}"#,
        r#"{"next_page_token":"5eiTZbDypgSFvs9L3slRohFIpmk2x","has_password":true,"secret":null}"#,
        r#"{"reset_password":"/account/reset","author":"ada1815","compass":"north-2-west"}"#,
        r#"{"code":"const token = getAccessTokenFromStore(); password=e.target.value"}"#,
    ] {
        assert_eq!(masked_reply(json), json);
    }
    let cookies = "role=admin; Path=/\nsid=; Max-Age=0\nlang=en-GB-oxendict-1996";
    assert_eq!(masked_field("set-cookie", cookies, Origin::Brought), cookies);
}

#[test]
fn a_token_in_text_is_found_by_its_name() {
    for text in [
        "access_token=#&scope=repo",
        "Authorization: Bearer #",
        "<a href=\"/x?a=1&amp;key=#\">",
        "<input type=hidden name=\"csrf_token\" value=\"#\">",
        "{\\\"apiKey\\\":\\\"#\\\"}",
        "export GITHUB_TOKEN=#",
    ] {
        let masked = masked_field("", &text.replace('#', TOKEN), Origin::Brought);
        assert_eq!(masked, text.replace('#', &masked_field("token", TOKEN, Origin::Brought)));
        assert!(!masked.contains(TOKEN));
    }
}

#[test]
fn a_mask_keeps_type_format_and_identity_apart() {
    let values = [
        "\"0c6f1f0e-3b7a-4d52-9e18-a4c2d7b95f01\"",
        "\"0c6f1f0e-3b7a-4d52-9e18-a4c2d7b95f02\"",
        "\"0c6f1f0e3b7a4d529e18a4c2d7b95f01\"",
        "\"eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln\"",
        "\"123456\"",
        "123456",
        "null",
    ];
    let masks = values.map(|value| masked_reply(&format!(r#"{{"password":{value}}}"#)));
    assert_eq!(masks.iter().collect::<std::collections::BTreeSet<_>>().len(), values.len(), "{masks:?}");
    assert!(masks[0].contains("[secret:uuid:") && masks[2].contains("[secret:hex32:"));
    assert_eq!(masks[5], r#"{"password":"[secret:number]"}"#);
    assert_ne!(masked_reply(r#"{"token":"abc123"}"#), masked_reply(r#"{"token":"abc124"}"#));
}

#[test]
fn echoes_are_masked_in_every_spelling() {
    let secret = "p@ss w/ord&é<1>";
    let masker = knowing(secret);
    for echo in [
        secret,
        "p%40ss%20w%2Ford%26%C3%A9%3C1%3E",
        "p%40ss+w%2ford%26%c3%a9%3c1%3e",
        "p@ss w/ord&amp;é&lt;1&gt;",
        "p@ss w/ord&\\u00e9<1>",
    ] {
        assert_eq!(masker.text(&format!("got {echo}.")), "got [secret:text].");
    }
    assert_eq!(masker.text(&BASE64_STANDARD.encode(secret)), "[secret:base64]");
    for prefix in ["a:", "ab:", "abc:"] {
        assert!(
            masker
                .text(&BASE64_URL_SAFE_NO_PAD.encode(format!("{prefix}{secret}!")))
                .contains("[secret:base64]")
        );
    }
}

#[test]
fn a_short_or_common_secret_is_masked_only_under_a_credential_name() {
    assert_eq!(
        knowing("demo").text("a demo of /login?password=demo"),
        "a demo of /login?password=[secret:text]"
    );
    assert_eq!(knowing("password").text("Wrong password"), "Wrong password");
    assert_eq!(knowing("sunshine").text("sunshines, sunshine"), "sunshines, [secret:text]");
}

#[test]
fn one_secret_does_not_hide_another_that_overlaps_it() {
    let mut secrets = Secrets::default();
    ["12345675", TOKEN].iter().for_each(|secret| secrets.give(secret));
    assert_eq!(secrets.masker().text(&format!("01234567{TOKEN}")), "01234567[secret:text]");
}

#[test]
fn a_secret_that_repeats_one_letter_is_found() {
    let secret = "a".repeat(1_000_000);
    assert_eq!(knowing(&secret).bytes(format!("<{secret}>").as_bytes()).as_ref(), b"<[secret:text]>");
}

#[test]
fn a_secret_that_is_a_key_is_masked() {
    let document = Document::from_json(format!(r#"{{"{TOKEN}":9007199254740993}}"#)).unwrap();
    let masked = knowing(TOKEN).json(document.root(), &[]).unwrap();
    assert_eq!(masked.as_str(), r#"{"[secret:text]":9007199254740993}"#);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn tokens_from_one_generator_get_one_shape(bytes: [u8; 24]) {
        for token in [BASE64_STANDARD.encode(bytes), BASE64_URL_SAFE_NO_PAD.encode(bytes)] {
            let masked = masked_field("set-cookie", &format!("x={token}; HttpOnly"), Origin::Brought);
            prop_assert!(masked.starts_with("x=[secret:token:") && masked.ends_with("]; HttpOnly"), "{masked}");
        }
    }

    #[test]
    fn a_given_secret_survives_in_no_text(text in r#"(token|name|password|=|:|"|\\|>|<|é| |&|//|@|\n){0,30}"#, cut in 0..30_usize) {
        let (start, end) = text.split_at(text.floor_char_boundary(cut));
        let text = format!("{start}{TOKEN}{end}");
        let mut secrets = Secrets::default();
        secrets.give(TOKEN);
        secrets.learn("", &text, Origin::Brought);
        prop_assert!(!secrets.masker().text(&text).contains(&TOKEN[..8]));
    }
}
