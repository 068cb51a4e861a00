"""The first rows, which get new ids, times and a new salt in each setup."""

# mypy: disable-error-code="import-not-found"
from django.contrib.auth.models import User

from .models import Note

User.objects.create_superuser("ada", "ada@example.com", "correct-horse")
for title, colour in [("Buy tea", "green"), ("Call Ben", "red"), ("Fix the gate", "blue")]:
    Note.objects.create(title=title, colour=colour)
