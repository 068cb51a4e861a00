#!/usr/bin/env python3
"""Runs the commands of docs/tutorial.md in a new folder, and checks that they print what it shows.

scripts/tutorial.py PROGRAM [NODE_PACKAGE]    without a packed package, its part is left out
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs/tutorial.md"
IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "Example"), ("EMAIL", "dev@example.com"))
}


def main(program: str, package: str = "") -> None:
    page = PAGE.read_text()
    blocks = re.findall(r"(?ms)^```(sh|text)\n(.*?)^```", page if package else page.split("## In Node")[0])
    variables = {
        **os.environ,
        **IDENTITY,
        "GIT_CONFIG_GLOBAL": os.devnull,
        "PATH": f"{Path(program).resolve().parent}:{os.environ['PATH']}",
    }
    with tempfile.TemporaryDirectory() as top:
        printed = ""
        for kind, block in blocks:
            if kind == "text":
                # `…` stands for what differs from run to run.
                for line in block.splitlines():
                    if not re.search(".*".join(map(re.escape, line.strip().split("…"))), printed):
                        sys.exit(f"the tutorial shows\n{line}\nbut the commands printed\n{printed}")
                continue
            script = block.replace("path/to/samediff-0.1.0.tgz", os.path.abspath(package))
            done = subprocess.run(
                ["sh", "-ec", script],
                cwd=next(Path(top).iterdir(), top),
                env=variables,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                check=False,
            )
            printed = done.stdout
            if done.returncode:
                sys.exit(f"{block}failed with\n{printed}")


if __name__ == "__main__":
    main(*sys.argv[1:])
