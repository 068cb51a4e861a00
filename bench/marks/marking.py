"""Marks the source files in a folder, with the marker that samediff itself uses."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@cache
def marker() -> str:
    """The program of the unit tests, one of which is the way in to the marker."""
    command = ["cargo", "test", "--package", "samediff", "--bins", "--no-run", "--message-format", "json"]
    messages = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return next(str(path) for line in messages if (path := json.loads(line).get("executable")))


def mark(files: list[Path], near: bool) -> None:
    """With `near`, every line counts as near a change."""
    variables = {"SAMEDIFF_MARK": os.pathsep.join(map(str, files)), "SAMEDIFF_MARK_NEAR": "all" if near else "none"}
    done = subprocess.run(
        [marker(), "--ignored", "--nocapture", "marks_the_named_files"],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        raise SystemExit(done.stdout + done.stderr)
    print(done.stderr, end="")
