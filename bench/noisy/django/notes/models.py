"""The one table."""

# mypy: disable-error-code="import-not-found, misc"
import uuid

from django.db import models
from django.utils import timezone


class Note(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    title = models.CharField(max_length=100)
    colour = models.CharField(max_length=10)
    created = models.DateTimeField(default=timezone.now)

    def to_json(self) -> dict[str, object]:
        local = timezone.localtime(self.created)
        return {
            "id": self.id,
            "title": self.title,
            "colour": self.colour,
            "created": local.isoformat(),
            "shown": local.strftime("%Y-%m-%d %H:%M:%S"),
        }
