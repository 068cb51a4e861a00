#!/usr/bin/env python3
"""Counts the starts and the time that `differential` takes on Kinto: against itself, and between two releases.

It needs PostgreSQL's programs. $SAMEDIFF names the program, which is target/release/samediff unless given.
"""

import argparse
import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
INSTALLED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "samediff-real/kinto"
# With a later pyramid_multiauth, nobody can log in to 20.6.1.
RELEASES = {
    "base": ["kinto[postgresql]==20.6.1", "pyramid_multiauth<1.1"],
    "head": ["kinto[postgresql]==26.5.0", "pyramid_multiauth"],
}
PLAIN = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}

Run = tuple[dict[str, Any], float]


def install() -> None:
    for side, packages in RELEASES.items():
        folder = INSTALLED / side
        if not (folder / "done").exists():
            subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
            pip = [str(folder / "venv/bin/pip"), "install", "--quiet", "setuptools<80", "sqlalchemy<2.1"]
            subprocess.run([*pip, *packages], check=True)
            (folder / "done").touch()


@contextmanager
def postgres(folder: Path) -> Iterator[dict[str, str]]:
    """A private server, and the variables that lead to it."""
    found = shutil.which("pg_ctl") or next(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), None)
    programs = Path(found or sys.exit("install PostgreSQL, or put pg_ctl on the path")).parent
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    folder.mkdir()
    if user:
        folder.parent.chmod(0o755)
        shutil.chown(folder, user)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def run(program: str, *arguments: str) -> None:
        command = [str(programs / program), "-D", str(folder), *arguments]
        subprocess.run(command, user=user, cwd="/", stdout=subprocess.DEVNULL, check=True)

    run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
    run("pg_ctl", "-l", str(folder / "log"), "-w", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "start")
    try:
        yield {"PGHOST": "127.0.0.1", "PGUSER": "postgres", "PGPORT": str(port)}
    finally:
        run("pg_ctl", "-m", "immediate", "stop")


def git_in(folder: Path) -> list[str]:
    return ["git", "-C", str(folder), "-c", "user.name=bench", "-c", "user.email=bench@example.com"]


def make_repository(folder: Path) -> None:
    """The tags `base` and `same` pick the older release, and `head` the newer. `once.yml` forbids a second start."""
    shutil.copytree(HERE, folder, ignore=shutil.ignore_patterns("run.py"))
    shutil.copy(HERE.parents[1] / "examples/postgres", folder)
    (folder / "once.yml").write_text((HERE / "samediff.yml").read_text() + "    rerun: false\n")
    git = git_in(folder)
    subprocess.run([*git, "init", "--quiet"], env=PLAIN, check=True)
    for tag, side in {"base": "base", "same": "base", "head": "head"}.items():
        (folder / "side").write_text(side)
        for arguments in (["add", "--all"], ["commit", "--quiet", "--allow-empty", "-m", tag], ["tag", tag]):
            subprocess.run([*git, *arguments], env=PLAIN, check=True)


def row(name: str, runs: list[Run], plain_seconds: float) -> str:
    starts = sorted(sum(report["services"][0]["starts"].values()) for report, _ in runs)
    seconds = statistics.mean(seconds for _, seconds in runs)
    green = sum(report["exitCode"] == 0 for report, _ in runs)
    spread = f"{statistics.mean(starts):g} ({starts[0]} to {starts[-1]})"
    return f"| {name} | {green} of {len(runs)} | {spread} | {seconds:.1f} s | {seconds / plain_seconds:.1f}x |"


def accept(samediff: str, repository: Path, differential: Callable[[str, str], Run], count: int) -> None:
    """After one `accept --all`, runs are green until one more change is planted."""
    differential("head", "samediff.yml")
    subprocess.run([samediff, "accept", "--all", "--reason", "the upgrade"], cwd=repository, check=True)
    green = sum(differential("head", "samediff.yml")[0]["exitCode"] == 0 for _ in range(count))
    settings = repository / "kinto.ini"
    settings.write_text(settings.read_text().replace("[app:main]", "[app:main]\nkinto.batch_max_requests = 7"))
    subprocess.run([*git_in(repository), "commit", "--quiet", "-am", "plant"], env=PLAIN, check=True)
    planted = differential("HEAD", "samediff.yml")[0]
    failing = [cause["summary"] for cause in planted["causes"] if cause["level"] == "fail"]
    print(f"Green after accepting: {green} of {count}. With a planted change: exit {planted['exitCode']}, {failing}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10, help="how many runs (default: 10)")
    parser.add_argument("--accept", action="store_true", help="accept the releases' causes instead, and run between them")
    arguments = parser.parse_args()
    count = arguments.runs
    samediff = os.path.abspath(os.environ.get("SAMEDIFF") or HERE.parents[1] / "target/release/samediff")
    install()

    with tempfile.TemporaryDirectory() as scratch, postgres(Path(scratch, "database")) as variables:
        repository = Path(scratch, "kinto")
        make_repository(repository)

        def differential(head: str, config: str) -> Run:
            command = [samediff, "differential", "--json", "--base", "base", "--head", head, "--config", config]
            environment = {**os.environ, **variables, "INSTALLED": str(INSTALLED)}
            start = time.perf_counter()
            done = subprocess.run(command, cwd=repository, env=environment, capture_output=True, check=False)
            report = json.loads(done.stdout or sys.exit(done.stderr.decode()))
            print(f"{head}, {config}: {report['headline']}", file=sys.stderr)
            return report, time.perf_counter() - start

        if arguments.accept:
            return accept(samediff, repository, differential, count)
        plain, same = [], []
        for number in range(count):
            same.append(differential("same", "samediff.yml"))
            # Among the others, so that both meet the same load.
            if number % 3 == 0:
                plain.append(differential("same", "once.yml"))
        watched = [differential("same", "watched.yml") for _ in range(max(count // 2, 1))]
        releases = differential("head", "samediff.yml")

    plain_seconds = statistics.mean(seconds for _, seconds in plain)
    print("| Kinto | Green | Starts of both sides | Mean time | Beside one start |\n| --- | --- | --- | --- | --- |")
    print(row("Against itself, `rerun: false`", plain, plain_seconds))
    print(row("Against itself", same, plain_seconds))
    print(row("Against itself, with PostgreSQL as a companion and its rows compared", watched, plain_seconds))
    print(row("20.6.1 to 26.5.0", [releases], plain_seconds))
    print("", *(f"- {cause['summary']}" for cause in releases[0]["causes"]), sep="\n")


if __name__ == "__main__":
    main()
