from django.db import models


class Announcement(models.Model):
    """An event queued by a worker or a command for the web process. Used only without Redis."""

    group = models.CharField(max_length=100)
    message = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)
