"""A tea shop. Like a real service, it never gives quite the same reply twice."""

from __future__ import annotations

import json
import os
import secrets
import sys
import time
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from uuid import uuid4

TEAS: list[dict[str, Any]] = [
    {"id": 1, "name": "Sencha", "cents": 850, "stock": 40},
    {"id": 2, "name": "Assam", "cents": 625, "stock": 25},
    {"id": 3, "name": "Rooibos", "cents": 475, "stock": 0},
]
TOKENS: set[str] = set()
ORDERS: dict[str, object] = {}
FREE_SHIPPING_FROM = 12


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds")


def public(tea: dict[str, Any]) -> dict[str, object]:
    return {"id": tea["id"], "name": tea["name"], "price": tea["cents"] / 100, "stock": tea["stock"]}


def place_order(sent: dict[str, Any]) -> tuple[int, object]:
    tea, quantity = sent.get("tea"), sent.get("quantity")
    if tea not in [known["id"] for known in TEAS] or not isinstance(quantity, int) or not 1 <= quantity <= 50:
        return 422, {"error": "name a tea, and a quantity from 1 to 50"}
    shipping = 0 if quantity >= FREE_SHIPPING_FROM else 490
    order = {"id": str(uuid4()), "placed_at": now(), "tea": tea, "quantity": quantity, "shipping": shipping}
    ORDERS[f"/orders/{order['id']}"] = order
    return 201, order


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        teas = {f"/teas/{tea['id']}": public(tea) for tea in TEAS}
        if self.path == "/":
            self.reply(200, f"<h1>Tea shop</h1><footer>Rendered at {now()}</footer>")
        elif self.path == "/health":
            self.reply(200, {"status": "ok", "time": now(), "pid": os.getpid()})
        elif self.path == "/teas":
            self.reply(200, list(teas.values()))
        elif self.path in teas:
            self.reply(200, teas[self.path])
        elif self.path in ORDERS and self.is_signed_in():
            self.reply(200, ORDERS[self.path])
        else:
            self.reply(404, {"error": "not found"})

    def do_POST(self) -> None:
        try:
            sent = dict(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        except (TypeError, ValueError):
            return self.reply(400, {"error": "send an object in JSON"})
        if self.path == "/login":
            token = secrets.token_urlsafe(24)
            TOKENS.add(token)
            cookie = f"sid={secrets.token_hex(16)}; Path=/; HttpOnly"
            self.reply(200, {"access_token": token, "expires_at": int(time.time()) + 3600}, cookie)
        elif self.path != "/orders":
            self.reply(404, {"error": "not found"})
        elif self.is_signed_in():
            self.reply(*place_order(sent))
        else:
            self.reply(401, {"error": "sign in first"})

    def is_signed_in(self) -> bool:
        return self.headers.get("Authorization", "").removeprefix("Bearer ") in TOKENS

    def reply(self, status: int, body: object, cookie: str | None = None) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if isinstance(body, str) else "application/json")
        self.send_header("X-Request-Id", str(uuid4()))
        if cookie:
            self.send_header("Set-Cookie", cookie)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())


if sys.argv[1:] == ["report"]:
    print(f"Stock at {now()}, job {uuid4()}: {sum(tea['stock'] for tea in TEAS)} tins")
else:
    HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Shop).serve_forever()
