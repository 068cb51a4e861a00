#!/usr/bin/env python3
"""How fast a marked service answers, as a share of the rate of the unmarked one. It goes by CPU time, on Linux."""

import os
import random
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from marking import ROOT, mark
from services import PARSERS, get, run, serving

ROUNDS, REQUESTS = 60, 20
# An idle thread of Go spins, which would count as CPU time.
os.environ["GOMAXPROCS"] = "1"
NODE_MODULES = 'ln -s "$(frameworks-folder)/node_modules" .'
JARS = '"$(frameworks-folder)/jars/*"'
# The folder, the build and the command of each.
FRAMEWORKS = {
    "Django": ("python", "true", "python-with-frameworks app.py"),
    "Express": ("javascript", NODE_MODULES, "node app.mjs"),
    "chi": ("go", "go build -o app .", "./app"),
    "Javalin": ("java", f"javac -cp {JARS} -d . src/main/java/shop/App.java", f"java -cp .:{JARS} shop.App"),
    "Sinatra": ("ruby", "true", "ruby app.rb -e production"),
}


def cpu_nanoseconds(pid: int) -> int:
    # Linux gives the clock of another process this number, which `clock_getcpuclockid` would return.
    return time.clock_gettime_ns(~pid << 3 | 2)


def measure(name: str, copy_to: Callable[[Path], object], build: str, command: str, path: str) -> None:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        services = []
        for near in (None, False, True):
            folder = Path(scratch, str(near))
            copy_to(folder)
            if near is not None:
                mark(
                    [it for it in folder.rglob("*") if it.suffix in [".py", ".js", ".mjs", ".go", ".java", ".rb"]], near
                )
            run(build, folder)
            services.append(stack.enter_context(serving(f"exec {command}", folder, SAMEDIFF_TRACE=f"{folder}.trace")))

        # The three take turns in any order, so that a busy moment slows all alike.
        costs: list[list[int]] = [[], [], []]
        for _ in range(ROUNDS):
            for (process, port), own in random.sample(list(zip(services, costs, strict=True)), 3):
                start = cpu_nanoseconds(process.pid)
                if not all(get(port, path)[9:10] == b"2" for _ in range(REQUESTS)):
                    raise SystemExit(f"{name} refused {path}")
                own.append(cpu_nanoseconds(process.pid) - start)
        reports = Path(scratch, "True.trace").read_bytes().count(b"\n") // (ROUNDS * REQUESTS)

    shares = [statistics.median(plain / it for plain, it in zip(costs[0], own, strict=True)) for own in costs[1:]]
    microseconds = statistics.median(costs[0]) / REQUESTS / 1000
    print(f"| {name} | {microseconds:,.0f} µs | {shares[0]:.0%} | {shares[1]:.0%} | {reports:,} |", flush=True)


if __name__ == "__main__":
    for name, (language, build, command) in FRAMEWORKS.items():
        copy_to = partial(shutil.copytree, ROOT / "tests/fixtures/tracing" / language)
        measure(name, copy_to, build, command, "/quote?count=5")
    for parser in PARSERS:
        measure(f"Parser in {parser.language}", parser.copy_to, parser.build, parser.command, parser.path)
