//! What each request does to SQLite, PostgreSQL and MariaDB.

use serde_json::{Value, json};

use super::{Repo, causes, posts, with_edits};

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

fn mariadb() -> Value {
    let script = format!("'{}/../examples/mariadb'", env!("CARGO_MANIFEST_DIR"));
    let address = "mysql+pymysql://root@127.0.0.1:{{companions.db.port}}/app?charset=utf8mb4";
    json!({
        "env": {"MYSQL_TCP_PORT": "{{companions.db.port}}"},
        "companions": [{"name": "db", "command": script, "ready": {"command": "mariadb --no-defaults -h127.0.0.1 -uroot app -e ''"}}],
        "databases": [{"name": "main", "mysql": address, "exclude": ["JOB*"]}],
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
fn writes_to_mariadb_are_compared() {
    writes_are_compared(mariadb(), LENDING);
}

#[test]
fn every_type_of_mariadb_is_compared_whole_and_so_are_new_and_named_rows_of_a_large_table() {
    let base = r#"
sql("""CREATE TABLE odd (bytes blob, flag bit(2), padded int(5) zerofill, rough float, old text CHARACTER SET latin1,
    doc json, spot point, day date, `it's` text);
CREATE TABLE big (id int unsigned AUTO_INCREMENT PRIMARY KEY, n int); INSERT INTO big SELECT seq, 0 FROM seq_1_to_10001;
CREATE TABLE named (id varchar(9) CHARACTER SET latin1 PRIMARY KEY, n int); INSERT INTO named SELECT concat('k', seq), 0 FROM seq_1_to_10001;
CREATE TABLE unseen (id int PRIMARY KEY, n int); INSERT INTO unseen SELECT seq, 0 FROM seq_1_to_10001""")
def answer(path, body):
    if path == "/odd": sql("""INSERT INTO odd VALUES (x'ff00', 1, 7, 1000001, 'é', '{"a": 10}', point(1, 2), '0000-00-00', 'Ada')""")
    elif path == "/new": sql("INSERT INTO big (n) VALUES (20)")
    else: sql("UPDATE named SET n = 30 WHERE id = 'k5'; UPDATE unseen SET n = 1 WHERE id = 9")
"#;
    let edits = [
        ("x'ff00', 1, 7, 1000001, 'é'", "x'fe00', 2, 8, 1000002, 'è'"),
        ("10}", "11}"),
        ("Ada", "ada"),
        ("(20)", "(21)"),
        ("= 30", "= 31"),
    ];
    let mut keys = mariadb();
    (keys["routes"], keys["rerun"]) = (posts(&["/odd", "/new", "/named/k5?also=😀"]), json!(false));
    let report = Repo::serving(keys, base, &with_edits(base, &edits)).report(&[], 1);
    assert_eq!(
        causes(&report),
        [
            "app: POST /named/k5?also=😀 named.n: 30 → 31",
            "app: POST /new big.n: 20 → 21",
            "app: POST /odd odd.bytes: 0xff00 → 0xfe00",
            "app: POST /odd odd.doc.a: 10 → 11",
            "app: POST /odd odd.flag: 1 → 2",
            "app: POST /odd odd.it's: Ada → ada",
            "app: POST /odd odd.old: é → è",
            "app: POST /odd odd.padded: 7 → 8",
            "app: POST /odd odd.rough: 1000001 → 1000002"
        ]
    );
    let text = report.to_string();
    assert!(
        text.contains("the table unseen")
            && !text.contains("the table big")
            && !text.contains("the table named")
    );
}

#[test]
fn tables_that_mariadb_may_hide_are_not_checked_and_its_password_is_not_shown() {
    let logic = r#"
sql("""CREATE USER shop@'127.0.0.1' IDENTIFIED BY 'my-passw0rd'; CREATE TABLE closed (n int); CREATE TABLE hidden (n int);
GRANT INSERT ON closed TO shop@'127.0.0.1'""")
def answer(path, body): pass
"#;
    let mut keys = mariadb();
    keys["databases"][0]["mysql"] = json!("shop:my-passw0rd@tcp(127.0.0.1:{{companions.db.port}})/app");
    (keys["routes"], keys["rerun"]) = (posts(&["/"]), json!(false));
    let repo = Repo::serving(keys, logic, logic);
    assert_unseen(&repo.report(&[], 1), &["the table closed", "may hide tables"]);
    repo.paste("grep -r my-passw0rd .codedecay").exits(1);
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
        assert!(!report.to_string().contains("the table big"));
    }
}

/// The report of one start of each side, for one POST.
fn once(mut keys: Value, base: &str, head: &str, code: i32) -> Value {
    (keys["routes"], keys["rerun"]) = (posts(&["/"]), json!(false));
    Repo::serving(keys, base, head).report(&[], code)
}

#[track_caller]
fn assert_unseen(report: &Value, reasons: &[&str]) {
    assert_eq!(report["verdict"], "not-checked");
    let text = report.to_string();
    reasons.iter().for_each(|reason| assert!(text.contains(reason), "no `{reason}` in {text}"));
}

#[test]
fn a_write_to_a_row_of_a_large_table_that_was_not_watched_is_not_checked() {
    let logic = r#"
sql("""CREATE TABLE big (id integer PRIMARY KEY, n integer);
WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 10001) INSERT INTO big SELECT i, 0 FROM s""")
def answer(path, body): sql("UPDATE big SET n = 1 WHERE id = 5")
"#;
    for keys in [sqlite(), postgres()] {
        assert_unseen(&once(keys, logic, logic, 1), &["the table big", "neither new nor named"]);
    }
}

#[test]
fn a_partitioned_table_is_one_table_however_large() {
    let base = r#"
import uuid
for name, rows in ("small", 0), ("big", 10001):
    sql(f"CREATE TABLE {name} (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), owner text) PARTITION BY HASH (id)")
    sql("".join(f"CREATE TABLE {name}_{at} PARTITION OF {name} FOR VALUES WITH (MODULUS 4, REMAINDER {at});" for at in range(4)))
    sql(f"INSERT INTO {name} (owner) SELECT 'seed' FROM generate_series(1, {rows})")
def answer(path, body):
    sql(f"INSERT INTO small VALUES ('{uuid.UUID(int=1)}', 'ada'); INSERT INTO big VALUES ('{uuid.UUID(int=2)}', 'eve')")
"#;
    let report = once(postgres(), base, &with_edits(base, &[("ada", "ben"), ("eve", "kim")]), 1);
    assert_eq!(causes(&report), ["app: POST / big.owner: eve → kim", "app: POST / small.owner: ada → ben"]);
}

#[test]
fn rows_that_the_role_cannot_see_are_not_checked() {
    let logic = r#"
sql("""CREATE ROLE shop LOGIN; CREATE TABLE closed (n integer); CREATE TABLE notes (n integer);
GRANT SELECT ON notes TO shop; ALTER TABLE notes ENABLE ROW LEVEL SECURITY""")
def answer(path, body): pass
"#;
    let mut keys = postgres();
    keys["env"]["PGPORT"] = json!("{{companions.db.port}}");
    keys["databases"][0]["postgres"] = json!("postgresql+psycopg://shop@127.0.0.1/postgres?schema=public");
    assert_unseen(&once(keys, logic, logic, 1), &["the table notes", "row security", "the table closed"]);
}

#[test]
fn virtual_tables_generated_columns_and_a_replaced_file_are_compared() {
    let base = r#"
import os, shutil
sql("CREATE VIRTUAL TABLE words USING fts5 (text); CREATE TABLE sums (n, label AS (n || ' cents'))")
def answer(path, body):
    os.replace(shutil.copy("data.db", "next.db"), "data.db")
    sql("INSERT INTO words VALUES ('ada'); INSERT INTO sums VALUES (1)")
"#;
    let keys = json!({"databases": [{"name": "main", "sqlite": "sqlite:///data.db"}]});
    let report = once(keys, base, &with_edits(base, &[("ada", "ben"), ("cents", "euros")]), 1);
    assert_eq!(
        causes(&report),
        ["app: POST / sums.label: cents → euros", "app: POST / words.text: ada → ben"]
    );

    let logic =
        "sql(\"CREATE VIRTUAL TABLE words USING fts5 (text, content='')\")\ndef answer(path, body): pass";
    assert_unseen(&once(sqlite(), logic, logic, 1), &["the table words", "does not keep its text"]);
}

#[test]
fn data_that_a_migration_destroys_is_a_cause_and_more_data_is_none() {
    let seed = "import sqlite3\nsqlite3.connect('data.db').executescript('''
        CREATE TABLE paid (id integer PRIMARY KEY, cents); INSERT INTO paid VALUES (1, 5), (2, NULL);
        CREATE TABLE tags (name); INSERT INTO tags VALUES ('a'), ('b');
        CREATE TABLE users (mail); INSERT INTO users VALUES ('ada');
        CREATE TABLE towns (name); INSERT INTO towns VALUES ('Oslo');
        CREATE TABLE notes (text); INSERT INTO notes VALUES ('old');
        ''')";
    let migration =
        "DELETE FROM tags WHERE name = 'b'; UPDATE users SET mail = NULL; INSERT INTO towns VALUES ('Bern');";
    let mut keys = sqlite();
    (keys["reset"], keys["routes"]) = (json!("python3 -S seed.py"), posts(&["/"]));

    let logic = "def answer(path, body): pass";
    let repo = Repo::serving(keys, logic, logic);
    repo.write("seed.py", seed);
    repo.commit();
    repo.write("seed.py", &with_edits(seed, &[("''')", &format!("{migration}''')"))]));
    let at_start = "UPDATE paid SET cents = 0; ALTER TABLE notes ADD at; DELETE FROM notes";
    repo.write("logic.py", &format!("sql('{at_start}')\n{logic}"));
    repo.commit();
    assert_eq!(
        causes(&repo.report(&[], 1)),
        [
            "app: (start-up) notes.at added",
            r#"app: (start-up) notes: a row is now removed: {"text":"old"}"#,
            r#"app: (start-up) paid: a row is now changed: {"id":1,"cents":0}"#,
            "app: (start-up) tags (starting rows): 2 → 1",
            "app: (start-up) users.mail (starting rows): filled → all null",
        ]
    );
}

#[test]
fn a_database_that_cannot_be_read_makes_the_service_not_checked() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for (database, fault) in [
        (json!({"name": "main", "sqlite": "dada.db"}), "its file does not exist"),
        (json!({"name": "main", "sqlite": "app.py"}), "file is not a database"),
        (json!({"name": "main", "postgres": format!("postgres://ada@{closed}/shop")}), "error connecting"),
        (json!({"name": "main", "mysql": format!("mysql://ada@{closed}/shop")}), "Could not connect"),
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
