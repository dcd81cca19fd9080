import django.db.models.deletion
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('core', '0001_initial'),
        ('decisions', '0001_initial'),
        ('lenders', '0001_initial'),
        ('phrasing', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Notice',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('denial', 'Denial'), ('counteroffer', 'Counteroffer with reasons'), ('offer', 'Counteroffer'), ('counteroffer_lapsed', 'Lapsed counteroffer'), ('incomplete', 'Incomplete application'), ('account_closed', 'Account closed'), ('limit_cut', 'Limit cut'), ('increase_refused', 'Increase refused'), ('statement_of_reasons', 'Statement of reasons'), ('reversal', 'Earlier notice withdrawn')], max_length=30)),
                ('revision', models.PositiveSmallIntegerField(default=1)),
                ('uuid', models.UUIDField(default=uuid.uuid4, unique=True)),
                ('opened_at', models.DateTimeField()),
                ('applicant', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='notices', to='decisions.applicant')),
                ('application', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='%(class)ss', to='decisions.application')),
                ('corrects', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='corrections', to='letters.notice')),
                ('decision', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='notices', to='decisions.decision')),
            ],
        ),
        migrations.CreateModel(
            name='Brake',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('note', models.CharField(max_length=200, verbose_name='why')),
                ('applied_at', models.DateTimeField()),
                ('lifted_at', models.DateTimeField(null=True)),
                ('creditor', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='brakes', to='lenders.creditor')),
                ('model_version', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='lenders.modelversion')),
                ('phrase', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='phrasing.phrase')),
                ('product', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='lenders.product')),
            ],
        ),
        migrations.CreateModel(
            name='IssuedLetter',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.BinaryField()),
                ('sealed_pdf', models.BinaryField()),
                ('pdf_sha256', models.CharField(max_length=64)),
                ('issued_at', models.DateTimeField()),
                ('application', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='%(class)ss', to='decisions.application')),
                ('contact', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='decisions.contact')),
                ('key', models.ForeignKey(db_index=False, editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.datakey')),
                ('policy', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='lenders.productpolicy')),
                ('profile', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='lenders.creditorprofile')),
                ('reason_set', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='letters', to='decisions.reasonset')),
                ('notice', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='letters', to='letters.notice')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Confirmation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('cause', models.CharField(max_length=30)),
                ('confirmed_by', models.CharField(max_length=200)),
                ('confirmed_at', models.DateTimeField()),
                ('application', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='%(class)ss', to='decisions.application')),
                ('notice', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='confirmations', to='letters.notice')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='PrintedWording',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('rank', models.PositiveSmallIntegerField()),
                ('letter', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='printed', to='letters.issuedletter')),
                ('wording', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='printings', to='phrasing.wording')),
            ],
            options={
                'ordering': ['rank'],
            },
        ),
        migrations.CreateModel(
            name='Remark',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.BinaryField()),
                ('application', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='%(class)ss', to='decisions.application')),
                ('key', models.ForeignKey(db_index=False, editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.datakey')),
                ('notice', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='remarks', to='letters.notice')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='NoticeStatus',
            fields=[
                ('due_at', models.DateTimeField(null=True)),
                ('lease', models.UUIDField(null=True)),
                ('tries', models.PositiveSmallIntegerField(default=0)),
                ('notice', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='status', serialize=False, to='letters.notice')),
                ('is_shadow', models.BooleanField(default=False)),
                ('state', models.CharField(choices=[('waiting', 'Being prepared'), ('scheduled', 'Waiting for the offer to lapse'), ('held', 'Held'), ('to_email', 'Ready to email'), ('to_print', 'Waiting for print'), ('to_collect', "Waiting for the lender's system"), ('link_sent', 'Link emailed, not yet opened'), ('printing', 'In a print run'), ('collected', "With the lender's system"), ('sent', 'Sent'), ('shadow', 'Shadow: never sent'), ('cancelled', 'Cancelled')], default='waiting', max_length=12)),
                ('priority', models.PositiveSmallIntegerField(choices=[(0, 'Now'), (1, 'Bulk'), (2, 'Recheck')], default=1)),
                ('cause', models.CharField(blank=True, max_length=30)),
                ('message', models.TextField(blank=True)),
                ('deadline', models.DateField(null=True)),
                ('mail_by', models.DateField(null=True)),
                ('paper_only', models.BooleanField(default=False)),
                ('in_large_release', models.BooleanField(default=False)),
                ('may_have_arrived', models.BooleanField(default=False)),
                ('channel', models.CharField(blank=True, max_length=12)),
                ('sent_date', models.DateField(null=True)),
                ('application', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='statuses', to='decisions.application')),
                ('creditor', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='lenders.creditor')),
                ('letter', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='letters.issuedletter')),
                ('reason_set', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='decisions.reasonset')),
            ],
            options={
                'verbose_name_plural': 'notice statuses',
            },
        ),
        migrations.AddConstraint(
            model_name='notice',
            constraint=models.UniqueConstraint(fields=('decision', 'applicant', 'kind', 'revision'), name='notice_owed_once'),
        ),
        migrations.AddConstraint(
            model_name='printedwording',
            constraint=models.UniqueConstraint(fields=('letter', 'rank'), name='one_wording_per_rank'),
        ),
        migrations.AddIndex(
            model_name='noticestatus',
            index=models.Index(fields=['creditor', 'state', 'deadline'], name='status_by_state'),
        ),
        migrations.AddIndex(
            model_name='noticestatus',
            index=models.Index(fields=['creditor', 'state', 'notice'], name='status_in_order'),
        ),
        migrations.AddIndex(
            model_name='noticestatus',
            index=models.Index(fields=['creditor', 'sent_date', 'deadline'], name='status_by_sent_date'),
        ),
        migrations.AddIndex(
            model_name='noticestatus',
            index=models.Index(condition=models.Q(('sent_date__gt', models.F('deadline'))), fields=['creditor'], name='status_late'),
        ),
        migrations.AddIndex(
            model_name='noticestatus',
            index=models.Index(condition=models.Q(('due_at__isnull', False)), fields=['priority', 'due_at'], name='status_due'),
        ),
    ]
