from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('core', '0003_bulk_access_index'),
        ('decisions', '0012_amendments_index'),
        ('lenders', '0011_names_of_renamed_products'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='decision',
            index=models.Index(condition=models.Q(('outcome__in', ['account_closed', 'counteroffer', 'denied', 'deposit_refused', 'increase_refused', 'limit_cut', 'line_frozen', 'membership_refused', 'rate_raised'])), fields=['creditor', 'decided_date', 'id', 'decider', 'application', 'label'], name='decision_adverse'),
        ),
    ]
