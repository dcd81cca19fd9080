"""A test key's decisions get real previews, and touch nothing real."""

import pytest

from notices.api.models import SandboxApplication
from notices.delivery.webhooks import add_webhook
from tests.helpers.busy import every_row
from tests.helpers.lender import denial, pdf_text, unscored


@pytest.fixture
def tester(lender, client_with):
    return client_with(lender, "decisions", "notices", is_test=True)


def post(client, body, query="include=reasons"):
    return client.post(f"/api/v1/decisions/?{query}", body, content_type="application/json")


def test_a_test_decision_gets_a_preview_and_a_test_webhook_and_nothing_else(
    tester, api, lender, heard, receiver, mailoutbox
):
    lender.set_policy(live_date=None)
    by = lender.user("administrator", "second-administrator")
    add_webhook(creditor=lender.creditor, url=f"{receiver.url}/test", is_test=True, by=by, now=lender.now)
    before = every_row()
    [row, _] = post(tester, [denial(), denial("bad", decided_date="never")]).json()["results"]
    [notice] = row["notices"]
    assert (notice["reference"], notice["state"], notice["reasons"][0]["code"]) == ("A-1", "shadow", "debt")
    changed = {table for table, rows in every_row().items() if rows != before[table] and table[:4] != "api."}
    assert changed == {"core.datakey", "delivery.webhookevent", "delivery.webhookcall"}

    address = f"/api/v1/notices/{notice['id']}/"
    assert tester.get(address).json() == tester.get("/api/v1/decisions/A-1/").json()["notices"][0] == notice
    assert [n["id"] for n in tester.get("/api/v1/notices/?reference=a-1").json()["results"]] == [notice["id"]]
    printed = pdf_text(tester.get(f"{address}pdf/").content)
    assert ("TEST:" in printed, "Amount of debt" in printed) == (True, True)
    assert (api.get(address).status_code, api.get("/api/v1/events/").json()["results"]) == (404, [])
    lender.work()
    assert [(e["type"], e["test"], e["data"]["id"]) for e in heard()] == [
        ("notice.ready", True, notice["id"])
    ]
    assert ([call.path for call in receiver.calls], mailoutbox) == (["/test"], [])


def test_repeats_and_amendments_behave_as_they_do_live(tester):
    first, again = post(tester, denial()), post(tester, denial())
    assert (first.status_code, again.status_code, post(tester, denial(score=0.9)).status_code) == (
        201,
        200,
        422,
    )
    assert first.json()["results"][0]["notices"] == again.json()["results"][0]["notices"]
    post(tester, unscored(decision_id="second", supersedes="denied", rules=["bankruptcy"]))
    notices = tester.get("/api/v1/decisions/A-1/").json()["notices"]
    assert [(n["state"], [r["code"] for r in n["reasons"]]) for n in notices] == [
        ("shadow", ["bankruptcy"]),
        ("cancelled", []),
    ]


@pytest.mark.parametrize(
    ("rows", "field"),
    [
        ([{"reference": "A-1", "outcome": "pending"}], "received_date"),
        ([denial(), {"reference": "A-1", "outcome": "withdrawn"}], "withdrawal_statement"),
        ([denial(), {"reference": "A-1", "outcome": "credit_elsewhere"}], "dealer_name"),
        ([denial(mode="shadow"), denial()], "mode"),
        ([denial(), denial(mode="shadow", supersedes="denied")], "mode"),
    ],
)
def test_a_row_that_a_live_key_would_have_refused_is_refused(tester, api, rows, field):
    live, tested = ([post(client, row, "").json()["results"] for row in rows] for client in (api, tester))
    assert [fault["field"] for fault in tested[-1][0]["errors"]] == [field]
    assert tested == live


SOMEONE_ELSE = {"name": "Blake Example", "language": "es"}


def previews(client, reference="A-1"):
    """What the live decision's notices say."""
    application = client.get(f"/api/v1/decisions/{reference}/").json()
    said = ("decision_id", "kind", "cause", "deadline", "language", "reasons")
    notices = (notice for notice in application["notices"] if notice["decision_id"] == "real")
    return [{name: notice[name] for name in said} for notice in notices]


@pytest.mark.parametrize(
    ("trial", "is_first"),
    [
        ({}, True),
        ({"outcome": "approved"}, False),
        ({"applicant": SOMEONE_ELSE, "model": "v2"}, True),
        ({"applicant": {"language": "es"}, "model": "v2"}, False),
    ],
)
def test_a_shadow_decision_does_not_change_the_preview_of_the_live_one(tester, api, trial, is_first):
    rows = [denial(decision_id="real"), denial(mode="shadow", decision_id="trial", **trial)]
    for row in reversed(rows) if is_first else rows:
        assert [post(client, row).status_code for client in (api, tester)] == [201, 201]
    post(tester, denial("ALONE", decision_id="real"))
    assert previews(tester)[0]["reasons"]
    assert previews(tester) == previews(tester, "ALONE") == previews(api)


@pytest.mark.parametrize("mode", ["live", "shadow"])
def test_a_real_decision_under_the_same_reference_does_not_change_a_preview(tester, lender, mode):
    lender.decide(unscored(mode=mode, decision_id="real", rules=["bankruptcy"], applicant=SOMEONE_ELSE))
    post(tester, [denial(decision_id="real"), denial("ALONE", decision_id="real")])
    assert previews(tester)[0]["reasons"]
    assert previews(tester) == previews(tester, "ALONE")


def test_a_test_key_never_meets_a_real_application(tester, lender):
    real = lender.decide(denial())
    assert tester.get("/api/v1/decisions/A-1/").status_code == 404
    assert tester.get(f"/api/v1/notices/{real.uuid}/pdf/").status_code == 404
    assert tester.get("/api/v1/notices/").json()["results"] == []
    assert post(tester, denial(applicant={"name": "Blake Example"}), "").status_code == 201
    refused = tester.post("/api/v1/contacts/", {"reference": "A-1"}, content_type="application/json")
    assert (refused.status_code, refused.json()["code"]) == (403, "live_key_required")


def test_a_dry_run_keeps_no_test_and_old_tests_are_deleted(tester, lender):
    post(tester, denial("dry"), "dry_run=true")
    post(tester, denial())
    lender.work(days=29)
    assert SandboxApplication.objects.count() == 1
    lender.work(days=2)
    assert not SandboxApplication.objects.exists()
