import django.db.models.deletion
import django.db.models.functions.text
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('core', '0001_initial'),
        ('lenders', '0001_initial'),
        ('phrasing', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Application',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('reference', models.CharField(max_length=80)),
                ('recorded_at', models.DateTimeField()),
                ('creditor', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='applications', to='lenders.creditor')),
                ('key', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='application', to='core.datakey')),
                ('product', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='applications', to='lenders.product')),
            ],
        ),
        migrations.CreateModel(
            name='Upload',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.BinaryField()),
                ('due_at', models.DateTimeField(null=True)),
                ('lease', models.UUIDField(null=True)),
                ('tries', models.PositiveSmallIntegerField(default=0)),
                ('name', models.CharField(max_length=150)),
                ('state', models.CharField(choices=[('new', 'Waiting for its columns'), ('checking', 'Dry run under way'), ('checked', 'Checked, not yet stored'), ('storing', 'Being stored'), ('failed', 'Stopped'), ('done', 'Stored'), ('discarded', 'Discarded')], default='new', max_length=10)),
                ('mode', models.CharField(choices=[('live', 'Live: send notices'), ('history', 'History: store only'), ('shadow', 'Shadow: prepare notices and send none')], default='live', max_length=10)),
                ('uploaded_at', models.DateTimeField()),
                ('total', models.PositiveIntegerField(default=0)),
                ('counts', models.JSONField(default=dict)),
                ('by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('creditor', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='uploads', to='lenders.creditor')),
                ('key', models.ForeignKey(db_index=False, editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.datakey')),
            ],
        ),
        migrations.CreateModel(
            name='Applicant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('party', models.CharField(max_length=20)),
                ('application', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='%(class)ss', to='decisions.application')),
            ],
        ),
        migrations.CreateModel(
            name='ColumnNames',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('renames', models.JSONField(default=dict)),
                ('creditor', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='lenders.creditor')),
            ],
            options={
                'verbose_name_plural': 'column names',
            },
        ),
        migrations.CreateModel(
            name='Contact',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.BinaryField()),
                ('recorded_at', models.DateTimeField()),
                ('applicant', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='contacts', to='decisions.applicant')),
                ('application', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='%(class)ss', to='decisions.application')),
                ('key', models.ForeignKey(db_index=False, editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.datakey')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Decision',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.BinaryField()),
                ('label', models.CharField(max_length=100, verbose_name='decision id')),
                ('supersedes', models.CharField(blank=True, max_length=100)),
                ('outcome', models.CharField(choices=[('pending', 'No decision yet'), ('approved', 'Approved'), ('denied', 'Denied'), ('counteroffer', 'Counteroffer'), ('accepted', 'Counteroffer accepted'), ('incomplete', 'Incomplete'), ('withdrawn', 'Withdrawn'), ('account_closed', 'Account closed'), ('limit_cut', 'Limit cut'), ('increase_refused', 'Increase refused'), ('overturned', 'Overturned')], max_length=20)),
                ('mode', models.CharField(choices=[('live', 'Live: send notices'), ('history', 'History: store only'), ('shadow', 'Shadow: prepare notices and send none')], max_length=10)),
                ('received_date', models.DateField(null=True)),
                ('completed_date', models.DateField(null=True)),
                ('decided_date', models.DateField(db_index=True, null=True)),
                ('decider', models.CharField(blank=True, max_length=80)),
                ('model_label', models.CharField(blank=True, max_length=80, verbose_name='model')),
                ('state', models.CharField(blank=True, max_length=2)),
                ('recorded_at', models.DateTimeField()),
                ('application', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='decisions', to='decisions.application')),
                ('creditor', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='decisions', to='lenders.creditor')),
                ('key', models.ForeignKey(db_index=False, editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.datakey')),
            ],
        ),
        migrations.CreateModel(
            name='ApplicantRequest',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.BinaryField()),
                ('kind', models.CharField(choices=[('reasons', 'The specific reasons'), ('correction', 'A correction of data'), ('review', 'A review by a person'), ('source', 'The nature of outside information')], max_length=20)),
                ('received_date', models.DateField()),
                ('deadline', models.DateField()),
                ('recorded_at', models.DateTimeField()),
                ('applicant', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='requests', to='decisions.applicant')),
                ('key', models.ForeignKey(db_index=False, editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.datakey')),
                ('application', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='%(class)ss', to='decisions.application')),
                ('decision', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='requests', to='decisions.decision')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Override',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.BinaryField()),
                ('number', models.PositiveIntegerField(editable=False)),
                ('approved_at', models.DateTimeField(editable=False)),
                ('effective_at', models.DateTimeField(blank=True, help_text='Leave empty to take effect on approval.', verbose_name='takes effect')),
                ('approver', models.ForeignKey(editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('author', models.ForeignKey(editable=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('decision', models.ForeignKey(editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='overrides', to='decisions.decision')),
                ('key', models.ForeignKey(db_index=False, editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.datakey')),
                ('proposal', models.OneToOneField(editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.proposal')),
            ],
        ),
        migrations.CreateModel(
            name='ReasonSet',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.BinaryField()),
                ('bureau_tables', models.JSONField(default=list)),
                ('found_at', models.DateTimeField()),
                ('decision', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='reason_sets', to='decisions.decision')),
                ('key', models.ForeignKey(db_index=False, editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.datakey')),
                ('override', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='decisions.override')),
                ('policy', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='lenders.productpolicy')),
                ('release', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='reason_sets', to='phrasing.release')),
                ('rule_table', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='phrasing.ruletable')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='CitedReason',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('rank', models.PositiveSmallIntegerField()),
                ('source', models.CharField(choices=[('rule', 'Knockout rule'), ('underwriter', 'Underwriter'), ('model', 'Model'), ('lender_model', "The lender's own explanation of its model"), ('bureau_score', "A bureau score's key factor"), ('override', 'Entered by hand')], max_length=20)),
                ('reason', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='citations', to='phrasing.reason')),
                ('reason_set', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='cited', to='decisions.reasonset')),
            ],
            options={
                'ordering': ['rank'],
            },
        ),
        migrations.CreateModel(
            name='RefusedRow',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.BinaryField()),
                ('source', models.CharField(max_length=200)),
                ('line', models.PositiveIntegerField()),
                ('reference', models.CharField(blank=True, max_length=80)),
                ('outcome', models.CharField(blank=True, max_length=20)),
                ('refused_at', models.DateTimeField()),
                ('resolved_at', models.DateTimeField(null=True)),
                ('creditor', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='refused_rows', to='lenders.creditor')),
                ('key', models.ForeignKey(db_index=False, editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.datakey')),
            ],
        ),
        migrations.CreateModel(
            name='RequestAnswer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.BinaryField()),
                ('answered_at', models.DateTimeField()),
                ('answered_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('application', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='%(class)ss', to='decisions.application')),
                ('key', models.ForeignKey(db_index=False, editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.datakey')),
                ('request', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='answer', to='decisions.applicantrequest')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='UploadContent',
            fields=[
                ('upload', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='content', serialize=False, to='decisions.upload')),
                ('sealed', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='UploadRefusal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.BinaryField()),
                ('line', models.PositiveIntegerField()),
                ('reference', models.CharField(blank=True, max_length=80)),
                ('key', models.ForeignKey(db_index=False, editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.datakey')),
                ('upload', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='refusals', to='decisions.upload')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Docket',
            fields=[
                ('due_at', models.DateTimeField(null=True)),
                ('lease', models.UUIDField(null=True)),
                ('tries', models.PositiveSmallIntegerField(default=0)),
                ('application', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='docket', serialize=False, to='decisions.application')),
                ('priority', models.PositiveSmallIntegerField(choices=[(0, 'Now'), (1, 'Bulk'), (2, 'Recheck')], default=0)),
                ('decide_by', models.DateField(null=True)),
                ('creditor', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='lenders.creditor')),
            ],
        ),
        migrations.AddConstraint(
            model_name='application',
            constraint=models.UniqueConstraint(fields=('creditor', 'reference'), name='one_per_reference'),
        ),
        migrations.AddConstraint(
            model_name='applicant',
            constraint=models.UniqueConstraint(fields=('application', 'party'), name='one_person_per_party'),
        ),
        migrations.AddIndex(
            model_name='decision',
            index=models.Index(fields=['creditor', 'decided_date', 'outcome'], name='decision_by_day'),
        ),
        migrations.AddIndex(
            model_name='decision',
            index=models.Index(fields=['creditor', 'state', 'id'], name='decision_by_state'),
        ),
        migrations.AddIndex(
            model_name='decision',
            index=models.Index(models.F('creditor'), django.db.models.functions.text.Upper('decider'), models.F('id'), name='decision_by_decider'),
        ),
        migrations.AddIndex(
            model_name='decision',
            index=models.Index(models.F('creditor'), django.db.models.functions.text.Upper('model_label'), models.F('id'), name='decision_by_model'),
        ),
        migrations.AddIndex(
            model_name='decision',
            index=models.Index(condition=models.Q(('mode', 'history'), ('mode', 'shadow'), _connector='OR'), fields=['creditor', 'mode', 'id'], name='decision_not_live'),
        ),
        migrations.AddConstraint(
            model_name='decision',
            constraint=models.UniqueConstraint(fields=('application', 'label'), name='one_decision_per_label'),
        ),
        migrations.AddConstraint(
            model_name='override',
            constraint=models.UniqueConstraint(fields=('decision', 'number'), name='override_numbered_once'),
        ),
        migrations.AddConstraint(
            model_name='override',
            constraint=models.CheckConstraint(condition=models.Q(('author', None), models.Q(('author', models.F('approver')), _negated=True), _connector='OR'), name='override_has_second_person'),
        ),
        migrations.AddConstraint(
            model_name='citedreason',
            constraint=models.UniqueConstraint(fields=('reason_set', 'rank'), name='one_reason_per_rank'),
        ),
        migrations.AddIndex(
            model_name='refusedrow',
            index=models.Index(condition=models.Q(('resolved_at', None)), fields=['creditor', 'reference'], name='refused_open'),
        ),
        migrations.AddIndex(
            model_name='upload',
            index=models.Index(condition=models.Q(('due_at', None), _negated=True), fields=['due_at'], name='upload_due'),
        ),
        migrations.AddIndex(
            model_name='docket',
            index=models.Index(condition=models.Q(('due_at__isnull', False)), fields=['priority', 'due_at'], name='docket_due'),
        ),
        migrations.AddIndex(
            model_name='docket',
            index=models.Index(condition=models.Q(('decide_by__isnull', False)), fields=['creditor', 'decide_by'], name='docket_undecided'),
        ),
    ]
