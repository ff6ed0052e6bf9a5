from django.db import models


class BackupSchedule(models.Model):
    """The schedule of automatic backups. The table has at most one row."""

    folder = models.TextField()
    every_hours = models.PositiveSmallIntegerField()
    next_at = models.DateTimeField()


class Backup(models.Model):
    target = models.TextField()
    started_at = models.DateTimeField()
    copied_bytes = models.PositiveBigIntegerField(default=0)
    error = models.TextField(blank=True)  # empty on success
    warning = models.TextField(blank=True)  # damage that the run found in the backup directory
