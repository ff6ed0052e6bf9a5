"""Drops the foreign key constraint of `Job.photo`. The column, its values and its indexes stay."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0004_start_after")]

    operations = [
        migrations.AlterField(
            "job",
            "photo",
            models.ForeignKey("photos.Photo", models.CASCADE, null=True, related_name="jobs", db_constraint=False),
        ),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RemoveIndex("job", "jobs_by_photo_and_state"),
                migrations.RemoveField("job", "photo"),
                migrations.AddField("job", "photo_id", models.BigIntegerField(null=True, db_index=True)),
                migrations.AddIndex(
                    "job", models.Index(fields=["photo_id", "state", "kind", "project"], name="jobs_by_photo_and_state")
                ),
            ]
        ),
    ]
