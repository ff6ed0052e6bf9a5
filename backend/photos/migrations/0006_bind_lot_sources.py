"""Binds each lot that was named after a directory to that directory, so that its later photos still join it."""

from pathlib import PurePosixPath

from django.db import migrations


def bind_lot_sources(apps, schema_editor):
    bound = set()
    for lot in apps.get_model("photos", "Lot").objects.order_by("id"):
        for source_path in lot.photos.order_by("id").values_list("source_path", flat=True):
            parts = PurePosixPath(source_path).parts[:-1]
            if "/".join(parts[1:] or parts).strip()[-255:] != lot.name:
                continue
            # June.zip with the directory June in it was stored as June/June.
            directory = "/".join(parts[1:] if parts[:1] == parts[1:2] else parts)
            if (lot.project_id, directory) not in bound:
                bound.add((lot.project_id, directory))
                lot.source_directory = directory
                lot.save(update_fields=["source_directory"])
            break


class Migration(migrations.Migration):
    dependencies = [("photos", "0005_lot_sources")]

    operations = [migrations.RunPython(bind_lot_sources, migrations.RunPython.noop)]
