from django.db import migrations
from django.utils import timezone


def follow_the_policy(apps, schema_editor):
    """A product used to keep its first name on staff screens, whatever was approved afterwards."""
    products = apps.get_model("lenders", "Product").objects
    for product in products.order_by("pk"):
        policy = product.policies.filter(effective_at__lte=timezone.now()).order_by("number").last()
        name = policy.printed_name if policy else product.name
        if products.filter(creditor=product.creditor_id, name__iexact=name).exclude(pk=product.pk).exists():
            name = f"{name[: 77 - len(product.code)]} ({product.code})"
        products.filter(pk=product.pk).update(name=name)


class Migration(migrations.Migration):
    dependencies = [("lenders", "0010_removed_by_mistake")]

    operations = [migrations.RunPython(follow_the_policy, migrations.RunPython.noop)]
