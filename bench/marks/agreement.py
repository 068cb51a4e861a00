#!/usr/bin/env python3
"""Compares the lines that a report says ran with what each language's own coverage tool says of the same requests.

bench/marks/agreement.py SAMEDIFF
"""

import json
import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from services import PARSERS, Parser, get, run, serving

# Whether each line ran, by its file and number.
Lines = dict[tuple[str, int], bool]

GIT = "git -c user.name=Bench -c user.email=bench@example.com"
# The files that head changes from top to bottom. A report shows at most 3,000 lines.
CHANGED = {
    "python": ["sqlparse/engine/grouping.py", "sqlparse/filters/reindent.py", "sqlparse/sql.py"],
    "javascript": ["lib/parse.js", "lib/stringify.js", "lib/utils.js"],
    "go": ["lex.go"],
}
# The build, the command, and what then writes `measured`.
TOOLS = {
    "python": (
        "true",
        "env PYTHONPATH=. coverage run --rcfile /dev/null serve.py",
        "coverage lcov --rcfile /dev/null -o measured",
    ),
    "javascript": ("true", "c8 --reporter lcovonly node serve.mjs", "mv coverage/lcov.info measured"),
    "go": (
        "mkdir counts && go build -cover -o app ./serve",
        "env GOCOVERDIR=counts ./app",
        "go tool covdata textfmt -i counts -o measured",
    ),
}


def explore(samediff: str, parser: Parser, folder: Path, log: Path) -> Lines:
    """Leaves the paths that the marked copy of head was asked in `log`."""
    service = {
        "name": "parser",
        "command": f'exec {parser.command} >>"{log}$([ "$SAMEDIFF_SIDE${{SAMEDIFF_TRACE:+1}}" = head1 ] || echo -)"',
        "routes": [{"method": "GET", "path": parser.path}],
        "explore": {"requests": 200, "writes": False, "exclude": ["/end-of-replay"]},
        "rerun": 2,
    }
    config = {"safety": {"allowCommands": True}, "setup": parser.build, "services": [service]}
    (folder / "samediff.yml").write_text(json.dumps(config))

    # In base, each line of the Go file has another form and the same meaning. The others do not load their library.
    files = " ".join(CHANGED[parser.language])
    to_base = r"sed -i 's#^#/* base */#'" if parser.language == "go" else "truncate -s 0"
    run(f"git init -q; git add .; {GIT} commit -qm Head; {to_base} {files}; {GIT} commit -qam Base", folder)
    run(f"{GIT} revert --no-edit HEAD", folder)
    flags = "--base HEAD~1 --head HEAD --format json"
    caches = "GOCACHE=$(go env GOCACHE) XDG_CACHE_HOME=$(dirname $PWD)/cache"
    run(f"{caches} {samediff} differential {flags} >../report || [ $? = 1 ]", folder)

    lines: Lines = {}
    for file in json.loads((folder.parent / "report").read_text())["changedLines"]["diff"]:
        for line in (line for hunk in file["hunks"] for line in hunk if "state" in line and "head" in line):
            lines[file["file"], line["head"]] = line["state"] != "never-ran"
    return lines


def replay(parser: Parser, folder: Path, paths: list[str]) -> Lines:
    build, command, write = TOOLS[parser.language]
    run(build, folder)
    with serving(f"exec {command}", folder) as (process, port):
        for path in [*paths, "/end-of-replay"]:
            with suppress(ConnectionError):
                get(port, path)
        process.wait(60)
    run(write, folder)

    lines: Lines = {}
    file = ""
    for row in (folder / "measured").read_text().splitlines():
        if row.startswith("SF:"):
            file = row[3:]
        elif match := re.match(r"DA:(\d+),(\d+)", row):
            lines[file, int(match[1])] = match[2] != "0"
        elif match := re.fullmatch(r".*/toml/(.*):(\d+)\.\d+,(\d+)\.\d+ \d+ (\d+)", row):
            for number in range(int(match[2]), int(match[3]) + 1):
                lines[match[1], number] = lines.get((match[1], number), False) or match[4] != "0"
    return lines


def main(samediff: str) -> None:
    for parser in PARSERS:
        with tempfile.TemporaryDirectory() as scratch:
            folder, log = Path(scratch, "service"), Path(scratch, "requests")
            parser.copy_to(folder)
            said = explore(samediff, parser, folder, log)
            paths = log.read_text().splitlines()
            measured = replay(parser, folder, paths)

            both = sorted(said.keys() & measured.keys())
            apart = [it for it in both if said[it] != measured[it]]
            for file, number in apart:
                text = (folder / file).read_text().splitlines()[number - 1].strip()
                print(
                    f"only {'samediff' if said[file, number] else 'the tool'}: {file}:{number}: {text}", file=sys.stderr
                )
            counts = [len(paths), len(both), sum(measured[it] for it in both), len(both) - len(apart)]
            print(f"| {parser.language} | {' | '.join(map(str, counts))} |", flush=True)


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()))
