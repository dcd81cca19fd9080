from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("core", "0003_keyring_place_and_cache")]

    operations = [
        migrations.AddField(
            model_name="event", name="mac", field=models.CharField(blank=True, max_length=32)
        ),
    ]
