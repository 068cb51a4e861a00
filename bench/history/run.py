#!/usr/bin/env python3
"""Scores `samediff differential` on slips in released services. See README.md."""

import argparse
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NotRequired, TypedDict

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "samediff-bench-history"
START_SECONDS = 60


class Edit(TypedDict):
    file: str
    line: NotRequired[int]
    swap: NotRequired[list[str]]
    drop: NotRequired[list[int]]


def run(*command: str | Path, cwd: Path | None = None) -> None:
    subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def git(repository: Path, *words: str | Path) -> None:
    run("git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", *words, cwd=repository)


def apply_edit(repository: Path, edit: Edit) -> None:
    path = repository / edit["file"]
    lines = path.read_text().split("\n")

    if "drop" in edit:
        first, last = edit["drop"]
        del lines[first - 1 : last]
    else:
        index, (old, new) = edit["line"] - 1, edit["swap"]
        if old not in lines[index]:
            sys.exit(f"{edit['file']}:{edit['line']}: there is no {old!r} to swap")
        lines[index] = lines[index].replace(old, new, 1)

    path.write_text("\n".join(lines))


class Service:
    """A service's folder, and its release in the user's cache."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.about = json.loads((folder / "about.json").read_text())
        self.cases = json.loads((folder / "truth.json").read_text())

        cache = CACHE / f"{self.about['package']}-{self.about['version']}"
        self.installed = cache / "installed"
        self.release = cache / "release"
        self.env = os.environ | {"INSTALLED": str(self.installed)}
        if not self.release.exists():
            shutil.rmtree(cache, ignore_errors=True)
            self.install()

    def install(self) -> None:
        package, version, extras = self.about["package"], self.about["version"], self.about.get("with", [])
        if self.about["registry"] == "pypi":
            run(sys.executable, "-m", "venv", self.installed)
            run(self.installed / "bin/pip", "install", "--disable-pip-version-check", f"{package}=={version}", *extras)
            root = next(self.installed.glob("lib/python*/site-packages"))
        else:
            run("npm", "install", "--ignore-scripts", "--prefix", self.installed, f"{package}@{version}", *extras)
            root = self.installed / "node_modules" / package

        # The source is moved, not copied, so that a start can only run the repository's copy.
        partial = self.release.with_suffix(".partial")
        partial.mkdir()
        for name in self.about["source"]:
            (root / name).rename(partial / name)
        partial.rename(self.release)

    def make(self, name: str, repository: Path) -> None:
        """Commits the release, then the case's edits."""
        for source in self.release, self.folder / "service":
            shutil.copytree(source, repository, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(self.folder / "samediff.yml", repository)
        git(repository, "init", "--quiet", "--initial-branch=main")
        git(repository, "add", ".")
        git(repository, "commit", "--message=Base")

        for edit in self.cases[name]["edits"]:
            apply_edit(repository, edit)
        git(repository, "commit", "--all", "--message=Head")

    def witness(self, name: str, repository: Path, ref: str) -> str:
        """Starts the service at `ref`, and returns what the case's witness prints."""
        folder = Path(tempfile.mkdtemp(dir=repository.parent))
        git(repository, "worktree", "add", "--quiet", "--detach", folder, ref)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        url = f"http://127.0.0.1:{port}"
        env = self.env | {"PORT": str(port), "BASE_URL": url, "no_proxy": "127.0.0.1"}

        log = folder / "start.log"
        with log.open("w") as output:
            server = subprocess.Popen("./start", cwd=folder, env=env, stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + START_SECONDS
            ready = ["curl", "--silent", "--fail", "--max-time", "5", url + self.about["ready"]]
            while subprocess.run(ready, env=env, capture_output=True, check=False).returncode != 0:
                if server.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{name} did not start at {ref}:\n{log.read_text()}")
                time.sleep(0.2)

            script = ["bash", "-c", "\n".join(self.cases[name]["witness"])]
            return subprocess.run(script, cwd=folder, env=env, capture_output=True, text=True, check=False).stdout
        finally:
            server.kill()
            server.wait()

    def prove(self, name: str, repository: Path) -> tuple[bool, str]:
        case = self.cases[name]
        base, head = self.witness(name, repository, "HEAD~1"), self.witness(name, repository, "HEAD")
        detail = f"base {base[-60:]!r}, head {head[-60:]!r}"
        if case["class"] == "harmless":
            return base == head != "", detail

        matches = [bool(re.search(case[side], output)) for side in ("base", "head") for output in (base, head)]
        return matches == [True, False, False, True], detail

    def score(self, name: str, repository: Path, program: str, limit: int) -> tuple[bool, str]:
        command = [program, "differential", "--base", "HEAD~1", "--head", "HEAD", "--format", "json"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, cwd=repository, env=self.env, stdout=pipe, stderr=pipe, text=True) as process:
            try:
                output, errors = process.communicate(timeout=limit)
            except subprocess.TimeoutExpired:
                # SIGTERM gives samediff the time to stop its services.
                process.terminate()
                process.communicate()
                return False, "out of time"

        try:
            report = json.loads(output)
        except json.JSONDecodeError:
            return False, f"exit {process.returncode} without a report: {errors.strip()[-200:]!r}"

        detail = f"exit {process.returncode}, {len(report['causes'])} causes"
        if self.cases[name]["class"] == "harmless":
            return process.returncode == 0, detail
        return process.returncode == 1 and any(item["verdict"] == "changed" for item in report["items"]), detail


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a service's folder")
    parser.add_argument("--only", action="append", metavar="NAME|CLASS", help="run these cases; may be repeated")
    parser.add_argument("--limit", type=int, default=300, metavar="SECONDS", help="a case that takes longer is wrong")
    parser.add_argument("--prove", action="store_true", help="run the witnesses in place of samediff")
    parser.add_argument("--make", type=Path, metavar="FOLDER", help="make the cases' repositories there, and stop")
    args = parser.parse_args()

    program = shutil.which(os.environ.get("SAMEDIFF", "samediff")) or ""
    if not (program or args.prove or args.make):
        parser.error("samediff was not found: set SAMEDIFF to its path")

    # The user's signing keys and hooks have no part in these commits.
    os.environ["GIT_CONFIG_GLOBAL"] = os.devnull
    service = Service(args.folder)
    names = [name for name, case in service.cases.items() if not args.only or {name, case["class"]} & {*args.only}]
    if not names:
        parser.error("--only names no case and no class")

    if args.make:
        for name in names:
            service.make(name, args.make / name)
        print(f"export INSTALLED={service.installed}")
        return 0

    results: dict[str, list[bool]] = {}
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            repository = Path(scratch) / name
            service.make(name, repository)
            start = time.monotonic()
            if args.prove:
                right, detail = service.prove(name, repository)
            else:
                right, detail = service.score(name, repository, os.path.abspath(program), args.limit)
            print(f"{'right' if right else 'wrong'} {name}: {time.monotonic() - start:.1f} s, {detail}", flush=True)
        results.setdefault(service.cases[name]["class"], []).append(right)

    print(", ".join(f"{kind}: {sum(rights)} of {len(rights)} right" for kind, rights in results.items()))
    return 0 if all(all(rights) for rights in results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
