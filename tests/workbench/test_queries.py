"""Every registered page is counted, so a new one is covered without being named here."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from notices.decisions.models import Decision
from notices.lenders.models import Role
from notices.wording.models import Wording
from tests.helpers import bulk
from tests.helpers.busy import WHOLE_POPULATION, addresses, busy
from tests.helpers.lender import denial


def test_every_page_makes_as_many_queries_at_10_000_decisions_as_at_100(lender, visit):
    bulk.seed(lender, 100)
    site = busy(lender)
    lender.officer.memberships.create(creditor=lender.creditor, role=Role.ADMINISTRATOR)
    officer = visit()
    urls = [
        *(url for screen, url in addresses(site, lender.creditor) if screen.name not in WHOLE_POPULATION),
        officer.url("notices", state="sent"),
        officer.url("notices", due="soon"),
        officer.url("search", outcome="denied"),
        officer.url("corrections", model=site.objects["models"].pk),
        officer.url("proposal", Wording.objects.latest("pk").proposal_id),
    ]

    def queries(url):
        with CaptureQueriesContext(connection) as made:
            status = officer.client.get(url).status_code
        return status, len(made)

    for url in urls:  # the first visit loads models, which the process then keeps
        officer.client.get(url)
    few = {url: queries(url) for url in urls}
    assert sum(status == 200 for status, _ in few.values()) > 80
    bulk.seed(lender, 9_900)
    # Django skips a prefetch that has no rows, so each first page must still hold a sent letter.
    bulk.clone(lender.creditor.applications.get(reference="SENT"), 1)
    lender.submit(*(denial(f"BAD-{number}", outcome="maybe") for number in range(60)))
    assert Decision.objects.count() > 10_000
    assert {url: queries(url) for url in urls} == few
