from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('core', '0002_proposal_purpose_and_base'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='event',
            index=models.Index(condition=models.Q(models.Q(('name__endswith', '.viewed'), ('name__endswith', '.exported'), ('name__endswith', '.downloaded'), _connector='OR'), ('application_id', None), models.Q(('name', 'print_run.downloaded'), _negated=True)), fields=['creditor_id'], name='event_of_bulk_access'),
        ),
    ]
