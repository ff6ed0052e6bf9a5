from typing import Any

from django.db import migrations

from backend.operations.services.rereading import reread_photo


def reread_photos(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    photos, jobs = (apps.get_model(label).objects.using(alias) for label in ("photos.Photo", "jobs.Job"))
    for photo in list(photos.filter(suffix__in=[".tif", ".png"]).select_related("project")):
        # A backup's database is migrated before its files are restored.
        if not reread_photo(apps, alias, photo):
            jobs.create(kind="reread", queue="quick", project=photo.project, photo_id=photo.id)


class Migration(migrations.Migration):
    dependencies = [
        ("operations", "0002_backup_warning"),
        ("review", "0002_flags_and_finds"),  # it fills in `examined_by`
        ("suggestions", "0004_photo_defects"),
        ("traits", "0001_initial"),
    ]

    operations = [migrations.RunPython(reread_photos, migrations.RunPython.noop)]
