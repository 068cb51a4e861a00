#!/usr/bin/env python3
"""Counts `differential`'s false alarms on noisy apps, and checks that it finds one real change in each.

$SAMEDIFF names the program, which is target/release/samediff unless given.
"""

import argparse
import hashlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "samediff-noisy"
COLUMNS = ["App", "Green", "With unsettled places", "Median starts, base + head", "Median time", "Patch found"]


@dataclass(frozen=True)
class App:
    name: str
    # The route on which change.patch shows, and words that only the right cause has.
    route: str
    sign: str
    # The files that pin its packages, and the commands that install those beside them.
    pins: tuple[str, ...] = ()
    install: tuple[tuple[str, ...], ...] = ()


APPS = [
    App(
        "express",
        route="POST /login",
        sign="httponly",
        pins=("package.json", "package-lock.json"),
        install=(("npm", "ci", "--no-audit", "--no-fund"),),
    ),
    App(
        "django",
        route="GET /api/me",
        sign="impersonate",
        pins=("requirements.txt",),
        install=((sys.executable, "-m", "venv", "."), ("bin/pip", "install", "--quiet", "-r", "requirements.txt")),
    ),
    App("go", route="stock after reserving", sign="available"),
]


@dataclass(frozen=True)
class Run:
    report: dict[str, Any]
    seconds: float

    @property
    def is_green(self) -> bool:
        return bool(self.report["exitCode"] == 0 and self.report["verdict"] == "same")

    def alarms(self) -> Iterator[str]:
        for cause in self.report["causes"]:
            routes = dict.fromkeys(place["item"] for place in cause["places"])
            yield f"{cause['summary']} ({', '.join(routes)})"
        for item in self.report["items"]:
            if item["verdict"] == "not-checked":
                yield f"{item['name']} was not checked: {item.get('reason')}"

    def finds_patch(self, app: App) -> bool:
        """A red run is not enough, since a false alarm is red too."""
        return any(
            place["item"] == f"{app.name}: {app.route}" and app.sign in (cause["summary"] + json.dumps(place)).lower()
            for cause in self.report["causes"]
            for place in cause["places"]
        )


def installed(app: App) -> Path:
    """The folder with the app's packages. Its name follows from the pins, so new pins install anew."""
    pins = [HERE / app.name / name for name in app.pins]
    digest = hashlib.sha256(b"".join(pin.read_bytes() for pin in pins)).hexdigest()
    folder = CACHE / f"{app.name}-{digest[:12]}"
    done = folder / "installed"
    if pins and not done.exists():
        folder.mkdir(parents=True, exist_ok=True)
        for pin in pins:
            shutil.copy(pin, folder)
        for command in app.install:
            subprocess.run(command, cwd=folder, stdout=sys.stderr, check=True)
        done.touch()
    return folder


def make_repository(app: App, folder: Path) -> None:
    """Tags the app as `base`, another commit of the same files as `same`, and the regression as `patched`."""
    # The user's own settings could sign commits or run hooks.
    plain = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    def git(*arguments: str) -> None:
        author = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
        subprocess.run(["git", *author, *arguments], cwd=folder, env=plain, check=True)

    def commit(tag: str) -> None:
        git("add", "--all")
        git("commit", "--quiet", "--allow-empty", "--message", tag)
        git("tag", tag)

    left_out = shutil.ignore_patterns("change.patch", "node_modules", "__pycache__")
    shutil.copytree(HERE / app.name, folder, ignore=left_out, dirs_exist_ok=True)
    git("init", "--quiet", "--initial-branch", "main")
    commit("base")
    commit("same")
    git("apply", str(HERE / app.name / "change.patch"))
    commit("patched")


def differential(samediff: str, repository: Path, head: str, packages: Path) -> Run:
    command = [samediff, "differential", "--json", "--base", "base", "--head", head]
    environment = {**os.environ, "NOISY_PACKAGES": str(packages)}
    # A fixed seed would take the noise out of Python's sets.
    environment.pop("PYTHONHASHSEED", None)

    start = time.perf_counter()
    result = subprocess.run(command, cwd=repository, env=environment, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if result.returncode not in (0, 1):
        sys.exit(f"samediff exited with {result.returncode}:\n{result.stderr}")
    return Run(json.loads(result.stdout), seconds)


def median_starts(runs: list[Run]) -> str:
    starts = [service["starts"] for run in runs for service in run.report["services"] if "starts" in service]
    if not starts:
        return "not reported"
    return " + ".join(f"{statistics.median(count[side] for count in starts):g}" for side in ("base", "head"))


def measure(samediff: str, app: App, count: int) -> list[str]:
    """The app's row of the table."""
    packages = installed(app)
    runs = []
    with tempfile.TemporaryDirectory(prefix=f"noisy-{app.name}-") as folder:
        make_repository(app, Path(folder))
        for number in range(1, count + 1):
            runs.append(differential(samediff, Path(folder), "same", packages))
            if not runs[-1].is_green:
                print(f"{app.name}, run {number}: false alarm", *runs[-1].alarms(), sep="\n  ", file=sys.stderr)
        patched = differential(samediff, Path(folder), "patched", packages)

    return [
        app.name,
        f"{sum(run.is_green for run in runs)} of {count}",
        str(sum(bool(run.report.get("unsettled")) for run in runs)),
        median_starts(runs),
        f"{statistics.median(run.seconds for run in runs):.1f} s",
        "yes" if patched.finds_patch(app) else "no",
    ]


def main() -> None:
    apps = {app.name: app for app in APPS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=30, help="runs of each app against itself (default: 30)")
    parser.add_argument("apps", nargs="*", metavar="APP", help=f"some of {', '.join(apps)} (default: all)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.apps if name not in apps]:
        parser.error(f"no app is named {unknown[0]}; the apps are {', '.join(apps)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")

    named = os.environ.get("SAMEDIFF") or str(HERE.parents[1] / "target/release/samediff")
    samediff = shutil.which(named) or sys.exit(f"{named} is not a program; run `cargo build --release` or set SAMEDIFF")

    rows = [measure(os.path.abspath(samediff), apps[name], arguments.runs) for name in arguments.apps or apps]
    for row in [COLUMNS, ["---"] * len(COLUMNS), *rows]:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
