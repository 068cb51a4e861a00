"""The inputs of the benchmark. Each is the same on every run."""

import hashlib
import json
import random
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

Pair = tuple[Path, Path]
Record = dict[str, object]

WORDS = ["tea", "kettle", "green", "iron", "blend", "harbour", "morning", "leaf", "jar", "smoked", "mint", "pot"]


def record(number: int) -> Record:
    draw = random.Random(number)
    return {
        "id": number,
        "name": " ".join(draw.sample(WORDS, 3)),
        "price": draw.randrange(10_000) / 100,
        "tags": draw.sample(WORDS, 2),
        "created": f"2024-{draw.randrange(1, 13):02}-{draw.randrange(1, 29):02}T09:30:00Z",
        "maker": {"id": draw.randrange(500), "active": draw.random() < 0.5},
    }


def saved(folder: Path, name: str, before: object, after: object, indent: int | None = None) -> Pair:
    pair = folder / f"{name}-before.json", folder / f"{name}-after.json"
    for path, value in zip(pair, (before, after), strict=True):
        path.write_text(json.dumps(value, indent=indent, separators=(",", ": " if indent else ":")))
    return pair


def route(number: int, body: object, sent_at: int) -> Record:
    is_text = isinstance(body, str)
    text = body if isinstance(body, str) else json.dumps(body)
    digest, content_type = hashlib.sha256(text.encode()).hexdigest(), "text/plain" if is_text else "application/json"
    date = time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime(sent_at / 1000))
    return {
        "method": "GET",
        "path": f"/products/{number}",
        "sentAt": sent_at,
        "receivedAt": sent_at + 2,
        "status": 200,
        "contentType": content_type,
        "headers": {"content-type": content_type, "content-length": str(len(text)), "date": date},
        "content": {"kind": "text" if is_text else "json", "sha256": digest, "size": len(text)},
        **({"body": {"textHash": digest, "bytes": len(text)}, "text": text} if is_text else {"body": body}),
        "samples": [{"sentAt": sent_at + later, "receivedAt": sent_at + later + 2} for later in (2, 4)],
    }


def snapshots_of(folder: Path, name: str, before: list[object], after: list[object]) -> Pair:
    def snapshot(bodies: list[object], start: int) -> Record:
        routes = [route(number, body, start + 6 * number) for number, body in enumerate(bodies)]
        end = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(start / 1000 + 60))
        return {"formatVersion": 1, "baseUrl": "http://127.0.0.1:8000", "capturedAt": end, "routes": routes}

    return saved(folder, name, snapshot(before, 1_700_000_000_000), snapshot(after, 1_700_000_600_000))


def listings(routes: int, items: int) -> tuple[list[object], list[object]]:
    """The bodies of before and after. One in a hundred has a changed price."""
    stock = [record(number) for number in range(routes + items)]
    before = [stock[start : start + items] for start in range(routes)]
    after = [[{**body[0], "price": -1}, *body[1:]] if n % 100 == 0 else body for n, body in enumerate(before)]
    return [{"items": body} for body in before], [{"items": body} for body in after]


def snapshots(folder: Path, routes: int, items: int) -> Pair:
    return snapshots_of(folder, f"routes-{routes}", *listings(routes, items))


def old_snapshots(folder: Path, routes: int, items: int) -> Pair:
    """As behavior-diff writes them: indented, and with no headers or samples."""

    def snapshot(bodies: list[object]) -> Record:
        reply = {"method": "GET", "status": 200, "contentType": "application/json"}
        listed = [{"path": f"/products/{number}", **reply, "body": body} for number, body in enumerate(bodies)]
        return {"baseUrl": "http://127.0.0.1:8000", "capturedAt": "2024-01-01T00:00:00Z", "routes": listed}

    before, after = listings(routes, items)
    return saved(folder, f"old-{routes}", snapshot(before), snapshot(after), indent=2)


def edited_array(folder: Path, size: int) -> Pair:
    """One item in a hundred is inserted, moved or edited."""
    draw, before = random.Random(size), [record(number) for number in range(size)]
    after = list(before)
    for number in range(size // 300):
        after.insert(draw.randrange(size), record(size + number))
        after.insert(draw.randrange(size), after.pop(draw.randrange(size)))
        index = draw.randrange(size)
        after[index] = {**after[index], "price": -1}
    return saved(folder, f"edited-{size}", before, after)


def reordered_array(folder: Path, size: int, shuffle: bool) -> Pair:
    before = [record(number) for number in range(size)]
    after = random.Random(size).sample(before, size) if shuffle else before[::-1]
    return saved(folder, f"reordered-{size}-{shuffle}", before, after)


def unrelated_texts(folder: Path, lines: int, line_end: str) -> Pair:
    def text(seed: int) -> str:
        draw = random.Random(seed)
        return line_end.join(f"{' '.join(draw.choices(WORDS, k=5))} {draw.randrange(10**6)}" for _ in range(lines))

    return snapshots_of(folder, f"text-{lines}-{ord(line_end)}", [text(1)], [text(2)])


class SlowHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        time.sleep(0.02)
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 2\r\n\r\n{}")


@contextmanager
def slow_service(folder: Path, routes: int) -> Iterator[Path]:
    """Yields the capture config of a service that takes 20 ms for each read."""
    ThreadingHTTPServer.request_queue_size = 64
    with ThreadingHTTPServer(("127.0.0.1", 0), SlowHandler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        listed = [{"method": "GET", "path": f"/{number}"} for number in range(routes)]
        config = folder / "slow.json"
        config.write_text(json.dumps({"baseUrl": f"http://127.0.0.1:{server.server_port}", "routes": listed}))
        yield config
        server.shutdown()


@contextmanager
def fast_service(folder: Path, routes: int) -> Iterator[tuple[Path, str]]:
    """Yields the capture config of a service that answers at once, and the same URLs as curl spells them."""
    serve = "const s = http.createServer((_, r) => r.end('{}')).listen(0, '127.0.0.1', () => console.log(s.address().port))"
    with subprocess.Popen(["node", "-e", serve], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = f"http://127.0.0.1:{int(server.stdout.readline())}"
            config = folder / "fast.json"
            config.write_text(json.dumps({"baseUrl": url, "routes": [{"path": f"/{it}"} for it in range(routes)]}))
            yield config, f"{url}/[0-{routes - 1}]"
        finally:
            server.terminate()


def repository(folder: Path) -> tuple[Path, str]:
    """A repository of 500 files and three probes, and the script that does `differential` by hand."""
    root = folder / "repository"
    root.mkdir()
    for number in range(500):
        (root / f"{number}.json").write_text(json.dumps(record(number)))
    probes = [f"python3 -m json.tool {number}.json" for number in range(3)]
    listed = [{"name": f"probe {number}", "command": probe} for number, probe in enumerate(probes)]
    (root / "samediff.yml").write_text(json.dumps({"version": 1, "probes": listed, "safety": {"allowCommands": True}}))
    commit = ["-c", "user.name=Example", "-c", "user.email=dev@example.com", "commit", "--allow-empty", "-qm", "Commit"]
    for arguments in (["init", "-q"], ["add", "."], commit, commit):
        subprocess.run(["git", *arguments], cwd=root, check=True)
    sides = (("base", "HEAD~1"), ("head", "HEAD"))
    steps = [f"git worktree add -q --detach ../{side} {ref}" for side, ref in sides]
    for probe in probes:
        steps += [f"(cd ../{side} && sh -c '{probe}') >../{side}.out" for side, _ in sides]
        steps.append("cmp ../base.out ../head.out")
    return root, " && ".join(steps + [f"git worktree remove --force ../{side}" for side, _ in sides])
