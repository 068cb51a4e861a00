//! What each request does to SQLite and to PostgreSQL.

use serde_json::{Value, json};

use super::{Repo, assert_notes, causes, posts, with_edits};

const LENDING: &str = r#"
import datetime, uuid
sql("""
CREATE TABLE audit (id SERIAL, uid text, at text, target_id integer, PRIMARY KEY (id));
CREATE TABLE "odd ""name" (id integer PRIMARY KEY, state text, password text, seen text);
CREATE TABLE tags (name text);
CREATE TABLE jobs (n integer);
INSERT INTO "odd ""name" VALUES (1, 'new', NULL, NULL), (2, 'new', NULL, NULL);
INSERT INTO tags VALUES ('a'), ('a'), ('b');
""")
def answer(path, body):
    now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
    sql({
        "/loans": f"INSERT INTO audit (uid, at, target_id) VALUES ('{uuid.uuid4()}', '{now}', 7)",
        "/change": """UPDATE "odd ""name" SET state = 'open', password = 'h4sh-of-it' WHERE id = 1""",
        "/touch": f"""UPDATE "odd ""name" SET seen = '{now}'""",
        "/remove": "DELETE FROM tags WHERE name = 'b'",
        "/job": "INSERT INTO jobs VALUES (1)",
    }[path])
    return {"id": 7, "book_id": 3}
"#;

fn postgres() -> Value {
    let script = format!("'{}/../examples/postgres'", env!("CARGO_MANIFEST_DIR"));
    json!({
        "env": {"DATABASE_URL": "postgres://postgres:pg-passw0rd@127.0.0.1:{{companions.db.port}}/postgres"},
        "companions": [{"name": "db", "command": script, "ready": {"command": "psql $DATABASE_URL -c ''"}}],
        "databases": [{"name": "main", "postgres": "{{env.DATABASE_URL}}", "exclude": ["JOB*"]}],
    })
}

fn sqlite() -> Value {
    json!({"databases": [{"name": "main", "sqlite": "data.db", "exclude": ["JOB*"]}]})
}

fn writes_are_compared(mut keys: Value, base: &str) {
    let head = with_edits(
        base,
        &[
            ("', 7)", "', 3)"),
            ("target_id integer,", "target_id integer, note text DEFAULT 'x',"),
            ("'open'", "'closed'"),
            ("name = 'b'", "false"),
            ("jobs VALUES (1)", "jobs VALUES (2)"),
            ("CREATE TABLE jobs", "CREATE INDEX faster ON tags (name); CREATE TABLE jobs"),
        ],
    );
    keys["routes"] = posts(&["/loans", "/change", "/touch", "/touch", "/remove", "/job"]);
    let repo = Repo::serving(keys, base, &head);
    let report = repo.report(&[], 1);
    assert_eq!(
        causes(&report),
        [
            "app: (start-up) audit.note added",
            r#"app: POST /change odd "name.state: open → closed"#,
            "app: POST /loans audit.target_id: the loan's id → the book's id",
            r#"app: POST /remove tags: a row is no longer removed: {"name":"b"}"#,
        ]
    );
    assert_eq!(report["unsettled"], Value::Null);
    repo.paste("grep -rE 'h4sh-of-it|pg-passw0rd' .codedecay").exits(1);
}

#[test]
fn writes_to_sqlite_are_compared() {
    writes_are_compared(sqlite(), &LENDING.replace("SERIAL", "INTEGER"));
}

#[test]
fn writes_to_postgresql_are_compared() {
    writes_are_compared(postgres(), LENDING);
}

#[test]
fn of_a_large_table_the_new_rows_and_the_named_ones_are_watched() {
    let base = r#"
sql("""CREATE TABLE big (id text PRIMARY KEY, n integer, m integer);
WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 10001) INSERT INTO big SELECT 'k''' || i, 0, 0 FROM s""")
def answer(path, body):
    sql("INSERT INTO big VALUES ('new', 0, 1)" if path == "/new" else "UPDATE big SET n = 1 WHERE id = 'k''5'")
"#;
    let head = with_edits(base, &[("0, 1)", "0, 2)"), ("n = 1", "n = 3")]);
    for mut keys in [sqlite(), postgres()] {
        (keys["routes"], keys["rerun"]) = (posts(&["/new", "/big/k'5"]), json!(false));
        let report = Repo::serving(keys, base, &head).report(&[], 1);
        assert_eq!(causes(&report), ["app: POST /big/k'5 big.n: 1 → 3", "app: POST /new big.m: 1 → 2"]);
        assert_notes(&report, "the table big is large");
    }
}

#[test]
fn a_database_that_cannot_be_read_makes_the_service_not_checked() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for (database, fault) in [
        (json!({"name": "main", "sqlite": "dada.db"}), "its file does not exist"),
        (json!({"name": "main", "sqlite": "app.py"}), "file is not a database"),
        (json!({"name": "main", "postgres": format!("postgres://ada@{closed}/shop")}), "error connecting"),
    ] {
        let logic = "def answer(path, body): pass";
        let report = Repo::serving(json!({"databases": [database], "routes": posts(&["/"])}), logic, logic)
            .report(&[], 1);
        let error = report["services"][0]["error"].as_str().unwrap();
        assert!(
            error.starts_with(&format!("on base: the database `main` cannot be read: {fault}")),
            "{error}"
        );
    }
}
