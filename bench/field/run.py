#!/usr/bin/env python3
"""Runs `differential` on three released services: against themselves, between two releases, and with planted changes.

The services are fetched into the user's cache. One needs PostgreSQL's programs. $SAMEDIFF names the program, which is
target/release/samediff unless given.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "samediff-real"
SAMEDIFF = os.path.abspath(os.environ.get("SAMEDIFF") or HERE.parents[1] / "target/release/samediff")
PIP = 'python3 -m venv venv && venv/bin/pip install --quiet "setuptools<80" '
NPM = "npm install --silent --prefix . "
RELEASES = {
    "jupyter": (PIP + "jupyter_server==", "2.14.2", "2.21.3"),
    "ihatemoney": (PIP + "psycopg2-binary ihatemoney==", "6.1.5", "7.2.1"),
    "json-server": (NPM + "json-server@", "1.0.0-beta.0", "1.0.0-beta.3"),
}


def install(service: str) -> None:
    command, *versions = RELEASES[service]
    for side, version in zip(("base", "head"), versions, strict=True):
        folder = CACHE / service / side
        if not (folder / "done").exists():
            folder.mkdir(parents=True, exist_ok=True)
            subprocess.run(["sh", "-c", command + version], cwd=folder, check=True)
            (folder / "done").touch()


def git(repository: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    plain = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    subprocess.run(["git", *identity, *arguments], cwd=repository, env=plain, check=True, stdout=subprocess.DEVNULL)


def commit(repository: Path, tag: str) -> None:
    for arguments in (["add", "--all"], ["commit", "--allow-empty", "-m", tag], ["tag", tag]):
        git(repository, *arguments)


def make_repository(service: str, repository: Path) -> None:
    """The tags `base` and `same` pick the older release, and `head` the newer."""
    shutil.copytree(HERE / service, repository, ignore=shutil.ignore_patterns("planted.json"))
    shutil.copy(HERE.parents[1] / "examples/postgres", repository)
    git(repository, "init", "--quiet")
    for tag, side in {"base": "base", "same": "base", "head": "head"}.items():
        (repository / "side").write_text(side)
        commit(repository, tag)


def differential(repository: Path, base: str, head: str) -> tuple[Any, float]:
    command = [SAMEDIFF, "differential", "--json", "--base", base, "--head", head]
    variables = {**os.environ, "INSTALLED": str(CACHE / repository.name)}
    start = time.perf_counter()
    done = subprocess.run(command, cwd=repository, env=variables, capture_output=True, check=False)
    seconds = time.perf_counter() - start
    report = json.loads(done.stdout or sys.exit(done.stderr.decode()))
    print(f"{repository.name}, {head}, {seconds:.0f} s, exit {done.returncode}: {report['headline']}", flush=True)
    for cause in report["causes"]:
        print(f"  - {cause['summary'][:200]} [{cause['places'][0]['item']}]", flush=True)
    return report, seconds


def quiet(repository: Path, count: int) -> None:
    runs = [differential(repository, "base", "same") for _ in range(count)]
    green = sum(report["exitCode"] == 0 for report, _ in runs)
    print(f"{repository.name}: {green} of {count} quiet, median {statistics.median(time for _, time in runs):.0f} s")


def planted(repository: Path) -> None:
    """The newer release's source goes into the repository, where Python finds it first and the diff shows each edit."""
    plan = json.loads((HERE / repository.name / "planted.json").read_text())
    package = next((CACHE / repository.name / "head").glob(f"venv/lib/*/site-packages/{plan['package']}"))
    shutil.copytree(package, repository / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    commit(repository, "source")
    for edit in plan["edits"]:
        git(repository, "checkout", "--quiet", "source")
        file = repository / package.name / edit["file"]
        if edit["old"] not in file.read_text():
            sys.exit(f"{edit['name']}: {file} lacks the text to replace")
        file.write_text(file.read_text().replace(edit["old"], edit["new"], 1))
        commit(repository, edit["name"])
        differential(repository, "source", edit["name"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["quiet", "releases", "planted"])
    parser.add_argument("service", choices=list(RELEASES))
    parser.add_argument("--runs", type=int, default=10, help="how many quiet runs (default: 10)")
    parser.add_argument("--keep", type=Path, help="make the repository in this folder, and leave it there")
    arguments = parser.parse_args()
    if arguments.part == "planted" and not (HERE / arguments.service / "planted.json").exists():
        parser.error(f"{arguments.service} has no planted.json")
    install(arguments.service)
    with tempfile.TemporaryDirectory() as scratch:
        repository = Path(arguments.keep or scratch, arguments.service)
        make_repository(arguments.service, repository)
        if arguments.part == "quiet":
            quiet(repository, arguments.runs)
        elif arguments.part == "releases":
            differential(repository, "base", "head")
        else:
            planted(repository)


if __name__ == "__main__":
    main()
