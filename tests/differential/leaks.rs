//! A secret from any source, echoed in any encoding by any part of a run, is in nothing that the run writes.

use std::path::Path;

use serde_json::json;

use super::{LAST_COMMIT, Repo};
use crate::support::Run;

/// Echoes every secret in every encoding, with nothing around it that would tell what it is.
const ECHOES: &str = r#"
import base64, html, json, os, urllib.parse
def echoes(side):
    for secret in json.load(open(os.environ["OUTSIDE"] + "/secrets.json")):
        quoted = json.dumps(secret)
        for echo in [secret, urllib.parse.quote(secret), urllib.parse.quote_plus(secret), html.escape(secret), quoted,
                     quoted.replace("&", "\\u0026"), base64.b64encode(secret.encode()).decode()]:
            yield f"{side} saw {echo} here"
"#;

const SERVICE: &str = r#"
import http.server, json, os
from echoes import echoes
brought = json.load(open(os.environ["OUTSIDE"] + "/secrets.json"))[-4:]
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        lines = list(echoes(os.environ["SAMEDIFF_SIDE"]))
        print(*lines, sep="\n", flush=True)
        kind, body = {
            "/form": ("text/html", f"<form><input value={brought[0]} name=csrf_token></form>"),
            "/key": ("application/json", json.dumps({"api_key": brought[1]})),
            "/text": ("text/plain", "\n".join(lines)),
        }.get(self.path, ("application/json", json.dumps(lines)))
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Set-Cookie", "sid=" + brought[2])
        self.end_headers()
        self.wfile.write(body.encode())
http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"#;

fn files_under(folder: &Path) -> Vec<(String, String)> {
    let read = |entry: std::io::Result<std::fs::DirEntry>| match entry.unwrap().path() {
        path if path.is_dir() => files_under(&path),
        path => vec![(path.display().to_string(), std::fs::read_to_string(path).unwrap())],
    };
    folder.read_dir().unwrap().flat_map(read).collect()
}

#[test]
fn no_secret_is_in_any_file_or_stream() {
    for seed in 0..2 {
        let mut random = fastrand::Rng::with_seed(seed);
        let cores: [String; 14] = std::array::from_fn(|_| (0..24).map(|_| random.alphanumeric()).collect());
        let [chosen, rails, in_url, as_user, connection, key, own_env, flag, header, query, .., in_setup] =
            &cores;
        let chosen = format!("{chosen}&<é +");
        let print = "python3 -S -c 'from echoes import *; print(*echoes(os.environ[\"SAMEDIFF_SIDE\"]), sep=chr(10))'";
        let config = json!({
            "setup": [print, "echo API_TOKEN=$(cat \"$OUTSIDE/issued\")"],
            "probes": [{"name": "p", "command": format!("{print} --password {flag}"), "rerun": 2}],
            "services": [{"name": "app", "command": "python3 -S app.py", "rerun": 2, "env": {"SIGNING_KEY": own_env}, "routes": [
                {"path": "/text", "headers": {"Authorization": format!("Custom {header}")}},
                {"path": format!("/json?api_key={query}")}, {"path": "/form"}, {"path": "/key"},
            ]}],
        });
        let repo = Repo::with(config, &[("echoes.py", ECHOES, ECHOES), ("app.py", SERVICE, SERVICE)]);
        let secrets = [std::slice::from_ref(&chosen), &cores[1..]].concat();
        repo.sandbox
            .write("outside/secrets.json", json!(secrets).to_string())
            .write("outside/issued", in_setup);
        let environment = [
            ("DB_PASSWORD", chosen),
            ("SECRET_KEY_BASE", rails.clone()),
            ("DATABASE_URL", format!("postgres://app:{in_url}@db/app")),
            ("MIRROR", format!("https://{as_user}@git.example/shop.git")),
            ("ConnectionStrings__Main", format!("Server=db;User Id=sa;Password={connection};")),
            ("PRIVATE_KEY", format!("-----BEGIN PRIVATE KEY-----\n{key}\n-----END PRIVATE KEY-----")),
        ];
        let run = Run::of(repo.command(&LAST_COMMIT).envs(environment)).exits(1);
        assert_eq!(run.json()["results"][0]["status"], "changed");

        let mut written = files_under(&repo.root().join(".codedecay"));
        written.extend([("stdout".to_owned(), run.stdout), ("stderr".to_owned(), run.stderr)]);
        assert!(written.iter().filter(|(_, text)| text.contains("head saw")).count() >= 8);
        for (source, core) in cores.iter().enumerate() {
            let in_base64 = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, core);
            let leaks = written.iter().filter(|(_, text)| text.contains(core) || text.contains(&in_base64));
            assert_eq!(
                Vec::from_iter(leaks.map(|(name, _)| name.as_str())),
                [""; 0],
                "seed {seed}, source {source}"
            );
        }
    }
}
