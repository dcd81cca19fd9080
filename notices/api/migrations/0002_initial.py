import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('api', '0001_initial'),
        ('lenders', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='apikey',
            name='creditor',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='api_keys', to='lenders.creditor'),
        ),
    ]
