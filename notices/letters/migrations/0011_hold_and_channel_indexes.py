from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('decisions', '0013_adverse_index'),
        ('lenders', '0011_names_of_renamed_products'),
        ('letters', '0010_facts_for_timeliness'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='noticestatus',
            index=models.Index(condition=models.Q(('state', 'held')), fields=['creditor', 'cause'], name='status_held'),
        ),
        migrations.AddIndex(
            model_name='noticestatus',
            index=models.Index(condition=models.Q(('channel', ''), _negated=True), fields=['creditor', 'channel'], name='status_by_channel'),
        ),
    ]
