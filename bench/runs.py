#!/usr/bin/env python3
"""Times whole runs of `differential` on the last commit of each repository, in turns for each program."""

import argparse
import json
import resource
import subprocess
import time
from pathlib import Path


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(program: str, repository: Path, limit: int) -> str:
    """One row of the table."""
    command = [program, "differential", "--base", "HEAD~1", "--head", "HEAD", "--format", "json"]
    started, used = time.monotonic(), processor_seconds()
    with subprocess.Popen(command, cwd=repository, text=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            output, _ = process.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            process.terminate()
            process.communicate()
            return f"no verdict in {limit} s"
    seconds, used = time.monotonic() - started, processor_seconds() - used

    report = json.loads(output)
    own = report.get("time", {}).get("samediffCpuMs")
    share = "" if own is None else f", {own / 1000 / used:.0%} of it samediff's"
    return f"{report['verdict']}, {len(report['causes'])} causes, {seconds:.1f} s, {used / seconds:.1f} cores busy{share}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="+")
    parser.add_argument("--program", action="append", required=True, help="a build of samediff; it can be repeated")
    parser.add_argument("--limit", type=int, default=300, metavar="SECONDS")
    args = parser.parse_args()
    for repository in args.repositories:
        for program in args.program:
            row = run(str(Path(program).resolve()), repository, args.limit)
            print(f"{repository.name}, {Path(program).name}: {row}", flush=True)


if __name__ == "__main__":
    main()
