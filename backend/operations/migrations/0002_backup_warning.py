from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("operations", "0001_initial")]

    operations = [migrations.AddField(model_name="backup", name="warning", field=models.TextField(blank=True))]
