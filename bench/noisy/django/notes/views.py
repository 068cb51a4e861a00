"""The JSON API. Its sets come out in another order in each process."""

# mypy: disable-error-code="import-not-found"
import json
import uuid

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404
from django.utils import timezone

from .models import Note

COLOURS = {"red", "green", "blue"}
STAFF_RIGHTS = {"read", "write", "share", "export", "delete"}


def health(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok", "time": timezone.localtime().strftime("%d %b %Y %H:%M:%S %Z")})


def csrf(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"csrfToken": get_token(request)})


def me(request: HttpRequest) -> HttpResponse:
    user = request.user
    if not user.is_authenticated:
        return JsonResponse({"error": "log in first"}, status=401)
    return JsonResponse(
        {
            "name": user.username,
            "rights": list(STAFF_RIGHTS if user.is_staff else {"read"}),
            "joined": timezone.localtime(user.date_joined),
            "lastLogin": timezone.localtime(user.last_login),
        }
    )


def notes(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return JsonResponse({"notes": [note.to_json() for note in Note.objects.order_by("created")]})
    if not request.user.is_authenticated:
        return JsonResponse({"error": "log in first"}, status=401)

    fields = json.loads(request.body)
    if fields["colour"] not in COLOURS:
        return JsonResponse({"error": f"colour must be one of {COLOURS}"}, status=400)
    created = Note.objects.create(title=fields["title"], colour=fields["colour"])
    return JsonResponse(created.to_json(), status=201)


def note(request: HttpRequest, key: uuid.UUID) -> HttpResponse:
    return JsonResponse(get_object_or_404(Note, pk=key).to_json())
