"""Walks every route as every role, as nobody, and as another creditor's user."""

import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, reverse

from notices.api import urls as api
from notices.api.keys import create_key
from notices.api.models import Scope
from notices.core.models import Event
from notices.core.rights import Right
from notices.lenders import roles
from notices.lenders.models import Role
from notices.studies.orders import order_study
from notices.workbench.routing import screens
from scoring.studies.settings import FairLendingSettings
from tests.helpers.busy import EMAIL, MARKUP, PERSONAL, READING_BY_POST, addresses, busy, every_row
from tests.helpers.lender import Lender, denial
from tests.helpers.visitor import Visitor

# As docs/security.md has them.
MAY = {
    Role.OFFICER: "VIEW VIEW_DECISIONS OPERATE PROPOSE MODELS EXPORT",
    Role.APPROVER: "VIEW VIEW_DECISIONS PROPOSE MODELS APPROVE",
    Role.MODEL_RISK: "VIEW VIEW_DECISIONS MODELS",
    Role.AUDITOR: "VIEW VIEW_DECISIONS EXPORT",
    Role.ADMINISTRATOR: "VIEW ADMINISTER",
}
# A finished study, or a posted choice. Without one they are not found, whoever asks.
NEED_MORE = {"study_pdf", "study_input", "study_challenger", "ask_for_wording"}


@pytest.fixture
def site(lender, clock):
    clock.follow(lender)
    return busy(lender)


def body(response):
    return (b"".join(response.streaming_content) if response.streaming else response.content).decode(
        "latin-1"
    )


def shows_applicant(content):
    return any(word in content.lower() for word in PERSONAL)


def broken_promises(client, user, held, screen, url):
    may_open = bool(held & set(screen.rights))
    logged = Event.objects.filter(actor=f"user:{user.username}")
    before, response = logged.count(), client.get(url)
    content, is_logged = body(response), logged.count() > before
    with transaction.atomic():
        posted = client.post(url).status_code
        transaction.set_rollback(True)
    promises = {
        "opens to the right roles": (response.status_code != 403) == may_open,
        "takes a POST from them alone": posted in (403, 405) or (may_open and held & set(screen.post_rights)),
    }
    if "<int:pk>" in screen.path and screen.name not in NEED_MORE:
        promises["finds the object"] = response.status_code != 404
    if response.get("Content-Type", "").startswith("text/html"):
        promises["keeps markup as text"] = MARKUP not in content and "<i>{{" not in content
        promises["has a policy"] = "default-src 'self'" in response["Content-Security-Policy"]
    if shows_applicant(content):
        promises["shows applicants to the right roles"] = Right.VIEW_DECISIONS in held
        promises["logs the view"] = is_logged
        promises["is not cached"] = "no-store" in response["Cache-Control"]
    return [f"{screen.name} {promise} ({user.username})" for promise, kept in promises.items() if not kept]


def test_each_role_reaches_what_it_may_and_markup_stays_text(site):
    lender, broken = site.lender, []
    for role, names in MAY.items():
        user, held = lender.user(role, f"another-{role}"), {Right[name] for name in names.split()}
        visitor = Visitor(user, lender.creditor)
        for screen, url in addresses(site, lender.creditor):
            broken += broken_promises(visitor.client, user, held, screen, url)
        decision = visitor.get("decision", site.objects["decisions"].pk)
        assert shows_applicant(body(decision)) == (role not in (Role.ADMINISTRATOR, Role.AUDITOR))
    assert not broken, "\n".join(broken)


def test_outsiders_find_nothing_and_auditors_change_nothing(site):
    lender, other = site.lender, Lender("other")
    for role in Role:
        roles.grant(user=other.officer, creditor=other.creditor, role=role, by="test", now=other.now)
    stranger = Visitor(other.officer, other.creditor).client
    auditor, nobody = Visitor(lender.user(Role.AUDITOR), lender.creditor).client, Client()
    before, took_a_post = every_row(), set()

    for screen, url in addresses(site, lender.creditor):
        assert (stranger.get(url).status_code, stranger.post(url).status_code) == (404, 404), screen.name
        assert {ask(url).url.partition("?")[0] for ask in (nobody.get, nobody.post)} == {"/admin/login/"}
        body(auditor.get(url))
        if (response := auditor.post(url)).status_code not in (403, 405):
            body(response)
            took_a_post.add(screen.name)
    assert took_a_post == READING_BY_POST
    assert (
        auditor.post(reverse("admin:new_creditor"), {"name": "Mine", "time_zone": "UTC"}).status_code == 403
    )
    for screen, url in addresses(site, other.creditor):
        response = stranger.get(url)
        assert not shows_applicant(body(response)), screen.name
        if "<int:pk>" in screen.path:
            assert response.status_code == 404, screen.name
            assert stranger.post(url).status_code in (404, 405), screen.name

    after = every_row()
    assert {table for table in before if before[table] != after[table]} <= {"core.event", "core.checkpoint"}


def test_an_api_key_reaches_only_its_scope_and_its_creditor(site):
    def client(creditor, scopes):
        _, secret = create_key(creditor=creditor, name="Test", scopes=scopes, by="test", now=site.lender.now)
        return Client(headers={"Authorization": f"Bearer {secret}"})

    def ask(client, data=None):
        return client.post(url, data or {}, "application/json") if hasattr(view, "post") else client.get(url)

    ours, stranger = site.lender.creditor, client(Lender("other").creditor, Scope.values)
    signed_in = Visitor(site.lender.officer, ours).client
    site.lender.decide(denial("A-10"))
    event = ours.webhook_events.first()
    study = order_study(creditor=ours, settings=FairLendingSettings(), by="test", now=site.lender.now)
    for route in api.urlpatterns:
        if route.name in ("schema", "docs"):
            continue
        view, names_notice = route.callback.view_class, bool(route.pattern.converters)
        named = {"application": "A-1", "replay": event.uuid, "fair_lending_study": study.pk}.get(
            route.name, site.objects["notices"].uuid
        )
        named = site.objects["reports"].uuid if route.name.startswith("quarterly") else named
        url = reverse(f"api:{route.name}", args=[named] * names_notice)
        assert ask(Client()).status_code == ask(signed_in).status_code == 401, url
        assert ask(client(ours, set(Scope.values) - {view.scope})).status_code == 403, url
        assert ask(client(ours, [view.scope])).status_code in (200, 202, 400, 409, 422), url
        data = {"contacts": {"reference": "A-1"}, "report": {"collection": 1, "result": "sent"}}.get(
            route.name
        )
        response = ask(stranger, data)
        assert "A-1" not in body(response), url
        if names_notice or data:
            assert response.status_code == 404, url
    found = [
        c.post(reverse("api:search"), {"person": EMAIL}, "application/json").json()["results"]
        for c in (client(ours, ["audit"]), stranger)
    ]
    assert [bool(results) for results in found] == [True, False]


def test_no_route_escapes_these_walks():
    """The applicant's page, mail events, invitations and signing in have tests of their own."""
    tops = {str(route.pattern) for route in get_resolver().url_patterns}
    assert tops == {"", "admin/", "api/v1/", "letter/", "mail-events/", "invitation/<slug:token>/"}
    assert {s.name for s in screens().values() if not s.rights} == {
        "new_creditor",
        "own_email",
        "unsent_form",
    }
