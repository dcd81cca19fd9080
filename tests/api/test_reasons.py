"""The reasons in an answer are the letter's, or else the difference is recorded and announced."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.test.utils import CaptureQueriesContext

from notices.api.warm_up import warm_up
from notices.audit.access_log import access_events
from notices.credit_models.models import ModelVersion
from notices.decisions.models import Decision
from notices.delivery.attention import Attention
from notices.lenders.creditors import add_product, remove_product
from notices.lenders.models import ProductPolicy
from notices.letters.models import Pause, ReasonsChange, ShownReasons
from notices.wording.library import set_reason_checks
from notices.wording.models import Phrase
from tests.helpers.busy import every_row
from tests.helpers.lender import PASSING, denial, outcome, person, score, statements

EXPECTED = ["Amount of debt", "Payment history", "Amount of income"]


def post(api, body, query="include=reasons", **headers):
    return api.post(f"/api/v1/decisions/?{query}", body, content_type="application/json", headers=headers)


def only_notice(response):
    [row] = response.json()["results"]
    [notice] = row["notices"]
    return notice


def said(notice):
    return [reason["statement"] for reason in notice["reasons"]]


@pytest.mark.parametrize("failing", ['INSERT INTO "letters_notice"', 'FROM "letters_confirmation"'])
def test_a_database_error_while_the_letter_is_worded_is_not_answered_as_stored(api, lender, failing):
    def break_the_query(execute, sql, *rest):
        return execute(sql.replace(failing, f'{failing[:-1]}_absent"'), *rest)

    lender.set_policy(review="all")
    with connection.execute_wrapper(break_the_query), pytest.raises(DatabaseError, match="_absent"):
        post(api, denial())
    assert not Decision.objects.exists()


def test_reasons_cost_one_more_round_trip_to_postgres(api):
    if connection.vendor != "postgresql":
        pytest.skip("SQLite has no round trips.")

    def round_trips(reference, query):
        with CaptureQueriesContext(connection) as queries:
            assert post(api, denial(reference=reference), query).status_code == 201
        assert sum('INSERT INTO "core_event"' in query["sql"] for query in queries) == 1
        return len(queries)

    post(api, denial(reference="FIRST"))  # it loads the set-up and the model
    assert round_trips("WORDED", "include=reasons") == round_trips("BARE", "") + 1


def test_the_answer_has_the_words_that_the_letter_then_prints(api, lender):
    lender.set_policy(variant="both")
    given = only_notice(post(api, denial(metadata={"branch": "014"})))
    assert (given["party"], given["kind"], given["state"], said(given)) == (
        "primary",
        "denial",
        "waiting",
        EXPECTED,
    )
    assert given["reasons"][0] == {
        "rank": 1,
        "code": "debt",
        "about": "recipient",
        "statement": "Amount of debt",
        "education": "Lenders weigh this.",
        "action": "Check your records.",
    }
    assert given["reasons_note"]
    assert api.get(f"/api/v1/notices/{given['id']}/").json() == given

    lender.work()
    assert statements(lender.notice()) == EXPECTED
    application = api.get("/api/v1/decisions/a-1/").json()
    [later] = application["notices"]
    assert (later["id"], later["state"], later["reasons"]) == (given["id"], "sent", given["reasons"])
    assert [(d["outcome"], d["metadata"]) for d in application["decisions"]] == [
        ("denied", {"branch": "014"})
    ]
    assert (ShownReasons.objects.count(), ReasonsChange.objects.count()) == (1, 0)
    assert [event.name for event in access_events(lender.creditor, "A-1")] == ["reasons.viewed"] * 3
    call_command("verify")


def test_what_the_letter_leaves_out_is_left_out(api, lender):
    lender.set_policy(variant="plain")
    given = only_notice(post(api, denial(applicant={"language": "es"})))
    assert (given["language"], said(given)[0], given["reasons_note"]) == ("es", "Su nivel de deuda", "")
    given = only_notice(post(api, denial("A-2")))
    assert {reason["education"] + reason["action"] for reason in given["reasons"]} == {""}
    lender.set_policy(reasons_on_request=True)
    assert said(only_notice(post(api, denial("A-3")))) == []


def test_each_row_gets_its_own_notices(api):
    joint = denial("joint/1", applicants=[person(), person(party="co_applicant", name="Blake Example")])
    approval = denial("yes", outcome="approved", inputs=PASSING, score=score(PASSING))
    rows = post(api, [joint, approval, denial("bad", decided_date="never")]).json()["results"]
    assert [[n["party"] for n in row["notices"]] for row in rows] == [["primary", "co_applicant"], [], []]
    own, others = api.get("/api/v1/decisions/joint%2F1/").json()["notices"]
    assert {reason["about"] for reason in others["reasons"]} == {"other_applicant"}
    assert (own["reasons_intro"], "applicant" in others["reasons_intro"]) == ("", True)


@pytest.mark.parametrize(
    ("policy", "change", "cause"),
    [
        ({"review": "all"}, {}, "review"),
        ({"second_review_percent": 100, "second_review_checklist": "It is right."}, {}, "second_review"),
        ({}, {"score": 0.99}, "score_mismatch"),
    ],
)
def test_a_notice_that_will_be_held_gives_its_cause_and_no_words(api, lender, policy, change, cause):
    if policy:
        lender.set_policy(**policy)
    given = only_notice(post(api, denial(**change)))
    assert (given["state"], given["cause"], given["reasons"]) == ("held", cause, [])
    lender.work()
    assert outcome(lender.notice()) == ("held", cause)
    assert api.get(f"/api/v1/notices/{given['id']}/").json() == given


def test_a_refused_amendment_that_came_first_holds_the_answer_too(api):
    post(api, denial(decision_id="second", supersedes="denied", decided_date="never"))
    assert only_notice(post(api, denial()))["cause"] == "refused_row"


def test_a_pause_withholds_the_words_that_it_covers_before_and_after_the_worker(api, lender):
    phrase = Phrase.objects.filter(language="en").get
    pauses = [
        ({}, True),
        ({"model_version": ModelVersion.objects.get()}, True),
        ({"phrase": phrase(reason__code="debt")}, True),
        ({"phrase": phrase(reason__code="bankruptcy")}, False),
    ]
    lender.set_policy(delivery="own")
    for number, (scope, covers) in enumerate(pauses):
        pause = Pause.objects.create(creditor=lender.creditor, note="", applied_at=lender.now, **scope)
        before = only_notice(post(api, denial(f"P-{number}")))
        lender.work()
        for given in (before, api.get(f"/api/v1/notices/{before['id']}/").json()):
            assert (given["cause"], said(given)) == (("paused", []) if covers else ("", EXPECTED))
        pause.delete()


def test_a_letter_that_differs_is_recorded_and_announced_once(api, lender, heard, visit):
    given = only_notice(post(api, denial()))
    lender.word("debt", "Total amount of debt")
    assert said(only_notice(post(api, denial("A-2"))))[0] == "Total amount of debt"
    lender.work()
    lender.work(hours=2)
    change = ReasonsChange.objects.get()
    assert (change.shown.words.reasons[0].statement, change.letter) == (
        "Amount of debt",
        lender.notice().status.letter,
    )
    assert [e["data"]["id"] for e in heard() if e["type"] == "notice.reasons_changed"] == [given["id"]]
    assert list(Attention(lender.creditor, lender.now).reasons_changed()) == [lender.notice().status]
    assert "differ from the reasons" in visit().get("home").text


def test_reasons_that_an_amendment_takes_back_are_announced(api, lender, heard):
    given = only_notice(post(api, denial()))
    post(api, denial(outcome="approved", supersedes="denied", inputs=PASSING, score=score(PASSING)), "")
    lender.work()
    assert [(e["type"], e["data"]["id"]) for e in heard()] == [("notice.reasons_changed", given["id"])]
    assert api.get(f"/api/v1/notices/{given['id']}/").json()["reasons"] == []


def test_reasons_need_their_scope_before_anything_is_stored(lender, client_with):
    response = post(client_with(lender, "decisions"), denial())
    assert (response.status_code, response.json()["code"]) == (403, "missing_scope")
    assert not lender.creditor.applications.exists()


@pytest.mark.parametrize("query", ["", "include=reasons&"])
def test_a_dry_run_answers_as_the_real_one_and_leaves_nothing(api, query):
    batch, before = [denial(), denial("bad", decided_date="never")], every_row()
    tried = post(api, batch, f"{query}dry_run=true")
    assert {table for table, rows in every_row().items() if rows != before[table]} == {"api.apikey"}
    real = post(api, batch, query)
    tried_rows, real_rows = tried.json()["results"], real.json()["results"]
    for row in (*tried_rows, *real_rows):
        for notice in row.get("notices", ()):
            del notice["id"]
    assert (tried.status_code, tried_rows) == (real.status_code, real_rows)


def test_a_dry_run_or_a_replay_that_shows_real_reasons_is_in_the_access_log(api, lender):
    for _ in range(2):
        post(api, denial(), **{"Idempotency-Key": "one"})
    post(api, denial(), "include=reasons&dry_run=true")
    assert access_events(lender.creditor, "A-1").count() == 3


def test_a_change_reaches_the_very_next_answer_even_if_it_was_scheduled(api, lender):
    def first_reason(reference):
        return said(only_notice(post(api, denial(reference))))[:1]

    lender.set_policy(reasons_on_request=True, effective_at=lender.now + timedelta(hours=1))
    assert first_reason("A-1") == ["Amount of debt"]
    lender.word("debt", "Total amount of debt")
    assert first_reason("A-2") == ["Total amount of debt"]
    lender.now += timedelta(hours=1)
    assert first_reason("A-3") == []
    lender.register("v2")
    assert only_notice(post(api, denial("A-4", model="v2")))["cause"] == "model_not_live"


def test_a_change_to_a_shadow_decisions_words_alerts_nobody(api, lender):
    assert said(only_notice(post(api, denial(mode="shadow")))) == EXPECTED
    lender.word("debt", "Total amount of debt")
    lender.work()
    assert not Attention(lender.creditor, lender.now).reasons_changed()
    assert access_events(lender.creditor, "A-1").count() == 1


@pytest.mark.parametrize(
    "review", [{"review": "all"}, {"second_review_percent": 5, "second_review_checklist": "Right?"}]
)
def test_a_shadow_decision_is_no_way_around_a_pause_or_a_review(api, lender, review):
    pause = Pause.objects.create(creditor=lender.creditor, note="", applied_at=lender.now)
    given = only_notice(post(api, denial(mode="shadow")))
    assert (given["state"], given["cause"], said(given)) == ("shadow", "paused", [])
    pause.delete()
    lender.work()
    lender.set_policy(**review)
    given = api.get(f"/api/v1/notices/{given['id']}/").json()
    assert (given["state"], given["cause"], said(given)) == ("shadow", "review", [])


def test_a_change_to_a_reason_or_a_product_counts_at_once(api, lender):
    unreported = {"applicant": {"reports": [], "report_used": False}}
    assert said(only_notice(post(api, denial(**unreported)))) == EXPECTED
    debt = lender.creditor.reasons.get(code="debt")
    set_reason_checks(reason=debt, use="", comes_from="report", by=lender.officer, now=lender.now)
    assert only_notice(post(api, denial("A-2", **unreported)))["cause"] == "contradiction"
    acting = {"by": lender.officer, "now": lender.now}
    policy = ProductPolicy(printed_name="Boat loan")
    add_product(creditor=lender.creditor, code="boat", policy=policy, **acting)
    assert post(api, denial("A-3", product="boat"), "dry_run=true").status_code == 201
    remove_product(product=policy.product, **acting)
    assert post(api, denial("A-3", product="boat"), "").status_code == 422


def test_warming_up_rehearses_a_denial_and_keeps_nothing(api, lender, caplog):
    before = every_row()
    [rehearsed] = warm_up(now=lender.now)
    assert rehearsed.words.reasons
    assert (every_row(), caplog.records) == (before, [])


def test_a_replay_gives_no_words_that_were_since_paused_or_taken_back(api, lender):
    def send():
        return post(api, denial(), **{"Idempotency-Key": "one"})

    post(api, denial(), "include=reasons&dry_run=true", **{"Idempotency-Key": "one"})
    first = send()
    assert (first.status_code, send().json()) == (201, first.json())
    pause = Pause.objects.create(creditor=lender.creditor, note="", applied_at=lender.now)
    assert (only_notice(send())["cause"], said(only_notice(send()))) == ("paused", [])
    pause.delete()
    post(api, denial(outcome="approved", supersedes="denied", inputs=PASSING, score=score(PASSING)), "")
    assert (only_notice(send())["state"], said(only_notice(send()))) == ("cancelled", [])
