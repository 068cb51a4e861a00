#!/usr/bin/env python3
"""Draws slips at random from the code that handles a service's requests. See README.md."""

import argparse
import json
import random
import re
from pathlib import Path

from run import Edit, Service

SEED = 1

OPPOSITES = {
    " === ": " !== ",
    " !== ": " === ",
    " == ": " != ",
    " != ": " == ",
    " <= ": " < ",
    " >= ": " > ",
    " < ": " <= ",
    " > ": " >= ",
    " + ": " - ",
    " - ": " + ",
    " && ": " || ",
    " || ": " && ",
    " and ": " or ",
    " or ": " and ",
    " is not ": " is ",
    " is None": " is not None",
    " not in ": " in ",
    "if not ": "if ",
    "if (!": "if (",
    "True": "False",
    "False": "True",
    "true": "false",
    "false": "true",
}

# Comments, imports, logging and what a compiler adds do not handle requests.
IGNORED = re.compile(r"\s*(#|//|/?\*|import |from |debug\(|function _)|.*(require\(|exports\b|logger\.)")
QUOTED = re.compile(r'""".*?"""|"[^"\n]*"|\'[^\'\n]*\'|`[^`\n]*`', re.DOTALL)
NUMBER = re.compile(r"(?<![\w.(])\d+(?![\w.])|(?<=\()\d+(?=\))")
# A call, or an assignment to a field or an element, that is indented and takes one line.
STATEMENT = re.compile(r"\s+(?:[\w.]+\(.*\)|\w+[.\[][^ ]* [-+]?= .*[^,({\[]|del(?:ete)? .*);?")


def slips_of_line(file: str, number: int, line: str, code: str) -> list[Edit]:
    """`code` is `line` with its strings blanked. A swap replaces the first match, so that match must be in code."""
    swaps = list(OPPOSITES.items())
    swaps += [(digits, str(int(digits) + 1)) for digits in NUMBER.findall(code)]

    slips: list[Edit] = []
    for old, new in swaps:
        if old in code and code.index(old) == line.index(old):
            slips.append({"file": file, "line": number, "swap": [old, new]})

    if STATEMENT.fullmatch(code) and code.count("(") == code.count(")"):
        slips.append({"file": file, "drop": [number, number]})
    return slips


def slips_by_line(release: Path, patterns: list[str]) -> list[list[Edit]]:
    lines = []
    for path in sorted(path for pattern in patterns for path in release.glob(pattern)):
        text = path.read_text()
        blanked = QUOTED.sub(lambda string: re.sub(r".", "~", string[0]), text)

        for number, (line, code) in enumerate(zip(text.split("\n"), blanked.split("\n"), strict=True), start=1):
            slips = slips_of_line(str(path.relative_to(release)), number, line, code)
            if slips and not IGNORED.match(line):
                lines.append(slips)
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a service's folder")
    parser.add_argument("--count", type=int, default=20, help="how many draws to print")
    args = parser.parse_args()

    service = Service(args.folder)
    lines = slips_by_line(service.release, service.about["handlers"])
    chance = random.Random(SEED)
    chance.shuffle(lines)

    for position, slips in enumerate(lines[: args.count], start=1):
        print(f"draw-{position:02}", json.dumps(chance.choice(slips)))


if __name__ == "__main__":
    main()
