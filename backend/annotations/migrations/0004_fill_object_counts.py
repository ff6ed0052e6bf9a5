from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery, Sum
from django.db.models.functions import Coalesce


def fill_object_counts(apps: Any, schema_editor: Any) -> None:
    counts = apps.get_model("annotations.ClassCount").objects.filter(photo=OuterRef("id")).values("photo")
    total = counts.annotate(total=Sum("count")).values("total")
    apps.get_model("photos.Photo").objects.using(schema_editor.connection.alias).update(
        object_count=Coalesce(Subquery(total), 0),
        unnamed_count=Coalesce(Subquery(total.filter(label_class=None)), 0),
    )


class Migration(migrations.Migration):
    dependencies = [("annotations", "0003_flags_and_kinds"), ("photos", "0008_object_counts")]

    operations = [migrations.RunPython(fill_object_counts, migrations.RunPython.noop)]
