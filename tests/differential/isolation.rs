//! Which services run on both sides at once, and which take turns.

use serde_json::{Value, json};

use super::{LAST_COMMIT, Repo, posts};
use crate::support::Run;

const IDLE: &str = "def answer(path, body): pass";

fn run(mut keys: Value, logic: &str) -> Run {
    keys["routes"] = posts(&["/"]);
    Repo::serving(keys, logic, logic).run(&LAST_COMMIT).exits(0)
}

#[test]
fn watched_sides_run_at_once_and_the_addresses_of_their_proxies_are_equal() {
    let logic = r#"
import os, urllib.parse
URL = os.environ["MAIL_URL"]
sql("CREATE TABLE links (url)")
def answer(path, body):
    sql(f"INSERT INTO links VALUES ('{URL}/a')")
    call("/send?" + urllib.parse.urlencode({"next": URL}), {"link": URL})
    return {"link": URL + "/b"}
"#;
    let keys = json!({
        "env": {"MAIL_URL": "{{upstreams.mail.url}}"}, "upstreams": [{"name": "mail", "replies": [{}]}],
        "databases": [{"name": "main", "sqlite": "data.db"}], "rerun": 1,
    });
    run(keys, logic).says("both sides: service app");
}

#[test]
fn a_variable_that_names_a_database_server_makes_the_sides_take_turns() {
    run(json!({"env": {"CACHE": "redis://cache.invalid"}}), IDLE).says("take turns, because `CACHE` names");
}

#[test]
fn a_database_file_outside_the_worktree_makes_the_sides_take_turns() {
    let keys = json!({"databases": [{"name": "main", "sqlite": "{{env.OUTSIDE}}/data.db"}]});
    let logic = format!("import os\nopen(os.environ['OUTSIDE'] + '/data.db', 'a').close()\n{IDLE}");
    run(keys, &logic).says("take turns, because the database `main`");
}

#[cfg(target_os = "linux")]
#[test]
fn what_a_ready_service_holds_outside_makes_the_sides_take_turns() {
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("socket");
    let _unix = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    let tcp = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = tcp.local_addr().unwrap().port();

    for (holds, reason) in [
        (format!("socket.create_connection(('127.0.0.1', {port}))"), "it holds a connection to 127.0.0.1"),
        (format!("socket.socket(socket.AF_UNIX); held.connect({socket:?})"), "a connection to a Unix socket"),
        ("open(os.environ['OUTSIDE'] + '/shop.db', 'a')".to_owned(), "shop.db open for writing"),
    ] {
        let logic = format!("import os, socket, sys\nsys.held = held = {holds}\n{IDLE}");
        run(json!({}), &logic).says(reason);
    }
}

#[test]
fn what_is_a_services_own_does_not_make_the_sides_take_turns() {
    let logic = r#"
import os, socket, sys
sys.held = [
    socket.create_connection(("127.0.0.1", int(os.environ["DB_PORT"]))), socket.socketpair(),
    open("data.db", "a"), open(os.environ["OUTSIDE"] + "/app.log", "a"),
]
def answer(path, body): pass
"#;
    let keys = json!({
        "env": {"DB_HOST": "127.0.0.1", "DB_PORT": "{{companions.db.port}}"},
        "companions": [{"name": "db", "command": "exec python3 -Sm http.server -b 127.0.0.1 $PORT"}],
    });
    let run = run(keys, logic);
    assert!(!run.stderr.contains("take turns"), "{}", run.stderr);
}
