from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0003_photo_state_index")]

    operations = [migrations.AddField(model_name="job", name="start_after", field=models.DateTimeField(null=True))]
