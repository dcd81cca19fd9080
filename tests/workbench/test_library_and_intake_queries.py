from django.db import connection
from django.test.utils import CaptureQueriesContext

from notices.decisions.models import Decision
from notices.phrasing.models import Phrase
from tests.bulk import seed
from tests.lender import denial


def test_pages_make_as_many_queries_at_10_000_decisions_as_at_100(lender, visit):
    officer, phrase = visit(), Phrase.objects.get(reason__code="debt", language="en")

    def queries(decisions, refused):
        seed(lender, decisions - Decision.objects.count())
        lender.submit(*(denial(f"BAD-{n}", outcome="maybe") for n in range(refused)))
        pages = {
            "phrase": [phrase.pk],
            "reason": [phrase.reason_id],
            "amend_decision": [Decision.objects.earliest("pk").pk],
            **{name: [] for name in ("library", "upload", "enter_decision", "refused_rows", "reconcile")},
        }
        counts = {}
        for name, args in pages.items():
            with CaptureQueriesContext(connection) as captured:
                assert officer.get(name, *args).status_code == 200
            counts[name] = len(captured)
        return counts

    assert queries(100, refused=1) == queries(10_000, refused=60)
