"""Home, the queue of notices, pauses and corrections."""

from django.core import mail

from notices.credit_models.models import ModelVersion
from notices.wording.models import Wording
from tests.helpers.lender import denial, outcome, statements, unscored
from tests.helpers.visitor import text


def test_home_counts_what_needs_attention_and_links_each_hold_to_its_fix(lender, visit):
    lender.decide(
        denial("LATE", model="v9", completed_date="2026-02-01"),  # due March 3
        denial("SOON", model="v9", completed_date="2026-02-12"),  # due March 14
        unscored("PENDING", outcome="pending", decided_date=None),
        denial("SENT"),
    )
    response = visit().get("home")
    for words in [
        "Unknown model 2 Mar 3, 2026 Overdue Open the models",
        "Applications awaiting a decision 1",
        "1 of 1 went by their deadline",
        "15 or more days early 1",
        "Debt 1",
        "Mar 9 3 3",
    ]:
        assert words in text(response)
    to_do = [(work.label, work.number) for work in response.context["to_do"]]
    assert to_do == [("Overdue", 1), ("Due soon", 1), ("Held", 2)]
    assert text(response).index("What to do next") < text(response).index("Overdue")
    approver = text(visit(lender.approver).get("home"))
    assert ("Nothing waits for you" in approver, "Overdue 1" in approver) == (True, True)
    assert response.context["days"] == ["Mar 9", "Mar 10"]  # nothing before the first decision
    assert response.context["holds"][0]["fix"].url == visit().url("models")
    assert "Due Apr 1, 2026" in text(visit().get("decisions", undecided="on"))


def test_the_queue_puts_the_nearest_deadline_first_and_filters(lender, visit):
    lender.decide(
        denial("LATER", applicant={"address": ""}),
        denial("LATE", model="v9", completed_date="2026-02-01"),
        denial("SENT"),
    )

    def references(**query):
        return [row.application.reference for row in visit().get("notices", **query).context["rows"]]

    assert references() == ["LATE", "LATER"]
    assert references(due="overdue") == ["LATE"]
    assert references(state="held", cause="no_address") == ["LATER"]
    assert references(state="sent") == ["SENT"]
    assert references(due="bounced") == []


def test_confirming_shows_a_count_and_a_letter_and_covers_only_what_was_counted(lender, visit):
    lender.set_policy(review="all")
    lender.decide(denial("A-1"), denial("A-2"))
    officer = visit()
    url = officer.url("confirm_notices", cause="review")
    shown = officer.client.get(url)
    assert "Confirm all 2 notices" in text(shown)
    assert "Amount of debt" in text(shown)

    lender.decide(denial("A-3"))
    assert officer.client.post(url, {"seen": shown.context["batch"].token}).status_code == 409
    officer.client.post(url, {"only": lender.notice("A-2").pk})
    lender.work()
    assert len(mail.outbox) == 1
    officer.client.post(url, {"seen": officer.client.get(url).context["batch"].token})
    lender.work()
    assert len(mail.outbox) == 3


def test_a_pause_stops_sending_until_it_is_resumed_with_a_count(lender, visit):
    officer = visit()
    officer.post("pauses", model_version=ModelVersion.objects.get().pk, note="Checking the mapping")
    notice = lender.decide(denial())
    assert not mail.outbox
    assert "Sending is paused: model “v1”" in text(officer.get("home"))
    assert "Ready to email Paused" in text(officer.get("notices"))
    pause = lender.creditor.pauses.get()
    assert "Notices waiting 1" in text(officer.get("resume", pause.pk))
    officer.post("resume", pause.pk)
    lender.work()
    assert outcome(notice) == ("sent", "")


def test_a_correction_reissues_just_the_notices_that_used_the_wording_and_only_once(lender, visit):
    lender.decide(denial("A-1"), unscored("OTHER", reasons=["bankruptcy"]))
    faulty = Wording.objects.get(statement="Amount of debt")
    officer = visit()
    url = officer.url("corrections", phrase=faulty.pk)
    assert "still in effect" in text(officer.client.get(url))
    lender.word("debt", "Total amount owed")
    found = officer.client.get(url)
    assert "1 sent notice found, 1 not yet corrected" in text(found)
    assert "Total amount owed" in text(found).partition("As it would read today")[2]

    for _ in range(2):
        officer.client.post(url, {"seen": found.context["batch"].token})
    lender.work()
    original, correction = lender.notices("A-1")
    assert (statements(original)[0], statements(correction)[0]) == ("Amount of debt", "Total amount owed")
    assert len(lender.notices("OTHER")) == 1
    assert "1 sent notice found, 0 not yet corrected" in text(officer.client.get(url))
    assert "2 sent notices" in text(officer.get("corrections", model=ModelVersion.objects.get().pk))
