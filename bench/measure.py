"""Timing a command, and taking its peak memory."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

FEWEST_RUNS, MOST_RUNS = 3, 9
# Runs beyond the fewest start only while a command has taken less than this in all.
BUDGET_SECONDS = 6
CAP_SECONDS = 60
TIMED_OUT = 124


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    capped: bool = False

    def __str__(self) -> str:
        return f"{'over ' if self.capped else ''}{self.seconds * 1000:,.0f} ms, {self.megabytes:,.0f} MB"


def once(command: Command, exits: Sequence[int], folder: Path | None) -> Cost:
    # GNU time reports the command's own peak; a child of this process would inherit ours.
    with tempfile.NamedTemporaryFile("r") as peak:
        wrapped: Command = ["time", "-q", "-f", "%M", "-o", peak.name, "timeout", str(CAP_SECONDS), *command]
        start = time.perf_counter()
        done = subprocess.run(wrapped, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        seconds = time.perf_counter() - start
        if done.returncode not in (*exits, TIMED_OUT):
            raise SystemExit(f"{command} exited {done.returncode}: {done.stderr.decode()}")
        return Cost(seconds, int(peak.read()) / 1024, done.returncode == TIMED_OUT)


def side_by_side(
    *commands: Command, exits: Sequence[int] = (0, 2), folder: Path | None = None, most_runs: int = MOST_RUNS
) -> list[Cost]:
    """The median cost of each command. They take turns, so a busy moment slows them all."""
    costs: list[list[Cost]] = [[] for _ in commands]
    for _ in range(most_runs):
        for command, runs in zip(commands, costs, strict=True):
            if len(runs) < FEWEST_RUNS or sum(run.seconds for run in runs) < BUDGET_SECONDS:
                runs.append(once(command, exits, folder))
    return [sorted(runs, key=lambda run: run.seconds)[(len(runs) - 1) // 2] for runs in costs]


def output(command: Command) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def self_timed(command: Command) -> list[float]:
    """The median of each time, in milliseconds, that a command prints of itself."""
    runs = [map(float, output(command).split()) for _ in range(FEWEST_RUNS)]
    return [statistics.median(times) for times in zip(*runs, strict=True)]
