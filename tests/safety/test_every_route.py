"""Walks every route as every role, as nobody, and as another creditor's user."""

import re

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
from notices.workbench.routing import screens
from tests.lender import Lender
from tests.safety.busy import EMAIL, MARKUP, PERSONAL, busy, every_row
from tests.visitor import Visitor

# As docs/security.md has them.
MAY = {
    Role.OFFICER: "VIEW VIEW_DECISIONS OPERATE PROPOSE MODELS EXPORT",
    Role.APPROVER: "VIEW VIEW_DECISIONS PROPOSE MODELS APPROVE",
    Role.MODEL_RISK: "VIEW VIEW_DECISIONS MODELS",
    Role.AUDITOR: "VIEW VIEW_DECISIONS EXPORT",
    Role.ADMINISTRATOR: "VIEW ADMINISTER",
}
READING_BY_POST = {
    "search",
    "decisions",
    "population_csv",
    "population_xlsx",
    "evidence",
    "ledger_proof",
    "reconcile",
}
NEED_A_FINISHED_STUDY = {"study_pdf", "study_input", "study_challenger"}


@pytest.fixture
def site(lender, monkeypatch):
    monkeypatch.setattr("notices.workbench.gate.now", lambda: lender.now)
    return busy(lender)


def addresses(site, creditor):
    """Each of a creditor's pages, at the address that names the busy lender's own objects."""
    others = {
        "person": site.objects["notices"].applicant_id,
        "position": 1,
        "kind": "drift",
        "table": "scores",
    }
    for screen in filter(lambda screen: screen.rights, screens().values()):
        names = re.findall(r"<\w+:(\w+)>", screen.path)
        owner = screen.path.partition("/<int:pk>")[0]
        parts = {name: site.objects[owner].pk if name == "pk" else others[name] for name in names}
        yield screen, reverse(f"admin:{screen.name}", kwargs={"creditor": creditor.code, **parts})


def body(response):
    return (b"".join(response.streaming_content) if response.streaming else response.content).decode(
        "latin-1"
    )


def shows_applicant(content):
    return any(word in content.lower() for word in PERSONAL)


def test_each_role_reaches_what_it_may_and_markup_stays_text(site):
    lender = site.lender
    for role, names in MAY.items():
        client = Visitor(lender.user(role, f"another-{role}"), lender.creditor).client
        held, pages_with_applicant = {Right[name] for name in names.split()}, 0
        for screen, url in addresses(site, lender.creditor):
            may_open = bool(held & set(screen.rights))
            logged = Event.objects.filter(actor=f"user:another-{role}")
            before, response = logged.count(), client.get(url)
            content, where = body(response), (role, screen.name, response.status_code)
            assert (response.status_code != 403) == may_open, where
            if "<int:pk>" in screen.path and screen.name not in NEED_A_FINISHED_STUDY:
                assert response.status_code != 404, where
            if response.get("Content-Type", "").startswith("text/html"):
                assert MARKUP not in content, where
                assert "<i>{{" not in content, where
                assert "default-src 'self'" in response["Content-Security-Policy"], where
            if shows_applicant(content):
                assert Right.VIEW_DECISIONS in held, where
                assert logged.count() > before, f"{where} showed an applicant and logged nothing"
                assert "no-store" in response["Cache-Control"], where
                pages_with_applicant += 1
            with transaction.atomic():
                status = client.post(url).status_code
                transaction.set_rollback(True)
            if not (may_open and held & set(screen.post_rights)):
                assert status in (403, 405), (role, screen.name, status)
        assert bool(pages_with_applicant) == (role != Role.ADMINISTRATOR)


def test_outsiders_find_nothing_and_auditors_change_nothing(site):
    lender, other = site.lender, Lender("other")
    for role in Role:
        roles.grant(user=other.officer, creditor=other.creditor, role=role, by="test", now=other.now)
    stranger = Visitor(other.officer, other.creditor).client
    auditor, nobody = Visitor(lender.user(Role.AUDITOR), lender.creditor).client, Client()
    before, took_a_post = every_row(), set()

    for screen, url in addresses(site, lender.creditor):
        assert (stranger.get(url).status_code, stranger.post(url).status_code) == (404, 404), screen.name
        assert nobody.get(url).url == nobody.post(url).url == f"/admin/login/?next={url}"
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
    for route in api.urlpatterns:
        if route.name == "schema":
            continue
        view, names_notice = route.callback.view_class, bool(route.pattern.converters)
        url = reverse(f"api:{route.name}", args=[site.objects["notices"].uuid] * names_notice)
        assert ask(Client()).status_code == ask(signed_in).status_code == 401, url
        assert ask(client(ours, set(Scope.values) - {view.scope})).status_code == 403, url
        assert ask(client(ours, [view.scope])).status_code in (200, 400, 409, 422), url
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
    assert [screen.name for screen in screens().values() if not screen.rights] == ["new_creditor"]
