"""The services that the measurements run, and a client for them."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from libraries import download, shell


@dataclass(frozen=True)
class Parser:
    """A service that gives `text` to one of the libraries. It prints each request's path."""

    language: str
    script: str
    build: str
    command: str
    text: str

    @property
    def path(self) -> str:
        return f"/parse?text={quote(self.text)}"

    def copy_to(self, folder: Path) -> None:
        library = download(self.language) / "library"
        shutil.copytree(library, folder, ignore=shutil.ignore_patterns("test*", "*-test", "*_test.go", ".*", "cmd"))
        (folder / self.script).parent.mkdir(exist_ok=True)
        shutil.copy(Path(__file__).parent / "parsers" / Path(self.script).name, folder / self.script)


PARSERS = [
    Parser("python", "serve.py", "true", "python3 -B serve.py", "select a, b from t where c = 1 order by a"),
    Parser("javascript", "serve.mjs", "true", "node serve.mjs", "a[b][]=1&a[b][]=2&c=%20d"),
    Parser("go", "serve/serve.go", "go build -trimpath -o app ./serve", "./app", 'a = 1\n[b]\nc = ["d", 2.5]'),
]
# qs needs other packages.
os.environ["NODE_PATH"] = str(download("javascript") / "node_modules")


def run(script: str, folder: Path) -> str:
    done = shell(script, folder)
    if done.returncode != 0:
        raise SystemExit(done.stdout)
    return done.stdout


def get(port: int, path: str) -> bytes:
    with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
        connection.sendall(f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n".encode())
        return connection.makefile("rb").read()


@contextmanager
def serving(command: str, folder: Path, **variables: str) -> Iterator[tuple[subprocess.Popen[bytes], int]]:
    """The process, and its port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    environment = os.environ | variables | {"PORT": str(port)}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(["bash", "-c", command], cwd=folder, env=environment, stdout=quiet, stderr=quiet) as process:
        try:
            while process.poll() is None:
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield process, port
        finally:
            process.kill()
