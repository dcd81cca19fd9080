import django.db.models.deletion
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('core', '0001_initial'),
        ('decisions', '0001_initial'),
        ('lenders', '0001_initial'),
        ('letters', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='DeliveryStep',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.BinaryField()),
                ('channel', models.CharField(choices=[('email', 'Email'), ('link', 'Emailed link'), ('paper', 'Paper'), ('own', "The lender's system"), ('elsewhere', 'Outside Reasonbook')], max_length=12)),
                ('result', models.CharField(choices=[('started', 'Sending began'), ('accepted', 'Accepted by the mail server'), ('deferred', 'Not accepted yet'), ('unknown', 'Connection lost before an answer'), ('refused', 'Refused by the mail server'), ('delayed', "Delayed by the recipient's server"), ('delivered', 'Delivered to the mailbox'), ('bounced', 'Bounced'), ('wrong_answer', 'Identity check failed'), ('unlocked', 'Page unlocked by an officer'), ('opened', 'Opened by the applicant'), ('renewed', 'New link requested'), ('printed', 'Downloaded for printing'), ('pulled', 'Taken out of its print run'), ('handed_over', 'Handed over for mailing'), ('collected', 'Collected'), ('mailed', 'Mailed'), ('returned', 'Returned undelivered')], max_length=12)),
                ('at', models.DateTimeField()),
                ('application', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='%(class)ss', to='decisions.application')),
                ('key', models.ForeignKey(db_index=False, editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.datakey')),
                ('letter', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='steps', to='letters.issuedletter')),
                ('notice', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='steps', to='letters.notice')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='PrintRun',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('stage', models.CharField(choices=[('started', 'Ready to download'), ('downloaded', 'Downloaded'), ('handed_over', 'Handed over'), ('mailed', 'Mailed'), ('abandoned', 'Abandoned')], default='started', max_length=12)),
                ('started_at', models.DateTimeField()),
                ('handed_to', models.CharField(blank=True, max_length=80)),
                ('handed_over_at', models.DateTimeField(null=True)),
                ('mailed_date', models.DateField(null=True)),
                ('creditor', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='print_runs', to='lenders.creditor')),
                ('started_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='PrintItem',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveSmallIntegerField()),
                ('pulled_at', models.DateTimeField(null=True)),
                ('returned_date', models.DateField(db_index=True, null=True)),
                ('letter', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='letters.issuedletter')),
                ('notice', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='print_items', to='letters.notice')),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='items', to='delivery.printrun')),
            ],
            options={
                'ordering': ['position'],
            },
        ),
        migrations.CreateModel(
            name='Webhook',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.BinaryField()),
                ('url', models.URLField(max_length=500)),
                ('created_at', models.DateTimeField()),
                ('removed_at', models.DateTimeField(null=True)),
                ('last_called_at', models.DateTimeField(null=True)),
                ('last_problem', models.CharField(blank=True, max_length=200)),
                ('creditor', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='webhooks', to='lenders.creditor')),
                ('key', models.ForeignKey(db_index=False, editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.datakey')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='WebhookCall',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('due_at', models.DateTimeField(null=True)),
                ('lease', models.UUIDField(null=True)),
                ('tries', models.PositiveSmallIntegerField(default=0)),
                ('uuid', models.UUIDField(default=uuid.uuid4)),
                ('body', models.TextField()),
                ('webhook', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='calls', to='delivery.webhook')),
            ],
        ),
        migrations.CreateModel(
            name='Alert',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('concern', models.CharField(max_length=30)),
                ('subject_id', models.BigIntegerField()),
                ('sent_at', models.DateTimeField()),
                ('creditor', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='lenders.creditor')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('creditor', 'concern', 'subject_id'), name='alerted_once')],
            },
        ),
        migrations.CreateModel(
            name='PageLink',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.BinaryField()),
                ('due_at', models.DateTimeField(null=True)),
                ('lease', models.UUIDField(null=True)),
                ('tries', models.PositiveSmallIntegerField(default=0)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('is_renewal', models.BooleanField(default=False)),
                ('created_at', models.DateTimeField()),
                ('expires_date', models.DateField()),
                ('contact', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='decisions.contact')),
                ('key', models.ForeignKey(db_index=False, editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.datakey')),
                ('letter', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='links', to='letters.issuedletter')),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('due_at__isnull', False)), fields=['due_at'], name='link_due')],
            },
        ),
        migrations.AddIndex(
            model_name='printrun',
            index=models.Index(fields=['creditor', 'stage'], name='run_by_stage'),
        ),
        migrations.AddConstraint(
            model_name='printitem',
            constraint=models.UniqueConstraint(condition=models.Q(('pulled_at', None)), fields=('notice',), name='mailed_once'),
        ),
        migrations.AddIndex(
            model_name='webhookcall',
            index=models.Index(condition=models.Q(('due_at__isnull', False)), fields=['due_at'], name='call_due'),
        ),
    ]
