//! The mail that a service sends.

use serde_json::{Value, json};

use super::{Repo, assert_notes, causes, posts, with_edits};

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
