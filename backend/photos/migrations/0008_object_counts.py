from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("photos", "0007_examination")]

    operations = [
        migrations.AddField("photo", "object_count", models.PositiveIntegerField(default=0)),
        migrations.AddField("photo", "unnamed_count", models.PositiveIntegerField(default=0)),
    ]
