#!/usr/bin/env python3
"""What a service's own end-to-end tests, and Schemathesis with a baseline, catch of the same regressions.

Schemathesis must be on the path. A failure counts if its operation and its check did not fail on base.
"""

import argparse
import json
import os
import re
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from run import Patch, patches, repository

About = dict[str, Any]
Peer = Callable[[About, Path, str], set[str]]


@contextmanager
def serving(about: About, folder: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = os.environ | {"PORT": str(port)}
    command = f"{about.get('setup', 'true')} && exec {about['command']}"
    with subprocess.Popen(command, shell=True, cwd=folder, env=environment, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not is_listening(port):
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def e2e(about: About, folder: Path, url: str) -> set[str]:
    environment = os.environ | {"BASE_URL": url}
    done = subprocess.run(about["e2e"], shell=True, cwd=folder, env=environment, capture_output=True, check=False)
    return {"e2e"} if done.returncode else set()


def schemathesis(about: About, folder: Path, url: str) -> set[str]:
    command = ["schemathesis", "run", about["contract"], "--url", url, "--seed", "1", "--max-examples", "10"]
    command += ["--header", f"Authorization: {about['users'][0]['authorization']}", "--continue-on-failure"]
    command += ["--report", "junit", "--report-junit-path", "junit.xml"]
    subprocess.run(command, cwd=folder, capture_output=True, check=False)
    cases = ElementTree.parse(folder / "junit.xml").iter("testcase")
    texts = [(case.get("name"), fault.text or fault.get("message", "")) for case in cases for fault in case]
    return {f"{name}: {check}" for name, text in texts for check in re.findall(r"^- (.+)$", text, re.MULTILINE)}


def failures(peer: Peer, patch: Patch, commit: str) -> tuple[set[str], float]:
    about = json.loads((patch.service / "about.json").read_text())
    with repository(patch, "") as folder:
        subprocess.run(["git", "checkout", "--quiet", commit], cwd=folder, check=True)
        started = time.monotonic()
        with serving(about, folder) as url:
            return peer(about, folder, url), time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["e2e", "schemathesis"])
    parser.add_argument("service", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()

    peer, every = e2e if args.peer == "e2e" else schemathesis, patches(args.service.resolve())
    baseline, _ = failures(peer, every[0], "HEAD~1")
    with ThreadPoolExecutor(args.jobs) as pool:
        results = list(pool.map(lambda patch: failures(peer, patch, "HEAD"), every))
    failing = [patch for patch, (found, _) in zip(every, results, strict=True) if found - baseline]
    alarms, harmless = (sum(patch.is_harmless for patch in group) for group in (failing, every))
    print(
        f"{args.peer}: caught {len(failing) - alarms} of {len(every) - harmless}, {alarms} false alarms of {harmless}, "
        f"median {statistics.median(seconds for _, seconds in results):.1f} s, {len(baseline)} failures on base; "
        f"it failed on {', '.join(patch.name for patch in failing)}"
    )


if __name__ == "__main__":
    main()
