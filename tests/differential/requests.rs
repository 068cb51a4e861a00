//! Exploring writes each request as the contract describes it.

use serde_json::{Value, json};

use super::{Repo, assert_notes, causes};

/// Each path answers with `VALUE` only to a request that is written right.
const SERVICE: &str = r#"
import email, json, os, re, socketserver, urllib.parse
from http.server import BaseHTTPRequestHandler
from xml.etree import ElementTree

def is_right(path, query, kind, body):
    if path == "/upload":
        form = email.message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + body).get_payload()
        parts = {part.get_param("name", header="content-disposition"): part for part in form}
        photos = [part for part in form if part.get_filename()]
        return (len(photos) > 1 and all(part.get_payload(decode=True).startswith(b"\xff\xd8") for part in photos)
                and parts["note"].get_content_type() == "text/markdown" and "file" in json.loads(parts["options"].get_payload()))
    if path == "/cover":
        return kind == "image/png" and body.startswith(b"\x89PNG")
    if path == "/order":
        order = ElementTree.fromstring(body)
        return order.tag == "{urn:shop}order" and order.get("rush") and order.findtext("{urn:shop}lines/{urn:shop}line")
    if path == "/plate":
        return re.fullmatch(r"(?=.*\d)[A-Z][A-Za-z\d]{5}", json.loads(body)["plate"])
    return query["filter[state]"] == ["closed"] and len(query["area"][0].split("|")) == 4

class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, url = self.rfile.read(int(self.headers.get("Content-Length", 0))), urllib.parse.urlsplit(self.path)
        try:
            assert is_right(url.path, urllib.parse.parse_qs(url.query), self.headers["Content-Type"], body)
            status, reply = 200, {url.path[1:]: VALUE}
        except Exception:
            status, reply = 400, {}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

socketserver.TCPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"#;

fn object(properties: Value) -> Value {
    let required = Vec::from_iter(properties.as_object().unwrap().keys());
    json!({"type": "object", "required": required, "properties": properties})
}

fn contract() -> String {
    let (text, file) = (json!({"type": "string"}), json!({"type": "string", "format": "binary"}));
    let taking = |kind: &str, media: Value| json!({"post": {"requestBody": {"content": {kind: media}}}});
    let upload = json!({
        "schema": object(json!({
            "photos": {"type": "array", "minItems": 2, "items": file}, "note": text, "options": object(json!({"file": text})),
        })),
        "encoding": {"photos": {"contentType": "image/jpeg"}, "note": {"contentType": "text/markdown"}},
    });
    let mut order = object(json!({
        "rush": {"type": "boolean", "xml": {"attribute": true}},
        "lines": {"type": "array", "xml": {"wrapped": true}, "items": {"type": "string", "xml": {"name": "line"}}},
    }));
    order["xml"] = json!({"name": "order", "namespace": "urn:shop"});
    let plate = object(json!({"plate": {"type": "string", "pattern": r"^(?=.*\d)\p{Lu}[A-Za-z\d]{5}$"}}));
    let parameters = json!([
        {"$ref": "https://samediff.invalid/paging.json"},
        {"name": "filter", "in": "query", "required": true, "style": "deepObject", "schema": object(json!({"state": {"enum": ["closed"]}}))},
        {"name": "area", "in": "query", "required": true, "style": "pipeDelimited", "schema": {"type": "array", "minItems": 4, "items": {"type": "integer"}}},
    ]);
    let paths = json!({
        "/upload": taking("multipart/form-data", upload),
        "/cover": taking("image/png", json!({"schema": file})),
        "/order": taking("application/xml", json!({"schema": order})),
        "/plate": taking("application/json", json!({"schema": plate})),
        "/search": {"post": {"parameters": parameters}},
    });
    json!({"openapi": "3.0.3", "paths": paths}).to_string()
}

fn repo(value: u32, edit: (&str, &str)) -> Repo {
    let service = json!({"name": "api", "command": "python3 api.py", "openapi": "api.json", "rerun": 3, "explore": {"requests": 60}});
    let [base, head] = [250, value].map(|value| format!("VALUE = {value}{SERVICE}# {value}\n"));
    let (old, new) = (contract(), contract().replace(edit.0, edit.1));
    Repo::with(json!({"services": [service]}), &[("api.py", &base, &head), ("api.json", &old, &new)])
}

#[test]
fn files_xml_styles_and_patterns_get_through() {
    let found = causes(&repo(275, ("", "")).report(&[], 1)).join("\n");
    for field in ["upload", "cover", "order", "plate", "search"] {
        assert!(found.contains(field), "{field}: {found}");
    }
}

#[test]
fn a_url_that_both_contracts_refer_to_is_a_note_and_hides_no_change() {
    assert_notes(&repo(250, ("3.0.3", "3.0.2")).report(&[], 0), "https://samediff.invalid/paging.json");
    assert_eq!(repo(250, ("paging.json", "other.json")).report(&[], 1)["verdict"], "not-checked");
    let renamed = causes(&repo(250, (r#""area""#, r#""region""#)).report(&[], 1)).join("\n");
    assert!(renamed.contains("region"), "{renamed}");
}

#[test]
fn a_read_that_head_opens_to_nobody_is_a_cause_and_any_other_leaves_no_trace() {
    let code = |is_open: &str| {
        let check = format!("assert self.headers['Authorization'] or {is_open}");
        let code = SERVICE.replace("assert is_right(", &format!("{check} #")).replace("400", "401");
        format!("VALUE = 1{}", code.replace("do_POST", "do_GET"))
    };
    let service = json!({
        "name": "api", "command": "python3 api.py", "rerun": 2,
        "users": [{"name": "ada", "headers": {"Authorization": "Bearer ticket-of-ada"}}],
        "routes": [{"path": "/wages", "as": "ada"}, {"path": "/rota", "as": "ada"}],
    });
    let repo =
        |is_open| Repo::with(json!({"services": [service]}), &[("api.py", &code("False"), &code(is_open))]);

    assert!(!repo("None").report(&[], 0).to_string().contains("nobody"));
    let opened = repo("self.path == '/rota'");
    for flags in [&[][..], &["--only", "GET /rota as nobody"]] {
        let report = opened.report(flags, 1);
        assert_eq!(report["causes"][0]["places"][0]["item"], "api: GET /rota as nobody");
        assert!(!report.to_string().contains("/wages as nobody"));
    }
}
