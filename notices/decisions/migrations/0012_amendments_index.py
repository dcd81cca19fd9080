from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("decisions", "0011_upload_parts")]

    operations = [
        migrations.AddIndex(
            "decision",
            models.Index(
                fields=["application", "supersedes"],
                condition=~models.Q(supersedes=""),
                name="decision_amendments",
            ),
        ),
    ]
