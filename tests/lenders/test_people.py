from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.test import Client

from notices.core.errors import Refused
from notices.core.models import Event, User
from notices.lenders import creditors, people, roles
from notices.lenders.models import Creditor, Invitation, Role
from tests.helpers.lender import NOW, Lender

PASSWORD = "correct horse staple"
ACCOUNT = {"first_name": "Sample", "last_name": "Approver", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture
def bank(db, clock):
    bank = Lender()
    bank.admin = bank.user(Role.ADMINISTRATOR)
    clock.follow(bank)
    return bank


def invite(bank, email="new@example.com"):
    return people.invite(creditor=bank.creditor, email=email, roles=[Role.APPROVER], by=bank.admin, now=NOW)


def held(user):
    return set(user.memberships.values_list("creditor__code", "role"))


def test_a_link_makes_one_account_with_the_invited_roles_and_then_stops_working(bank, client):
    link = invite(bank)
    token = link.split("/")[-2]
    assert token not in str([*Invitation.objects.values(), *Event.objects.values()])
    weak = {"password1": "short", "password2": "short"}
    assert b"too short" in client.post(link, ACCOUNT | weak | {"username": "new"}).content
    arrived = client.post(link, ACCOUNT | {"username": "new"}, follow=True)
    assert arrived.context["user"].username == "new"
    user = User.objects.get(username="new")
    assert user.check_password(PASSWORD)
    assert (user.email, held(user)) == ("new@example.com", {("sample", "approver")})
    assert Client().post(link, ACCOUNT | {"username": "again"}).status_code == 410


@pytest.mark.parametrize("end", ["expired", "replaced", "withdrawn", "inviter left"])
def test_a_link_that_has_ended_opens_nothing(bank, client, end):
    link = invite(bank)
    assert client.get(link).status_code == 200
    if end == "expired":
        bank.now += timedelta(days=7)
    elif end == "replaced":
        invite(bank, "NEW@example.com")
    elif end == "withdrawn":
        people.withdraw(invitation=Invitation.objects.get(), by=bank.admin, now=NOW)
    else:
        bank.admin.memberships.all().delete()
    assert client.post(link, ACCOUNT | {"username": "new"}).status_code == 410


def test_inviting_another_creditors_officer_gives_no_hold_on_their_account(bank, client):
    theirs = Lender("other").officer
    link = invite(bank, theirs.email)
    assert b"already exists" in client.post(link, ACCOUNT | {"username": theirs.username}).content
    client.post(link, ACCOUNT | {"username": "look-alike"})
    theirs.refresh_from_db()
    assert not theirs.check_password(PASSWORD)
    assert held(theirs) == {("other", "officer")}
    assert held(User.objects.get(username="look-alike")) == {("sample", "approver")}


def test_someone_with_an_account_accepts_with_it_but_the_inviter_cannot(bank, client):
    link, theirs = invite(bank), Lender("other").officer
    client.force_login(bank.admin)
    assert b"You made this invitation" in client.post(link).content
    client.force_login(theirs)
    client.post(link)
    assert held(theirs) == {("other", "officer"), ("sample", "approver")}


def test_an_administrator_cannot_deactivate_or_manage_anyone_beyond_their_creditor(bank):
    other = Lender("other")
    as_admin = {"by": bank.admin, "now": NOW}
    with pytest.raises(PermissionDenied):
        people.invite(creditor=other.creditor, email="a@example.com", roles=[Role.OFFICER], **as_admin)
    with pytest.raises(Refused, match="no role here"):
        people.set_roles(user=other.officer, creditor=bank.creditor, roles=[Role.AUDITOR], **as_admin)
    for user in (other.officer, User.objects.create_superuser("root")):
        roles.grant(user=user, creditor=bank.creditor, role=Role.AUDITOR, by="test", now=NOW)
        with pytest.raises(Refused, match="beyond your creditors"):
            people.set_active(user=user, creditor=bank.creditor, active=False, **as_admin)
    people.set_roles(user=other.officer, creditor=bank.creditor, roles=[], **as_admin)
    assert held(other.officer) == {("other", "officer")}


def test_an_administrator_cannot_shut_themselves_out(bank):
    about = {"user": bank.admin, "creditor": bank.creditor, "by": bank.admin, "now": NOW}
    with pytest.raises(Refused, match="another administrator"):
        people.set_roles(roles=[Role.OFFICER], **about)
    with pytest.raises(Refused, match="your own account"):
        people.set_active(active=False, **about)


def test_only_an_administrator_adds_a_creditor_and_gains_roles_at_that_one_alone(bank):
    new = {"name": "Second Bank", "time_zone": "America/Chicago", "now": NOW}
    with pytest.raises(PermissionDenied):
        creditors.add_creditor(code="second", by=bank.officer, **new)
    with pytest.raises(Refused, match="taken"):
        creditors.add_creditor(code="SAMPLE", by=bank.admin, **new)
    creditors.add_creditor(code="second", by=bank.admin, **new)
    assert held(bank.admin) == {
        ("sample", "administrator"),
        ("second", "officer"),
        ("second", "administrator"),
    }


def test_an_invitation_is_not_emailed_while_there_is_no_address_to_send_it_from(db, mailoutbox):
    creditor = Creditor.objects.create(code="new", name="New Bank")
    first_user = User.objects.create_superuser("first")
    assert not people.email_invitation(
        creditor=creditor, email="new@example.com", link="link", by=first_user, now=NOW
    )
    assert not mailoutbox
