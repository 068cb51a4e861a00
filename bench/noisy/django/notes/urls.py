"""The routes."""

# mypy: disable-error-code="import-not-found"
from django.contrib import admin
from django.urls import path

from . import views

urlpatterns = [
    path("admin/", admin.site.urls),
    path("health", views.health),
    path("api/csrf", views.csrf),
    path("api/me", views.me),
    path("api/notes", views.notes),
    path("api/notes/<uuid:key>", views.note),
]
