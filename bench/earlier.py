"""Runs the benchmark's work with this build and with an earlier one, to see what a change costs."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import workloads
from measure import Command, side_by_side
from rows import SAMEDIFF, Setting

# Enough for a difference of a twentieth to show in a run of 20 ms.
RUNS = 31


def work(setting: Setting) -> Iterator[tuple[str, Command, Path | None]]:
    """Each job's name, its arguments, and the folder that it runs in."""
    folder = setting.folder
    for name, pair in setting.specs().items():
        yield f"`openapi`, {name}", ["openapi", *pair], None
    for verb, name, pair in (
        ("compare", "4,000 routes", workloads.snapshots(folder, 4000, 72)),
        ("compare", "behavior-diff's format", workloads.old_snapshots(folder, 4000, 32)),
        ("compare", "unrelated text", workloads.unrelated_texts(folder, 100_000, "\n")),
        ("compare", "unrelated text on one line", workloads.unrelated_texts(folder, 100_000, " ")),
        ("json", "10,000 objects", workloads.edited_array(folder, 10_000)),
        ("json", "100,000 objects", workloads.edited_array(folder, 100_000)),
        ("json", "reversed array", workloads.reordered_array(folder, 100_000, shuffle=False)),
        ("json", "shuffled array", workloads.reordered_array(folder, 100_000, shuffle=True)),
    ):
        yield f"`{verb}`, {name}", [verb, *pair], None
    capture: Command = ["capture", "--out", folder / "snapshot.json", "--samples", "1", "--config"]
    with workloads.fast_service(folder, 10_000) as (config, _):
        yield "`capture`, 10,000 reads", [*capture, config], None
    with workloads.slow_service(folder, 500) as config:
        yield "`capture --jobs 16`", [*capture, config, "--jobs", "16"], None
    root, _ = workloads.repository(folder)
    yield "`differential`, no change", ["differential", "--base", "HEAD~1", "--head", "HEAD"], root


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="a release build of an earlier commit")
    parser.add_argument("--corpus", type=Path, help="as for bench/run")
    parser.add_argument("--only", default="", help="a part of the names to run")
    arguments = parser.parse_args()
    print("| Work | This build | The earlier one | Time | Memory |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name, words, cwd in work(Setting(Path(folder), arguments.corpus)):
            if arguments.only in name:
                commands = ([program, *words] for program in (SAMEDIFF, arguments.program.resolve()))
                ours, earlier = side_by_side(*commands, folder=cwd, most_runs=RUNS)
                shares = f"{ours.seconds / earlier.seconds:.0%} | {ours.megabytes / earlier.megabytes:.0%}"
                print(f"| {name} | {ours} | {earlier} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
