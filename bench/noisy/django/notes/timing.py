"""The Server-Timing header."""

# mypy: disable-error-code="import-not-found"
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

View = Callable[[HttpRequest], HttpResponse]


def server_timing(view: View) -> View:
    def timed(request: HttpRequest) -> HttpResponse:
        start = time.perf_counter()
        response = view(request)
        response["Server-Timing"] = f"app;dur={(time.perf_counter() - start) * 1000:.1f}"
        return response

    return timed
