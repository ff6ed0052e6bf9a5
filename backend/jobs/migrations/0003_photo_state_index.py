from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_worker")]

    operations = [
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["photo", "state", "kind", "project"], name="jobs_by_photo_and_state"),
        ),
    ]
