#!/usr/bin/env python3
"""Runs the tests of one real library for each language: as it is, marked with nothing near, and with all of it near.

bench/marks/libraries.py [LANGUAGE...]
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from marking import ROOT, mark

DOWNLOADS = ROOT / "target" / "bench-marks"
NPM = "npm install --no-audit --no-fund --no-save --ignore-scripts --prefix ."
MAVEN = "mvn --batch-mode --quiet dependency:copy -DoutputDirectory=. -Dartifact"


@dataclass(frozen=True)
class Library:
    name: str
    # It runs in an empty folder, and leaves the library in `library`.
    download: str
    sources: str
    test: str
    # The part of the tests' output that says how many passed.
    summary: str


LIBRARIES = {
    "python": Library(
        "sqlparse 0.5.3",
        """python3 -m venv venv && venv/bin/pip install pytest==8.3.4
        venv/bin/pip download --no-deps --no-binary sqlparse sqlparse==0.5.3
        tar -xf sqlparse-*.tar.gz && mv sqlparse-0.5.3 library""",
        "sqlparse/**/*.py",
        "../venv/bin/python -B -m pytest -q",
        r"\d+ passed",
    ),
    "javascript": Library(
        "qs 6.13.0",
        f"""{NPM} qs@6.13.0 tape@5 mock-property has-override-mistake iconv-lite@0.5 safer-buffer for-each \
            es-value-fixtures has-property-descriptors
        mv node_modules/qs library""",
        "lib/*.js",
        "../node_modules/.bin/tape 'test/*.js'",
        r"pass +\d+",
    ),
    "typescript": Library(
        "zod 3.25.76",
        f"""{NPM} zod@3.25.76 typescript@5.9.3 vitest@3 vite@7
        mkdir -p library && mv node_modules/zod/src/v3 library/ && rm -r node_modules/zod library/v3/benchmarks
        sed -i 's#"zod/v3"#"../index.js"#' library/v3/tests/*.ts""",
        "v3/**/*.ts",
        """../node_modules/.bin/tsc --strict --declaration --skipLibCheck --target es2020 --module nodenext \
            --types vitest/importMeta --outDir ../built v3/index.ts
        NO_COLOR=1 ../node_modules/.bin/vitest run --root . --no-isolate --no-file-parallelism""",
        r"(?<=Tests  )\d+ passed",
    ),
    "go": Library(
        "BurntSushi/toml 1.4.0",
        """go mod download github.com/BurntSushi/toml@v1.4.0
        cp -r "$(go env GOMODCACHE)/github.com/!burnt!sushi/toml@v1.4.0" library && chmod -R u+w library""",
        "**/*.go",
        "go test -trimpath -count=1 -v . >log || { grep -A5 -e FAIL log; exit 1; }; echo $(grep -c PASS: log) passed",
        r"\d+ passed",
    ),
    "java": Library(
        "commons-cli 1.5.0",
        f"""for it in commons-cli:commons-cli:1.5.0:jar:{{sources,test-sources}} junit:junit:4.13.2 \
            org.hamcrest:hamcrest-core:1.3; do {MAVEN}=$it; done
        mkdir -p library/{{main,src/test/resources}}
        (cd library/main && jar -xf ../../commons-cli-1.5.0-sources.jar)
        (cd library/src/test/resources && jar -xf ../../../../commons-cli-1.5.0-test-sources.jar)""",
        "main/**/*.java",
        """jars=../junit-4.13.2.jar:../hamcrest-core-1.3.jar
        javac -nowarn -cp $jars -d classes $(find . -name '*.java') && cd src/test/resources
        tests=$(find org -name '*Test.java' | sed 's/.java$//; s#/#.#g') && cd -
        java -cp $jars:classes:src/test/resources org.junit.runner.JUnitCore $tests""",
        r"OK \(\d+ tests\)",
    ),
    "ruby": Library(
        "rss, as Ruby ships it",
        """cp -r "$(ruby -e 'print Gem::Specification.find_by_name("rss").gem_dir')" library""",
        "lib/**/*.rb",
        # With everything near, the whole suite takes many minutes.
        "ruby -Ilib -Itest test/run-test.rb --name '/atom|rss20|itunes/'",
        r"\d+ tests, \d+ assertions, 0 failures",
    ),
}


def shell(script: str, folder: Path, **variables: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["timeout", "600", "bash", "-ec", script],
        cwd=folder,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )


def download(language: str) -> Path:
    folder = DOWNLOADS / language
    if not (folder / "complete").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        done = shell(LIBRARIES[language].download + "\ntouch complete", folder)
        if done.returncode != 0:
            raise SystemExit(done.stdout)
    return folder


def passed(library: Library, folder: Path, near: bool | None) -> str | None:
    """What the tests say if they all pass. Without `near`, the source stays as it is."""
    copy = folder / "copy"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(folder / "library", copy)
    if near is not None:
        files = sorted(copy.glob(library.sources))
        mark([it for it in files if not re.search(r"/tests/|_test\.go$", str(it.relative_to(folder)))], near)

    with tempfile.NamedTemporaryFile() as trace:
        done = shell(library.test, copy, SAMEDIFF_TRACE=trace.name)
        has_reported = bool(trace.read(1))
    summary = re.search(library.summary, done.stdout)
    if done.returncode != 0 or not summary or has_reported != (near is not None):
        print(done.stdout[-3000:], file=sys.stderr)
        return None
    return summary.group()


def main() -> int:
    is_sound = True
    for language in sys.argv[1:] or LIBRARIES:
        library, folder = LIBRARIES[language], download(language)
        results = [passed(library, folder, near) for near in (None, False, True)]
        is_sound &= results[0] is not None and len(set(results)) == 1
        print(f"| {library.name} | {' | '.join(it or 'failed' for it in results)} |", flush=True)
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main())
