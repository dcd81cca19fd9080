import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("decisions", "0010_second_review")]

    operations = [
        migrations.CreateModel(
            name="UploadPart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.PositiveIntegerField()),
                ("sealed", models.BinaryField()),
                (
                    "upload",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="parts",
                        to="decisions.upload",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("upload", "start"), name="one_part_per_place")
                ]
            },
        ),
        # A file that is waiting becomes one part, which needs no key.
        migrations.RunSQL(
            "INSERT INTO decisions_uploadpart (upload_id, start, sealed) "
            "SELECT upload_id, 0, sealed FROM decisions_uploadcontent"
        ),
        migrations.DeleteModel(name="UploadContent"),
    ]
