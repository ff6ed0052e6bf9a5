import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("datasets", "0001_initial"), ("projects", "0004_audit_entries")]

    operations = [
        migrations.AddField(model_name="export", name="class_map", field=models.JSONField(null=True)),
        migrations.AddField(
            model_name="placement",
            name="overridden_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="datasets.placement"
            ),
        ),
        migrations.CreateModel(
            name="ImportedClass",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("batch", models.UUIDField()),
                ("binned_at", models.DateTimeField(null=True)),
                (
                    "label_class",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.labelclass"
                    ),
                ),
            ],
        ),
    ]
