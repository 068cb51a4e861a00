# mypy: disable-error-code="import-not-found, misc"
"""Django's own hash with fewer rounds, since every start logs in."""

from django.contrib.auth.hashers import PBKDF2PasswordHasher


class QuickHasher(PBKDF2PasswordHasher):
    iterations = 10_000
