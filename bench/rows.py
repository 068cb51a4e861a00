"""The rows of the benchmark, printed as a markdown table."""

import argparse
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import workloads
from measure import Command, Cost, output, self_timed, side_by_side
from workloads import Pair

ROOT = Path(__file__).resolve().parent.parent
SAMEDIFF = ROOT / "target/release/samediff"
PEERS: Command = ["node", ROOT / "bench/peers.mjs"]
# jsondiffpatch fills a table of items squared, and cannot finish 100,000.
PEER_ITEMS = 10_000

Rows = Iterator[tuple[str, str, str, str]]


@dataclass(frozen=True)
class Setting:
    folder: Path
    corpus: Path | None

    def specs(self) -> dict[str, Pair]:
        bases = sorted(self.corpus.glob("*/base.*")) if self.corpus else []
        return {base.parent.name: (base, base.with_stem("head")) for base in bases}


def ratio(ours: Cost, peer: Cost) -> str:
    speed = f"{'over ' if peer.capped else ''}{peer.seconds / ours.seconds:.1f}x faster"
    return f"{speed}, {ours.megabytes / peer.megabytes:.0%} of the memory"


def openapi(setting: Setting) -> Rows:
    if not setting.specs() or not shutil.which("oasdiff"):
        yield "`openapi`", "not run: it needs --corpus and oasdiff", "", ""
        return
    for name, pair in setting.specs().items():
        ours, peer = side_by_side([SAMEDIFF, "openapi", *pair], ["oasdiff", "changelog", *pair])
        yield f"`openapi`, {name}", str(ours), f"oasdiff: {peer}", ratio(ours, peer)


def compare(setting: Setting) -> Rows:
    fresh, old = workloads.snapshots(setting.folder, 4000, 72), workloads.old_snapshots(setting.folder, 4000, 32)
    for name, pair in (("4,000 routes", fresh), ("4,000 routes in behavior-diff's format", old)):
        ours, peer = side_by_side([SAMEDIFF, "compare", *pair], [*PEERS, "parse", *pair])
        work = f"`compare`, {name}, 2 x {pair[0].stat().st_size / 1e6:.0f} MB"
        yield work, str(ours), f"Node, parsing only: {peer}", ratio(ours, peer)


def documents(setting: Setting) -> Rows:
    small, large = (workloads.edited_array(setting.folder, size) for size in (PEER_ITEMS, 100_000))
    ours, peer = side_by_side([SAMEDIFF, "json", *small], [*PEERS, "jsondiffpatch", *small])
    yield f"`json`, {PEER_ITEMS:,} objects", str(ours), f"jsondiffpatch: {peer}", ratio(ours, peer)
    yield "`json`, 100,000 objects", str(side_by_side([SAMEDIFF, "json", *large])[0]), "", ""


def wasm(setting: Setting) -> Rows:
    work = [("openapi", name, pair) for name, pair in setting.specs().items()]
    work.append(("compare", "4,000 routes", workloads.snapshots(setting.folder, 4000, 72)))
    work.append(("json", "100,000 objects", workloads.edited_array(setting.folder, 100_000)))
    for verb, name, pair in work:
        native = side_by_side([SAMEDIFF, verb, "--json", *pair])[0].seconds * 1000
        first, warm = self_timed(["node", ROOT / "web/bench/package.js", verb, *pair])
        slower = f"{warm / native:.1f}x the time warm, {first / native:.1f}x at first"
        yield f"WASM `{verb}`, {name}", f"{warm:,.0f} ms warm, {first:,.0f} ms at first", f"native: {native:,.0f} ms", slower


def viewer(setting: Setting) -> Rows:
    pairs = {name: pair for name, pair in setting.specs().items() if name == "github"}
    for name, pair in (pairs | {"10,000 routes": workloads.snapshots(setting.folder, 10_000, 8)}).items():
        yield f"viewer, {name}", f"{self_timed(['node', ROOT / 'web/bench/viewer.js', *pair])[0]:,.0f} ms", "", ""


def capture(setting: Setting) -> Rows:
    with workloads.slow_service(setting.folder, 500) as config:
        out = setting.folder / "slow-snapshot.json"
        command: Command = [SAMEDIFF, "capture", "--config", config, "--out", out, "--samples", "1", "--jobs"]
        ours, peer = side_by_side([*command, "16"], [*command, "1"])
    speed = f"{peer.seconds / ours.seconds:.1f}x faster"
    yield "`capture --jobs 16`, 500 reads", str(ours), f"`--jobs 1`: {peer}", speed


def transport(setting: Setting) -> Rows:
    with workloads.fast_service(setting.folder, 10_000) as (config, urls):
        out = setting.folder / "fast-snapshot.json"
        ours, peer = side_by_side([SAMEDIFF, "capture", "--config", config, "--out", out, "--samples", "1"], ["curl", "-s", urls])
    yield "`capture`, 10,000 reads of a fast server", str(ours), f"curl: {peer}", f"{peer.seconds / ours.seconds:.0%} of its rate"


def differential(setting: Setting) -> Rows:
    root, by_hand = workloads.repository(setting.folder)
    command: Command = [SAMEDIFF, "differential", "--base", "HEAD~1", "--head", "HEAD"]
    ours, peer = side_by_side(command, ["sh", "-c", by_hand], exits=(0,), folder=root)
    yield "`differential`, no change", str(ours), f"by hand: {peer}", f"{ours.seconds / peer.seconds:.2f}x the time"


def growth(setting: Setting) -> Rows:
    folder = setting.folder
    kinds: list[tuple[str, str, Callable[[int], Pair]]] = [
        ("compare", "routes", lambda size: workloads.snapshots(folder, size // 25, 72)),
        ("json", "edited array", lambda size: workloads.edited_array(folder, size)),
        ("json", "reversed array", lambda size: workloads.reordered_array(folder, size, shuffle=False)),
        ("json", "shuffled array", lambda size: workloads.reordered_array(folder, size, shuffle=True)),
        ("compare", "unrelated text", lambda size: workloads.unrelated_texts(folder, size, "\n")),
        ("compare", "unrelated text on one line", lambda size: workloads.unrelated_texts(folder, size, " ")),
    ]
    for verb, name, pair in kinds:
        large, small = side_by_side([SAMEDIFF, verb, *pair(100_000)], [SAMEDIFF, verb, *pair(10_000)])
        factors = f"{large.seconds / small.seconds:.1f}x the time, {large.megabytes / small.megabytes:.1f}x the memory"
        yield f"10x the input: {name}", str(large), f"a tenth: {small}", factors


def versions() -> str:
    patch = json.loads((ROOT / "bench/node_modules/jsondiffpatch/package.json").read_text())["version"]
    found = [output([SAMEDIFF, "--version"]), f"Node {output(['node', '--version'])}", f"jsondiffpatch {patch}"]
    if oasdiff := shutil.which("oasdiff"):
        # A build by `go install` calls its version "main"; the module knows better.
        module = output(["go", "version", "-m", oasdiff]).split() if shutil.which("go") else []
        found.append(f"oasdiff {module[module.index('mod') + 2]}" if "mod" in module else output([oasdiff, "--version"]))
    return ", ".join(found)


def main() -> None:
    every = (openapi, compare, documents, wasm, viewer, capture, transport, differential, growth)
    rows = {row.__name__: row for row in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, help="a folder of NAME/base.* and NAME/head.* OpenAPI files")
    parser.add_argument("rows", nargs="*", help=f"some of {', '.join(rows)}; all by default")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(rows):
        parser.error(f"no row is called {', '.join(sorted(unknown))}")
    print(f"{versions()}\n\n| Work | samediff | Beside | Ratio |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.rows or rows:
            for cells in rows[name](Setting(Path(folder), arguments.corpus)):
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
