#!/usr/bin/env python3
"""Times what watching a database adds to each write, beside a table of untouched rows.

It needs the programs of PostgreSQL and MariaDB. $SAMEDIFF names the program, which is target/release/samediff unless given.
"""

import json
import os
import subprocess
import tempfile
from itertools import pairwise
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = os.environ.get("SAMEDIFF") or str(ROOT / "target/release/samediff")
WRITES = 40
LOGIC = """
sql("CREATE TABLE untouched (id integer PRIMARY KEY, name text); CREATE TABLE small (n integer);"
    "INSERT INTO untouched WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < ROWS) "
    "SELECT i, 'the name of row ' || i FROM s")
def answer(path, body): sql("INSERT INTO small VALUES (1)")
"""
ENGINES: dict[str, dict[str, Any]] = {
    "SQLite": {"databases": [{"name": "main", "sqlite": "data.db"}]},
    "PostgreSQL": {
        "env": {"DATABASE_URL": "postgres://postgres@127.0.0.1:{{companions.db.port}}/postgres"},
        "companions": [
            {"name": "db", "command": str(ROOT / "examples/postgres"), "ready": {"command": "pg_isready -h 127.0.0.1 -p $PORT"}}
        ],
        "databases": [{"name": "main", "postgres": "{{env.DATABASE_URL}}"}],
    },
    "MariaDB": {
        "env": {"MYSQL_TCP_PORT": "{{companions.db.port}}"},
        "companions": [{"name": "db", "command": str(ROOT / "examples/mariadb")}],
        "databases": [{"name": "main", "mysql": "mysql://root@127.0.0.1/app"}],
    },
}


def milliseconds_between_writes(keys: dict[str, Any], rows: int) -> float:
    """The median time from one reply to the next request, which is when the database is read."""
    routes = [{"method": "POST", "path": f"/{number + 1}"} for number in range(WRITES)]
    service = {"name": "app", "command": f"python3 {ROOT}/tests/fixtures/around/app.py", "routes": routes, **keys}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "logic.py").write_text(LOGIC.replace("ROWS", str(rows)))
        Path(folder, "samediff.json").write_text(json.dumps({"safety": {"allowCommands": True}, "services": [service]}))
        git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
        for words in (["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "--message=bench"]):
            subprocess.run(git + words, cwd=folder, check=True)
        command = [PROGRAM, "differential", "--base", "HEAD", "--head", "HEAD"]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        asked = json.loads(next(Path(folder).glob(".codedecay/**/base.snapshot.json")).read_text())["routes"]
    gaps: list[float] = sorted(later["sentAt"] - one["receivedAt"] for one, later in pairwise(asked))
    return gaps[len(gaps) // 2]


def main() -> None:
    print("| Untouched rows |", " | ".join(ENGINES), "|\n| --- | --- | --- | --- |")
    for rows in (100, 10_000, 1_000_000):
        times = [f"{milliseconds_between_writes(keys, rows):g} ms" for keys in ENGINES.values()]
        print(f"| {rows:,} |", " | ".join(times), "|", flush=True)


if __name__ == "__main__":
    main()
