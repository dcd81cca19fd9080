from django.db import migrations


def drop_the_advice(apps, schema_editor):
    """The stored message went on advising a reissue after there had been one."""
    statuses = apps.get_model("letters", "NoticeStatus").objects.filter(state="sent", cause="returned")
    statuses.update(message="The post returned it.")


class Migration(migrations.Migration):
    dependencies = [("letters", "0008_letter_number")]

    operations = [migrations.RunPython(drop_the_advice, migrations.RunPython.noop)]
