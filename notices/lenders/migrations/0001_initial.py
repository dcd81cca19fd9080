import django.core.validators
import django.db.models.deletion
import notices.lenders.models.creditor
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('core', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Creditor',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('code', models.SlugField(help_text='How files and the API name this creditor.', unique=True)),
                ('name', models.CharField(max_length=120)),
                ('time_zone', models.CharField(choices=notices.lenders.models.creditor.time_zones, default='America/New_York', help_text='Deadlines end at its midnight.', max_length=60)),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='Invitation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('email', models.EmailField(max_length=254)),
                ('roles', models.JSONField()),
                ('token_sha256', models.CharField(max_length=64, unique=True)),
                ('expires_at', models.DateTimeField()),
                ('creditor', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='invitations', to='lenders.creditor')),
                ('invited_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='ModelUpload',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.BinaryField()),
                ('due_at', models.DateTimeField(null=True)),
                ('lease', models.UUIDField(null=True)),
                ('tries', models.PositiveSmallIntegerField(default=0)),
                ('state', models.CharField(choices=[('waiting', 'Under way'), ('failed', 'Refused'), ('done', 'Done')], default='waiting', max_length=10)),
                ('asked_at', models.DateTimeField()),
                ('label', models.CharField(max_length=80)),
                ('terms', models.JSONField()),
                ('by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('creditor', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='model_uploads', to='lenders.creditor')),
                ('key', models.ForeignKey(db_index=False, editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.datakey')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='ModelUploadFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('part', models.CharField(max_length=10)),
                ('name', models.CharField(max_length=150)),
                ('sealed', models.BinaryField()),
                ('upload', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='files', to='lenders.modelupload')),
            ],
        ),
        migrations.CreateModel(
            name='ModelVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.CharField(help_text='How decisions name this version.', max_length=80)),
                ('family', models.CharField(max_length=100)),
                ('method', models.CharField(max_length=20)),
                ('sha256', models.CharField(max_length=64)),
                ('input_pairs', models.JSONField()),
                ('own_codes', models.JSONField(default=list)),
                ('cutoff', models.FloatField()),
                ('scale', models.CharField(max_length=200)),
                ('reference', models.CharField(max_length=20)),
                ('reference_rows', models.PositiveIntegerField()),
                ('reference_sha256', models.CharField(max_length=64)),
                ('findings', models.JSONField(default=list)),
                ('parity', models.TextField(blank=True)),
                ('higher_is_better', models.BooleanField(default=False)),
                ('gives_points', models.BooleanField(default=False)),
                ('sample_rows', models.PositiveIntegerField(default=0)),
                ('sample_passing', models.PositiveIntegerField(default=0)),
                ('sample_bad', models.PositiveIntegerField(default=0)),
                ('registered_by', models.CharField(max_length=200)),
                ('registered_at', models.DateTimeField()),
                ('creditor', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='model_versions', to='lenders.creditor')),
            ],
        ),
        migrations.AddField(
            model_name='modelupload',
            name='version',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='lenders.modelversion'),
        ),
        migrations.CreateModel(
            name='ModelReport',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('mapping_digest', models.CharField(blank=True, max_length=64)),
                ('content', models.TextField()),
                ('made_at', models.DateTimeField()),
                ('against', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='lenders.modelversion')),
                ('model_version', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='reports', to='lenders.modelversion')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='ModelFiles',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('model', models.BinaryField()),
                ('explainer', models.BinaryField()),
                ('sample', models.BinaryField()),
                ('key', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.datakey')),
                ('version', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='files', to='lenders.modelversion')),
            ],
            options={
                'verbose_name_plural': 'model files',
            },
        ),
        migrations.CreateModel(
            name='Product',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('code', models.SlugField(help_text='How files and the API name this product.')),
                ('name', models.CharField(max_length=80)),
                ('creditor', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='products', to='lenders.creditor')),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='ProductPolicy',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField(editable=False)),
                ('approved_at', models.DateTimeField(editable=False)),
                ('effective_at', models.DateTimeField(blank=True, help_text='Leave empty to take effect on approval.', verbose_name='takes effect')),
                ('printed_name', models.CharField(max_length=80, verbose_name='name in letters')),
                ('printed_name_es', models.CharField(blank=True, max_length=80, verbose_name='name in Spanish letters')),
                ('live_date', models.DateField(blank=True, help_text='Earlier decisions wait for an officer to confirm them.', null=True, verbose_name='live from')),
                ('business_credit', models.BooleanField(default=False)),
                ('uses_reports', models.BooleanField(default=True, verbose_name='uses consumer reports')),
                ('uses_scores', models.BooleanField(default=True, verbose_name='uses credit scores')),
                ('bureau_factors_are_reasons', models.BooleanField(default=False, help_text="Where such a score drove the decision, its factors are cited in the bureau's order.", verbose_name="take reasons from a bureau score's key factors")),
                ('variant', models.CharField(choices=[('plain', 'Reasons only'), ('education', 'Reasons, and why each matters'), ('action', 'Reasons, and what to do'), ('both', 'Reasons, why each matters, and what to do')], default='both', max_length=10, verbose_name='notices give')),
                ('reason_cap', models.PositiveSmallIntegerField(default=4, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(10)], verbose_name='most reasons')),
                ('quote_targets', models.BooleanField(default=False, help_text='Advice may quote a value with which the same model would have passed.')),
                ('reasons_on_request', models.BooleanField(default=False, help_text='State the right to ask for the reasons, in place of the reasons.')),
                ('combined_counteroffer', models.BooleanField(default=True, help_text='A counteroffer gives the reasons at once, so no notice follows if it lapses.')),
                ('delivery', models.CharField(choices=[('link', 'Email a link to the notice'), ('email', 'Email the full notice'), ('paper', 'Paper only'), ('own', 'Our own system fetches and sends it')], default='link', help_text="Email needs the applicant's recorded consent. Without it the notice goes on paper.", max_length=10)),
                ('mailing_days', models.PositiveSmallIntegerField(default=5, help_text='Days needed to print and mail a letter.', validators=[django.core.validators.MaxValueValidator(20)])),
                ('review', models.CharField(choices=[('none', 'No review'), ('all', 'Every notice'), ('sample', 'A sample'), ('new_model', 'The first notices from each new model')], default='none', max_length=10, verbose_name='review before sending')),
                ('review_amount', models.PositiveSmallIntegerField(default=10, help_text='The percentage for a sample, or the number for a new model.', verbose_name='how many to review')),
                ('quiet_days', models.PositiveSmallIntegerField(default=3, help_text='0 turns the alert off.', verbose_name='alert after days without decisions')),
                ('approver', models.ForeignKey(editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('author', models.ForeignKey(editable=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('product', models.ForeignKey(editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='policies', to='lenders.product')),
                ('proposal', models.OneToOneField(editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.proposal')),
            ],
            options={
                'verbose_name_plural': 'product policies',
            },
        ),
        migrations.CreateModel(
            name='ReportOrder',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sealed', models.BinaryField()),
                ('due_at', models.DateTimeField(null=True)),
                ('lease', models.UUIDField(null=True)),
                ('tries', models.PositiveSmallIntegerField(default=0)),
                ('state', models.CharField(choices=[('waiting', 'Under way'), ('failed', 'Refused'), ('done', 'Done')], default='waiting', max_length=10)),
                ('asked_at', models.DateTimeField()),
                ('asked_by', models.CharField(max_length=200)),
                ('against', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='lenders.modelversion')),
                ('key', models.ForeignKey(db_index=False, editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.datakey')),
                ('model_version', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='report_orders', to='lenders.modelversion')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='CreditorProfile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField(editable=False)),
                ('approved_at', models.DateTimeField(editable=False)),
                ('effective_at', models.DateTimeField(blank=True, help_text='Leave empty to take effect on approval.', verbose_name='takes effect')),
                ('legal_name', models.CharField(max_length=120)),
                ('address', models.TextField(help_text='As it should be printed, one line to a line.', max_length=300)),
                ('phone', models.CharField(max_length=30, verbose_name='telephone')),
                ('email', models.EmailField(help_text='Notices are sent from this address, and replies come to it.', max_length=254)),
                ('website', models.CharField(blank=True, max_length=100)),
                ('signatory', models.TextField(blank=True, help_text='The lines under the sign-off.', max_length=200)),
                ('colour', models.CharField(default='#1f3a5f', max_length=7, validators=[django.core.validators.RegexValidator('^#[0-9a-fA-F]{6}\\Z')])),
                ('logo', models.TextField(blank=True)),
                ('regime', models.CharField(choices=[('us', 'United States (ECOA and FCRA)'), ('india', 'India (written reasons)')], default='us', max_length=10)),
                ('creditor_type', models.CharField(blank=True, choices=notices.lenders.models.creditor.creditor_types, help_text='This picks the federal agency.', max_length=40)),
                ('agency_address', models.CharField(blank=True, help_text='Only under the Packers and Stockyards Act: the regional office.', max_length=200)),
                ('languages', models.JSONField(default=notices.lenders.models.creditor.english_only)),
                ('state_answers', models.JSONField(blank=True, default=dict, verbose_name='state additions')),
                ('confirmed_texts', models.JSONField(blank=True, default=list, verbose_name='confirmed letter wording')),
                ('approver', models.ForeignKey(editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('author', models.ForeignKey(editable=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('creditor', models.ForeignKey(editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='profiles', to='lenders.creditor')),
                ('proposal', models.OneToOneField(editable=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.proposal')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('creditor', 'number'), name='creditorprofile_numbered_once'), models.CheckConstraint(condition=models.Q(('author', None), models.Q(('author', models.F('approver')), _negated=True), _connector='OR'), name='creditorprofile_has_second_person')],
            },
        ),
        migrations.CreateModel(
            name='Membership',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('officer', 'Compliance officer'), ('approver', 'Approver'), ('model_risk', 'Model risk'), ('auditor', 'Auditor'), ('administrator', 'Administrator')], max_length=20)),
                ('creditor', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='memberships', to='lenders.creditor')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('user', 'creditor', 'role'), name='role_given_once')],
            },
        ),
        migrations.AddConstraint(
            model_name='modelversion',
            constraint=models.UniqueConstraint(fields=('creditor', 'label'), name='one_model_per_label'),
        ),
        migrations.AddConstraint(
            model_name='product',
            constraint=models.UniqueConstraint(fields=('creditor', 'code'), name='one_product_per_code'),
        ),
        migrations.AddConstraint(
            model_name='productpolicy',
            constraint=models.UniqueConstraint(fields=('product', 'number'), name='productpolicy_numbered_once'),
        ),
        migrations.AddConstraint(
            model_name='productpolicy',
            constraint=models.CheckConstraint(condition=models.Q(('author', None), models.Q(('author', models.F('approver')), _negated=True), _connector='OR'), name='productpolicy_has_second_person'),
        ),
    ]
