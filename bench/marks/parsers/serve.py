"""Gives `text` to sqlparse."""

import importlib
import os
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

sqlparse = importlib.import_module("sqlparse") if os.environ.get("SAMEDIFF_SIDE") != "base" else None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        print(self.path, flush=True)
        if self.path == "/end-of-replay":
            raise SystemExit
        if sqlparse:
            with suppress(Exception):
                sqlparse.format(parse_qs(urlsplit(self.path).query)["text"][0], reindent=True)
        self.send_response(204)
        self.end_headers()


HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
