import django.db.models.deletion
from django.db import migrations, models
from django.db.models import Exists, F, OuterRef, Subquery
from django.db.models.functions import Coalesce


def copy_facts(apps, schema_editor):
    notice = apps.get_model("letters", "Notice").objects.filter(pk=OuterRef("pk"))

    def its(fact):
        return Subquery(notice.values(fact=fact))

    apps.get_model("letters", "NoticeStatus").objects.using(schema_editor.connection.alias).update(
        notice_kind=its(F("kind")),
        corrects_another=Exists(notice.exclude(corrects=None)),
        application_product=its(F("application__product")),
        decision_date=its(F("decision__decided_date")),
        start_date=its(Coalesce(*(f"decision__{name}_date" for name in ("completed", "received", "decided")))),
    )


class Migration(migrations.Migration):
    dependencies = [("letters", "0009_message_of_a_return")]

    operations = [
        migrations.AddField(
            "noticestatus", "notice_kind", models.CharField(default="", max_length=30), preserve_default=False
        ),
        migrations.AddField("noticestatus", "corrects_another", models.BooleanField(default=False)),
        migrations.AddField(
            "noticestatus",
            "application_product",
            models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="lenders.product",
            ),
        ),
        migrations.AddField("noticestatus", "decision_date", models.DateField(null=True)),
        migrations.AddField("noticestatus", "start_date", models.DateField(null=True)),
        migrations.AddIndex(
            "noticestatus", models.Index(fields=["creditor", "decision_date"], name="status_by_decision_date")
        ),
        migrations.RunPython(copy_facts, migrations.RunPython.noop),
    ]
