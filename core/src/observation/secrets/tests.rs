use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::document::Document;

const TOKEN: &str = "5eiTZbDypgSFvs9L3slRohFIpmk2x-L2";

fn key() -> MaskKey {
    MaskKey::new(b"a key for tests")
}

fn masked_field(name: &str, text: &str, origin: Origin) -> String {
    let mut secrets = Secrets::default();
    secrets.learn(name, text, origin);
    secrets.masker().field(name, text).into_owned()
}

fn masked_reply(json: &str) -> String {
    let document = Document::from_json(json).unwrap();
    let mut secrets = Secrets::default();
    secrets.learn_json(document.root(), Origin::Brought);
    secrets
        .tagging_masker(&key())
        .json(document.root(), &[])
        .map_or(json.to_owned(), |masked| masked.as_str().to_owned())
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
        assert_eq!(masked_field(name, text, Origin::Given), expected.replace('#', "[secret:text]"));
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
    assert!(masks[5].contains("[secret:number:key."));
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

fn brought(name: &str, value: &str, key: &MaskKey) -> String {
    let mut secrets = Secrets::default();
    secrets.learn(name, value, Origin::Brought);
    secrets.tagging_masker(key).field(name, value).into_owned()
}

fn from_variables(variables: &[(&str, &str)]) -> Masker {
    let mut secrets = Secrets::default();
    for (name, value) in variables {
        let mut found = Secrets::default();
        found.give(value);
        ["authorization", "cookie"].iter().for_each(|header| found.learn(header, value, Origin::Given));
        secrets.extend_from_variable(name, value, &found);
    }
    secrets.tagging_masker(&key())
}

fn jwt_of(claims: &str) -> String {
    [r#"{"alg":"HS256"}"#, claims, "the signature"].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part)).join(".")
}

#[test]
fn only_an_unguessable_value_gets_a_plain_hash() {
    let hex = "0c6f1f0e3b7a4d529e18a4c2d7b95f01";
    for value in [TOKEN, hex, &format!("tok_{hex}"), "0c6f1f0e-3b7a-4d52-9e18-a4c2d7b95f01"] {
        let hash = crate::input::sha256_hex(value.as_bytes());
        assert!(brought("token", value, &key()).ends_with(&format!(":{}]", &hash[..8])), "{value}");
    }
    for (name, value) in [
        ("token", "abc123"),
        ("password", TOKEN),
        ("password_hash", hex),
        ("secret", "correct-horse-battery-staple"),
        ("secret", "Correct-Horse-Battery-Staple9"),
        ("secret", "Summer2024Winter2025!"),
        ("secret", "MyS3cretPassw0rd2024"),
        ("secret", "0123456789abcdef0123456789abcdef"),
        ("secret", "4111111111111111"),
        ("token", "886313e1-3b8a-5372-9b90-0c9aee199e5d"),
        ("token", &BASE64_STANDARD.encode("ada:hunter22-again")),
        ("token", &jwt_of("{}")),
    ] {
        let mask = brought(name, value, &key());
        assert!(mask.contains(":key.") && mask.len() < 64, "{value}: {mask}");
        assert_ne!(mask, brought(name, value, &MaskKey::new(b"another")));
    }
}

#[test]
fn the_tokens_of_one_generator_nearly_all_get_a_plain_hash() {
    use sha2::Digest;
    let draws = (0..2000_u32).map(|seed| sha2::Sha256::digest(seed.to_le_bytes()));
    let base36 = |bytes: &[u8]| {
        String::from_iter(bytes.iter().filter_map(|byte| char::from_digit(u32::from(*byte) % 36, 36)))
    };
    let tokens = draws.flat_map(|bytes| {
        [
            BASE64_URL_SAFE_NO_PAD.encode(&bytes[..16]),
            base36(&bytes),
            crate::input::sha256_hex(&bytes)[..32].to_owned(),
        ]
    });
    let keyed = tokens.filter(|token| !guessing::is_unguessable(token)).count();
    assert!(keyed <= 15, "{keyed} of 6000");
}

#[test]
fn a_value_from_the_environment_is_tagged_by_its_variable() {
    for (first, second) in [("alpha-111", "b%2Fravo-2"), ("zulu-999", "yankee-888")] {
        let cookies = format!("sess={first}; sid={second}");
        let masker = from_variables(&[("AUTH", "Bearer hunter22"), ("JAR", &cookies)]);
        assert_eq!(
            masker.text(&format!("Bearer hunter22, hunter22, {first}, {}", second.replace("%2F", "/"))),
            "[secret:text:env.AUTH], [secret:text:env.AUTH.1], [secret:text:env.JAR.1], [secret:text:env.JAR.2]"
        );
    }
    for twins in [[("B", "hunter22"), ("C", "hunter22")], [("A", "Bearer hunter22"), ("B", "hunter22")]] {
        assert_eq!(from_variables(&twins).text("hunter22"), variable_mask("B"));
        assert_eq!(from_variables(&[twins[1], twins[0]]).text("hunter22"), variable_mask("B"));
    }
    let odd =
        ["A".repeat(90), "A".repeat(91), "a]b".to_owned(), "a:b".to_owned()].map(|name| variable_mask(&name));
    assert!(odd.iter().all(|mask| mask.len() < 56 && MaskToken::parse(mask).is_some()));
    assert!(odd[0] != odd[1] && odd[2] != odd[3]);
}

#[test]
fn masks_are_comparable_within_one_scheme_and_key() {
    let likes = [
        ["[secret:text]", "[secret:number]"],
        ["[secret:text:00001f3a]", "[secret:text:0000ffff]"],
        ["[secret:hex32:00001f3a]", "[secret:jwt:232dbe97]"],
        ["[secret:text:env.A]", "[secret:base64:env.B.1]"],
        ["[secret:text:key.aaaaaa.01]", "[secret:jwt:key.aaaaaa.02]"],
        ["[secret:text:key.bbbbbb.01]", "[secret:text:key.bbbbbb.02]"],
    ];
    let parse = |text| MaskToken::parse(text).unwrap();
    for (one, other) in likes.iter().flat_map(|one| likes.iter().map(move |other| (one, other))) {
        assert_eq!(parse(one[0]).is_comparable_with(&parse(other[1])), one == other, "{one:?} {other:?}");
    }
    let steady = [2, 3, 4].map(|index| parse(likes[index][1]).steady());
    assert_eq!(steady, ["[secret:jwt:232dbe97]", "[secret:base64]", "[secret:jwt]"]);
    for text in
        ["[secret:]", "[secret:text:]", "[secret:text:é]", "[secret:text:key.a]", "[secret:a] [secret:b]"]
    {
        assert_eq!(MaskToken::parse(text), None, "{text}");
    }
}

#[test]
fn the_claims_of_a_jwt_that_was_brought_are_kept_without_their_secrets() {
    let (token, given) = (jwt_of(&format!(r#"{{"role": "admin", "api_key": "{TOKEN}"}}"#)), jwt_of("{}"));
    let mut secrets = Secrets::default();
    secrets.give(&given);
    for value in [&token, &given, "eyJub3QiOiJqc29uIn0.Z1x9aQ.c2ln"] {
        secrets.learn("token", value, Origin::Brought);
    }
    let masker = secrets.tagging_masker(&key());
    let content = format!(
        r#"{{"header":{{"alg":"HS256"}},"claims":{{"role":"admin","api_key":"{}"}}}}"#,
        brought("token", TOKEN, &key())
    );
    let tokens = Vec::from_iter(masker.tokens().iter().map(|(mask, json)| (mask.as_str(), json.as_str())));
    assert_eq!(tokens, [(&*masker.text(&token), &*content)]);
}

#[test]
fn a_mask_is_not_masked_again() {
    for value in ["abc123", "correct-horse-battery-staple", &jwt_of("{}")] {
        let mask = brought("token", value, &key());
        assert_eq!(brought("", &mask, &key()), mask);
    }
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

#[test]
fn a_name_near_a_value_announces_it() {
    for json in [
        r##"{"access_token":{"value":"#","expires_in":60}}"##,
        r##"{"credentials":{"mail":{"key":"#"}}}"##,
        r##"{"secrets":{"stripe":"#"}}"##,
        r##"{"api_keys":[{"key":"#"}]}"##,
        r##"{"session":{"id":"#"}}"##,
        r##"[{"option_name":"SECRET_KEY_BASE","option_value":"#"}]"##,
        r##"{"token_hash":"#"}"##,
    ] {
        assert!(!masked_reply(&json.replace('#', TOKEN)).contains(TOKEN), "{json}");
    }
    assert!(!masked_reply(r#"{"password":{"value":"demo"}}"#).contains("demo"));

    for json in [
        r##"{"api_key":{"id":"#","name":"Billing"},"content_hash":"#"}"##,
        r##"{"session":{"user_id":"#"},"next_page_token":{"value":"#"}}"##,
        r##"[{"name":"theme","value":"#"},{"tokens":[{"value":"well-known"}]}]"##,
    ] {
        let json = json.replace('#', TOKEN);
        assert_eq!(masked_reply(&json), json);
    }
}

#[test]
fn a_row_is_masked_by_its_table_and_by_the_columns_that_did_not_change() {
    let rows = format!(
        r#"{{"rows":[{{"table":"main.api_keys","was":"added","values":{{"key":"{TOKEN}"}}}},
        {{"table":"settings","was":"changed","values":{{"name":"smtp_password","value":"new1"}},"before":{{"value":"old1"}}}}]}}"#
    );
    let (effects, mut secrets) = (serde_json::from_str(&rows).unwrap(), Secrets::default());
    secrets.learn_effects(&effects);
    let masked = secrets.masker().effects(effects).rows;
    assert!(!masked[0].values.as_str().contains(TOKEN));
    assert_eq!(masked[1].values.as_str(), r#"{"name":"smtp_password","value":"[secret:text]"}"#);
    assert_eq!(masked[1].before.as_ref().unwrap().as_str(), r#"{"value":"[secret:text]"}"#);
}

#[test]
fn the_key_in_the_path_of_an_address_is_a_secret() {
    let commit = "9944b09199c62bcf9418ad846dd0e4bbdfc6ee4b";
    for (name, address, expected) in [
        ("ALERTS", "https://hooks.example/catch/abc1de/".to_owned(), vec!["abc1de"]),
        ("RPC_URL", format!("https://rpc.example/v2/{TOKEN}"), vec![TOKEN]),
        ("CHAT", format!("{{{{upstreams.chat.url}}}}/services/{TOKEN}"), vec![TOKEN]),
        ("BUILD_URL", format!("https://ci.example/shop/commit/{commit}"), vec![]),
    ] {
        let mut secrets = Secrets::default();
        secrets.learn_address(name, &address);
        assert_eq!(Vec::from_iter(secrets.values()), expected);
    }
}
