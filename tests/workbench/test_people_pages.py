"""People shows everyone who can get in, and can shut each of them out and let them back."""

import pytest
from anymail.exceptions import AnymailAPIError, AnymailRecipientsRefused
from django.core.exceptions import PermissionDenied

from notices.core.errors import Refused
from notices.core.models import User
from notices.core.rights import Right, may
from notices.lenders import people, roles
from notices.lenders.models import Role
from tests.helpers.lender import Lender
from tests.helpers.sending import declined
from tests.helpers.visitor import text


@pytest.fixture
def first(lender):
    """The user that `setup` makes, with the roles that adding the creditor gives."""
    user = User.objects.create_superuser("first")
    for role in (Role.OFFICER, Role.ADMINISTRATOR):
        roles.grant(user=user, creditor=lender.creditor, role=role, by="test", now=lender.now)
    return user


@pytest.fixture
def admin(lender):
    return lender.user(Role.ADMINISTRATOR)


def rights(user, lender):
    user = User.objects.get(pk=user.pk)
    return {right for right in Right if may(user, right, lender.creditor.pk)}


def test_the_first_user_is_shut_out_by_taking_their_roles_and_stays_in_view(lender, visit, first, admin):
    theirs, administrator = visit(first), visit(admin)
    assert "Has every right here" in text(administrator.get("people"))
    assert rights(first, lender) == set(Right)
    administrator.post("person", first.pk, roles=[Role.MODEL_RISK])
    assert rights(first, lender) == {Right.VIEW, Right.VIEW_DECISIONS, Right.VIEW_UNMASKED, Right.MODELS}
    listed = text(administrator.post("person", first.pk, roles=[]))
    assert "first Superuser No email address None" in listed
    assert "Has every right here" not in listed
    assert {theirs.get(name).status_code for name in ("home", "decisions", "people")} == {404}
    administrator.post("person", first.pk, active="no")
    assert theirs.client.get("/admin/new-creditor/").url.startswith("/admin/login/")


def test_a_superuser_who_never_had_a_role_is_listed_and_can_be_shut_out(lender, visit, admin):
    first, administrator = User.objects.create_superuser("first"), visit(admin)
    assert rights(first, lender) == set(Right)
    assert "Has every right here" in text(administrator.get("people"))
    administrator.post("person", first.pk, roles=[])
    assert rights(first, lender) == set()


def test_a_creditor_without_an_administrator_stays_open_to_the_first_user(lender, visit, first):
    for held in first.memberships.all():
        roles.revoke(membership=held, by=first, now=lender.now)
    theirs = visit(first)
    assert "Has every right here" in text(theirs.get("people"))
    assert "another administrator" in text(theirs.post("person", first.pk, roles=[]))
    theirs.post("person", first.pk, roles=[Role.ADMINISTRATOR])
    assert [member.role for member in first.memberships.all()] == ["administrator"]


def test_of_two_administrators_who_shut_each_other_out_one_remains(lender, first, admin):
    about = {"creditor": lender.creditor, "roles": [], "now": lender.now}
    assert may(first, Right.ADMINISTER, lender.creditor.pk)
    people.set_roles(user=User.objects.get(pk=first.pk), by=admin, **about)
    with pytest.raises(PermissionDenied):
        people.set_roles(user=admin, by=first, **about)


def test_reactivation_revives_neither_a_sign_in_nor_an_invitation(lender, visit, first, admin):
    theirs, administrator, colleague = visit(first), visit(admin), visit()
    link = theirs.post("people", email="new@example.com", roles=[Role.OFFICER]).context["invited"]["link"]
    assert "No longer works" in text(administrator.post("person", first.pk, active="no"))
    administrator.post("person", first.pk, active="yes")
    assert theirs.get("home").resolver_match.url_name == "account_login"
    assert colleague.get("home").resolver_match.url_name == "home"
    with pytest.raises(Refused, match="withdrawn"):
        people.invitation_for(link.split("/")[-2], now=lender.now)


def test_a_deactivated_account_without_roles_can_be_brought_back_by_its_own_creditor(lender, visit, admin):
    administrator, officer, other = visit(admin), lender.officer, Lender("other")
    administrator.post("person", officer.pk, active="no")
    assert officer.email in text(administrator.post("person", officer.pk, roles=[]))
    assert officer not in people.accounts(other.creditor)
    administrator.post("person", officer.pk, active="yes")
    administrator.post("person", officer.pk, roles=[Role.AUDITOR])
    assert Right.EXPORT in rights(officer, lender)


def test_alerts_reach_someone_and_the_checklist_asks_for_an_officers_address(
    lender, visit, settings, mailoutbox
):
    settings.REASONBOOK_ALERTS = True
    User.objects.filter(pk=lender.officer.pk).update(email="")
    officer = visit()
    assert "Alerts To do" in text(officer.get("setup"))
    assert "Set-up is complete" not in text(officer.get("setup"))
    lender.decide(declined(address=""))
    lender.work(minutes=15)
    assert mailoutbox[-1].to == [lender.approver.email]
    assert "no compliance officer" in mailoutbox[-1].body
    officer.client.post("/admin/your-email/", {"email": "olive@example.com"})
    assert "Alerts go to olive@example.com" in text(officer.get("setup"))
    lender.work(days=1)
    assert mailoutbox[-1].to == ["olive@example.com"]


def test_an_administrator_sets_an_address_but_cannot_divert_another_creditors_alerts(lender, visit, admin):
    administrator, officer = visit(admin), lender.officer
    assert "valid email" in text(administrator.post("person", officer.pk, email="olive"))
    administrator.post("person", officer.pk, email="olive@example.com")
    roles.grant(user=officer, creditor=Lender("other").creditor, role=Role.OFFICER, by="test", now=lender.now)
    administrator.post("person", officer.pk, email="diverted@example.com")
    officer.refresh_from_db()
    assert (officer.email, officer.memberships.count()) == ("olive@example.com", 2)


@pytest.mark.parametrize("error", [AnymailRecipientsRefused(), AnymailAPIError("Down"), TimeoutError()])
def test_an_invitations_link_is_shown_when_it_cannot_be_emailed(visit, admin, monkeypatch, error):
    def refuse(backend, messages):
        raise error

    monkeypatch.setattr("django.core.mail.backends.locmem.EmailBackend.send_messages", refuse)
    page = visit(admin).post("people", email="new@example.com", roles=[Role.AUDITOR])
    assert "It was not emailed" in text(page)
    assert page.context["invited"]["link"] in page.text
