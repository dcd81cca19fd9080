from datetime import date

import pytest
from django.template import Context, Template
from django.test import Client, RequestFactory

from notices.core.models import DataKey, User
from notices.lenders.models import Role
from notices.workbench.pagination import paged
from tests.helpers.lender import Lender, denial
from tests.helpers.visitor import text


def test_a_page_needs_a_sign_in_and_a_role_is_enough_to_get_one(lender):
    lender.officer.is_staff = False
    lender.officer.set_password("a long enough password")
    lender.officer.save()
    client = Client()
    assert client.get("/admin/sample/home/").url == "/admin/login/?next=/admin/sample/home/"
    client.force_login(lender.officer)
    assert client.get("/admin/").url == "/admin/sample/home/"


def test_someone_with_no_creditor_is_led_to_the_first_set_up(db):
    client = Client()
    client.force_login(User.objects.create_superuser("first"))
    assert client.get("/admin/", follow=True).resolver_match.url_name == "new_creditor"


def test_another_creditors_pages_and_records_are_not_found(lender, visit):
    notice = lender.decide(denial())
    stranger = visit(Lender("other").officer)
    assert stranger.get("home").status_code == 404
    stranger.creditor = stranger.creditor.__class__.objects.get(code="other")
    for name, pk in [
        ("decision", notice.decision_id),
        ("notice_pdf", notice.pk),
        ("cancel_notice", notice.pk),
    ]:
        assert stranger.get(name, pk).status_code == 404
    assert "A-1" not in text(stranger.post("find", text="Avery Sample"))


def test_an_auditor_reads_and_changes_nothing(lender, visit):
    auditor = visit(lender.user(Role.AUDITOR))
    assert "Pause sending" not in text(auditor.get("pauses"))
    assert auditor.post("pauses", note="Why").status_code == 403
    assert auditor.post("home").status_code == 405
    assert not lender.creditor.pauses.exists()


def test_an_administrator_is_offered_no_decisions(lender, visit):
    administrator = visit(lender.user(Role.ADMINISTRATOR))
    assert administrator.url("decisions") not in administrator.get("home").content.decode()
    assert administrator.get("decisions").status_code == 403


def test_a_purged_decision_is_a_tombstone_and_breaks_no_list(lender, visit):
    notice = lender.decide(denial())
    DataKey.objects.filter(pk=notice.application.key_id).update(wrapped=None)
    response = visit().get("decision", notice.decision_id)
    assert (response.status_code, "was purged" in text(response)) == (410, True)
    for fact in ("Reference A-1", "Personal loan", "Denied", "Mar 9, 2026", "Sent"):
        assert fact in text(response)
    assert "Reference A-1" in text(visit().get("notice_pdf", notice.pk))
    assert "A-1" in text(visit().get("decisions"))
    assert "Purged" in text(visit().get("corrections", notice=notice.pk))


@pytest.mark.parametrize("by", ["pk", "last_name"])
def test_paging_reaches_each_row_once_in_both_directions(db, by):
    users = [User.objects.create(username=str(n), last_name="cab"[n % 3]) for n in range(8)]

    def page(**query):
        return paged(RequestFactory().get("/", query), User.objects.all(), size=3, newest_first=False, by=by)

    first = page(after="nonsense")
    second = page(after=first.after)
    third = page(after=second.after)
    assert [*first, *second, *third] == sorted(users, key=lambda user: getattr(user, by))
    assert (first.before, third.after) == (None, None)
    assert (page(before=third.before), page(before=second.before)) == (second, first)


def test_components_keep_users_text_as_text():
    source = """{% load workbench %}{% card x %}{% diff x "" %}{% badge x %}{% facts pairs %}{% stat x x %}
        {% bar_chart pairs x %}{% line_chart labels series x %}{% table x %}row{% endtable %}{% endcard %}"""
    x = "<b>"
    values = {"x": x, "pairs": {x: 1}, "labels": [x, date(2026, 1, 1)], "series": {x: [1, None]}}
    html = Template(source).render(Context(values))
    assert "<b>" not in html
    assert "<del>&lt;b&gt;</del>" in html
