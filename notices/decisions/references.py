"""Finds applications by the lender's reference, in any letter case and with or without its leading zeros.

Some systems' references differ in that alone, so an exact match always comes first.
"""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import Q, QuerySet, Value
from django.db.models.lookups import In

from notices.core.queries import Parameter
from notices.decisions.models import Application
from notices.decisions.models.reference_key import ReferenceKey, reference_key
from notices.lenders.models import Creditor


def in_any_spelling(references: Collection[str | Parameter]) -> Q:
    """A filter on applications or waiting refused rows. With their creditor, it uses an index.

    Select more than an application's key and reference. SQLite would find those two in the index of exact
    references, and so read that index's entry for each of the creditor's applications.
    """
    # Databases disagree with Python, and with each other, about the capitals of other alphabets.
    plain = {text for text in references if not isinstance(text, Parameter) and text.isascii()}
    others = [ReferenceKey(Value(text)) for text in references if text not in plain]
    return Q(In(ReferenceKey("reference"), [*set(map(reference_key, plain)), *others]))


def applications_named(creditor: Creditor, reference: str) -> QuerySet[Application]:
    """For a search: the application with this very reference, or else those that are spelled like it."""
    reference = " ".join(reference.split())
    if not reference.isprintable():
        return creditor.applications.none()
    exact = creditor.applications.filter(reference=reference)
    return exact if exact.exists() else creditor.applications.filter(in_any_spelling([reference]))


def find_application(creditor: Creditor, reference: str) -> Application | None:
    """For an action: the one application that the reference can mean."""
    found = list(applications_named(creditor, reference)[:2])
    return found[0] if len(found) == 1 else None


def find_applications(creditor: Creditor, references: Collection[str]) -> dict[str, Application]:
    """`find_application` for a list, in one query. A list that has both h-1 and H-1 means two things."""
    asked, found, unclaimed = set(references), {}, defaultdict(list)
    for application in creditor.applications.filter(in_any_spelling(asked)).select_related("key"):
        if application.reference in asked:
            found[application.reference] = application
        else:
            unclaimed[reference_key(application.reference)].append(application)
    for reference in asked - found.keys():
        if len(similar := unclaimed[reference_key(reference)]) == 1:
            found[reference] = similar[0]
    return found
