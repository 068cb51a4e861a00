#!/usr/bin/env python3
"""Counts the planted regressions that `differential` catches in a service, and its false alarms.

A service's folder has service/, mutants/, harmless/, configs/, about.json and truth.json.
$SAMEDIFF names the program, which is target/release/samediff unless given.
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
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PROGRAM = os.environ.get("SAMEDIFF") or str(HERE.parents[1] / "target/release/samediff")
# These show only in a database or in a call to another server.
HIDDEN = ("outbound", "stored")


@dataclass(frozen=True)
class Patch:
    service: Path
    name: str
    truth: dict[str, Any]

    @property
    def is_harmless(self) -> bool:
        return "class" not in self.truth

    @property
    def file(self) -> Path:
        return self.service / ("harmless" if self.is_harmless else "mutants") / f"{self.name}.patch"


@dataclass(frozen=True)
class Run:
    patch: Patch
    report: dict[str, Any]
    code: int
    seconds: float

    @property
    def is_right(self) -> bool:
        return self.code == 0 if self.patch.is_harmless else self.report.get("verdict") == "changed"

    @property
    def extra_steps(self) -> int | None:
        """How much longer the first cause's reproducer is than the shortest that is known."""
        reproducer = next((cause.get("reproducer") for cause in self.report.get("causes", [])), None)
        if reproducer is None or self.patch.is_harmless:
            return None
        return len(reproducer["routes"]) - len(self.patch.truth["witness"])


def patches(service: Path, hidden: bool = False) -> list[Patch]:
    truth = json.loads((service / "truth.json").read_text())
    entries = {**truth["mutants"], **truth["harmless"]}
    every = [Patch(service, name, entry) for name, entry in entries.items()]
    return [patch for patch in every if hidden or patch.truth.get("class") not in HIDDEN]


def tokens(service: Path) -> dict[str, str]:
    users = json.loads((service / "about.json").read_text())["users"]
    first, second = (user["authorization"].removeprefix("Bearer ") for user in users)
    return {"API_TOKEN": first, "SECOND_TOKEN": second}


@contextmanager
def repository(patch: Patch, config: str) -> Iterator[Path]:
    """The service with its config as one commit, and the patch as the next."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "service")
        shutil.copytree(patch.service / "service", folder)
        (folder / "samediff.yml").write_text(config)
        git = ["git", "-c", "user.name=samediff", "-c", "user.email=samediff@example.invalid"]
        commit = ["commit", "--quiet", "--message=change"]
        for words in (["init", "--quiet"], ["add", "--all"], commit, ["apply", "--index", str(patch.file)], commit):
            subprocess.run(git + words, cwd=folder, check=True)
        yield folder


def attempt(patch: Patch, config: str) -> Run:
    with repository(patch, config) as folder:
        command = [PROGRAM, "differential", "--base", "HEAD~1", "--head", "HEAD", "--format", "json"]
        started = time.monotonic()
        environment = os.environ | tokens(patch.service)
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
        report = json.loads(done.stdout) if done.stdout else {"headline": done.stderr}
        return Run(patch, report, done.returncode, time.monotonic() - started)


def describe(run: Run) -> str:
    causes = [f"{cause['places'][0]['item']}: {cause['summary']}"[:110] for cause in run.report.get("causes", [])]
    steps = "" if run.extra_steps is None else f", {run.extra_steps:+} steps"
    lines = [f"{'ok   ' if run.is_right else 'WRONG'} {run.patch.name}, {run.seconds:.0f} s{steps}"]
    lines[0] += f": {run.patch.truth['what']}"
    unsettled = [f"unsettled: {cause['summary']}"[:110] for cause in run.report.get("unsettled", [])]
    unchecked = [item for item in run.report.get("items", []) if item["verdict"] == "not-checked"]
    faults = [f"not checked: {item['name']}: {item['reason']}"[:300] for item in unchecked]
    return "\n        ".join(lines + causes + unsettled + faults + ([] if "items" in run.report else [str(run.report)]))


def summarise(name: str, runs: list[Run]) -> str:
    mutants = [run for run in runs if not run.patch.is_harmless]
    caught = [run for run in mutants if run.is_right]
    alarms = sum(not run.is_right for run in runs if run.patch.is_harmless)
    causes = statistics.median([len(run.report["causes"]) for run in caught] or [0])
    extra = max((run.extra_steps or 0 for run in caught), default=0)
    return (
        f"{name}: caught {len(caught)} of {len(mutants)}, {alarms} false alarms of {len(runs) - len(mutants)}, "
        f"median {statistics.median(run.seconds for run in runs):.1f} s and {causes:g} causes, "
        f"at most {extra} more steps than the witness"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("services", nargs="*", type=Path, default=[HERE / "depot", HERE / "clinic"])
    parser.add_argument("--config", default="explore", help="a name in the service's configs/")
    parser.add_argument("--explore", default="true", help="in place of `explore: true`, such as '{seed: 2}'")
    parser.add_argument("--only", action="append", help="the name of a patch")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()

    all_right = True
    for service in (folder.resolve() for folder in args.services):
        config = (service / "configs" / f"{args.config}.yml").read_text()
        config = config.replace("explore: true", f"explore: {args.explore}")
        is_watched = "upstreams:" in config or "databases:" in config
        chosen = [patch for patch in patches(service, is_watched) if not args.only or patch.name in args.only]
        runs = []
        with ThreadPoolExecutor(args.jobs) as pool:
            for run in pool.map(attempt, chosen, [config] * len(chosen)):
                print(describe(run), flush=True)
                runs.append(run)
        print(summarise(service.name, runs), flush=True)
        all_right &= all(run.is_right for run in runs)
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
