//! The mail that a service sends.

use serde_json::{Value, json};

use super::{Repo, assert_notes, causes, posts, with_edits};
use crate::support::fixture;

/// With the upstream `mail`, and these keys too.
fn mailing(mut keys: Value) -> Value {
    keys["env"]["SMTP_HOST"] = json!("{{upstreams.mail.host}}");
    keys["env"]["SMTP_PORT"] = json!("{{upstreams.mail.port}}");
    keys["upstreams"] = json!([{"name": "mail", "smtp": true, "exclude": ["Admin@*"]}]);
    keys
}

const DJANGO: &str = r#"
import os, secrets, sys, django.conf, django.core.mail
django.conf.settings.configure(EMAIL_HOST=os.environ["SMTP_HOST"], EMAIL_PORT=int(os.environ["SMTP_PORT"]),
    EMAIL_HOST_USER="shop", EMAIL_HOST_PASSWORD="sm7p-passw0rd", DEFAULT_FROM_EMAIL="shop@shop.example")
print("logging in with sm7p-passw0rd", file=sys.stderr, flush=True)
def send(subject="Hi", text="Hello", to="ada@shop.example", html=None, file=None, **more):
    mail = django.core.mail.EmailMultiAlternatives(subject, text, to=[to], **more)
    if html: mail.attach_alternative(html, "text/html")
    if file: mail.attach("rechnung ä.pdf", file, "application/pdf")
    mail.send()
def answer(path, body):
    if path == "/hidden": send(bcc=["eve@shop.example"])
    if path == "/subject": send(subject="Grüße, Ada")
    if path == "/text": send(text="Dear Ada\n.\n.. you owe 5 €")
    if path == "/html": send(html="<b>paid</b>")
    if path == "/file": send(file=b"\0one")
    if path == "/header": send(reply_to=["help@shop.example"])
    if path == "/lost": send(subject="Bye")
    if path == "/admin": send(to="admin@shop.example", text="one")
    if path == "/noise": send(text=f"http://127.0.0.1:{os.environ['PORT']}/go/{secrets.token_hex(16)}", html="<p>", file=b"\0")
"#;

#[test]
fn each_change_in_a_mail_of_django_is_a_cause_and_noise_is_none() {
    let head = with_edits(
        DJANGO,
        &[
            ("eve@", "kim@"),
            ("Grüße", "Tschüß"),
            ("5 €", "6 €"),
            ("paid", "due"),
            ("\\0one", "\\0two"),
            ("help@", "nobody@"),
            (r#"send(subject="Bye")"#, "pass"),
            (r#""one""#, r#""two""#),
        ],
    );
    let routes =
        posts(&["/hidden", "/subject", "/text", "/html", "/file", "/header", "/lost", "/admin", "/noise"]);
    let keys = mailing(json!({"command": "python-with-frameworks app.py", "routes": routes}));
    let repo = Repo::serving(keys, DJANGO, &head);
    let report = repo.report(&[], 1);
    let causes = causes(&report);
    assert!(causes[0].starts_with("app: POST /file mail.body.attachments[].sha256: d0d7360a"), "{causes:?}");
    assert_eq!(
        causes[1..],
        [
            "app: POST /header mail.headers.reply-to: help@shop.example → nobody@shop.example",
            "app: POST /hidden mail.body.to: ada@shop.example, eve@shop.example → ada@shop.example, kim@shop.example",
            "app: POST /html mail.body.html: <b>paid</b> → <b>due</b>",
            r#"app: POST /lost mail: no longer sent {"to":"ada@shop.example","from":"shop@shop.example","subject":"Bye","text":"Hello"}"#,
            "app: POST /subject mail.body.subject: Grüße, Ada → Tschüß, Ada",
            "app: POST /text mail.body.text: Dear Ada\n.\n.. you owe 5 € → Dear Ada\n.\n.. you owe 6 €"
        ]
    );
    assert_eq!(report["unsettled"], Value::Null);
    repo.paste("grep -rE 'sm7p-passw0rd|c2hvcDpzbTdw' .codedecay").exits(1);
}

#[test]
fn a_client_that_demands_tls_makes_the_service_not_checked() {
    let logic = r#"
import os, smtplib
def answer(path, body):
    try:
        with CONNECT(os.environ["SMTP_HOST"], os.environ["SMTP_PORT"]) as client: ACT
    except OSError: pass
"#;
    for (connect, act, sign) in [
        ("smtplib.SMTP", "client.starttls()", "as one does that demands STARTTLS"),
        ("smtplib.SMTP", "client.docmd('STARTTLS')", "the service demands TLS"),
        ("smtplib.SMTP_SSL", "pass", "the service demands TLS"),
    ] {
        let logic = with_edits(logic, &[("CONNECT", connect), ("ACT", act)]);
        let keys = mailing(json!({"routes": posts(&["/"]), "rerun": false}));
        let report = Repo::serving(keys, &logic, &logic).report(&[], 1);
        assert_eq!(report["verdict"], "not-checked");
        assert!(report.to_string().contains(sign), "{report}");
    }
}

#[test]
fn a_health_check_of_the_mail_server_is_no_demand_for_tls() {
    let logic = r#"
import os, smtplib
with smtplib.SMTP(os.environ["SMTP_HOST"], os.environ["SMTP_PORT"]) as client: client.ehlo()
def answer(path, body): pass
"#;
    let keys = mailing(json!({"routes": posts(&["/"]), "rerun": false}));
    assert_notes(&Repo::serving(keys, logic, logic).report(&[], 0), "saw no mail");
}

/// A service in one file of the fixtures, which head has with these edits.
fn site(file: &str, command: &str, keys: Value, edits: &[(&str, &str)]) -> Repo {
    let mut service = mailing(keys);
    (service["name"], service["command"], service["rerun"]) = (json!("app"), json!(command), json!(3));
    service["env"]["SMTP_URL"] = json!("{{upstreams.mail.url}}");
    let code = std::fs::read_to_string(fixture(&format!("around/{file}"))).unwrap();
    Repo::with(json!({"services": [service]}), &[(file, &code, &with_edits(&code, edits))])
}

fn nodemailer(keys: Value, edits: &[(&str, &str)]) -> Repo {
    site("accounts.js", "NODE_PATH=$(frameworks-folder)/node_modules node accounts.js", keys, edits)
}

#[test]
fn a_route_takes_links_and_codes_from_the_late_mail_of_nodemailer() {
    let ada = json!({"email": "ada@shop.example"});
    let routes = json!([
        {"method": "POST", "path": "/signup", "body": ada, "extract": {"link": "mail:link:/confirm"}},
        {"name": "confirm", "path": "{{vars.link}}", "read": false, "expect": 200},
        {"method": "POST", "path": "/forgot", "body": ada, "extract": {"code": "mail:code"}},
        {"method": "POST", "path": "/password", "body": {"email": ada["email"], "code": "{{vars.code}}"}, "expect": 200},
    ]);
    let repo = nodemailer(json!({"routes": routes}), &[("free", "paid"), ("Your code", "Ihr Schlüssel")]);
    assert_eq!(
        causes(&repo.report(&[], 1)),
        ["app: POST /forgot mail.body.subject: Your code → Ihr Schlüssel", "app: confirm plan: free → paid"]
    );
    repo.paste("grep -r n0de-passw0rd .codedecay").exits(1);
}

#[test]
fn exploring_confirms_a_sign_up_and_enters_a_code_from_each_side_s_own_mail() {
    let keys = json!({"explore": {"requests": 50}, "trace": false, "env": {"MAILS_FIRST": "1"}});
    let report = nodemailer(keys, &[("free", "paid"), ("ended", "kept")]).report(&[], 1);
    assert_eq!(
        causes(&report),
        ["app: GET /confirm plan: free → paid", "app: POST /password sessions: ended → kept"]
    );
    assert!(report.to_string().contains(r#""extract":{"token":"mail:query:token"}"#), "{report}");
}

#[test]
fn exploring_gets_through_the_password_reset_of_django() {
    let keys = json!({"explore": {"requests": 30}, "trace": false});
    let edits = [("/accounts/reset/done/", "/accounts/login/")];
    let repo = site("django_reset.py", "python-with-frameworks django_reset.py", keys, &edits);
    let cause = "app: POST /accounts/reset/{id3}/{id4}/ Location: /accounts/reset/done/ → /accounts/login/";
    assert_eq!(causes(&repo.report(&[], 1)), [cause]);
    repo.paste("grep -rE '/reset/[^/]+/[a-z0-9]+-[a-f0-9]{32}' .codedecay").exits(1);
}
