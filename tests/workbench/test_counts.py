"""Each count is the length of the list that it opens, and each button acts on what the screen shows."""

import pytest

from notices.core import approvals
from notices.delivery.channels import paper
from notices.lenders.models import ProductPolicy
from notices.letters import notice_actions
from notices.letters.models import NoticeStatus, Pause
from tests.helpers.lender import denial, unscored
from tests.helpers.pages import linked_counts, parse
from tests.helpers.sending import change, declined, on_paper
from tests.helpers.visitor import text

OLD = {"completed_date": "2026-01-20"}


def counts_and_lists(visitor, name):
    """By label, each linked count on the page, and how many rows the page that it opens has."""
    found = {}
    for label, url, number in linked_counts(visitor.get(name)):
        context = visitor.client.get(url, follow=True).context
        found[label] = number, len(context["rows"] if "rows" in context else context["undecided"])
    return found


@pytest.fixture
def mixed(lender):
    at = {"by": lender.officer, "now": lender.now}
    lender.decide(on_paper("RUN-1"))
    paper.start_run(creditor=lender.creditor, **at)
    lender.work(days=3)
    at["now"] = lender.now
    lender.decide(on_paper("RUN-2"))
    paper.start_run(creditor=lender.creditor, **at)
    waiting = {"outcome": "pending", "decided_date": None}
    lender.decide(
        unscored("WAITING", **waiting, **OLD),
        unscored("WAITING", **waiting, **OLD, decision_id="again", decider="Casey"),
        unscored("RECENT", **waiting),
        on_paper("PAPER"),
        declined("ON-TIME"),
        *(denial(f"LATE-{number}", **OLD) for number in range(3)),
        *(unscored(f"HELD-{number}", **OLD) for number in range(2)),
    )
    lender.submit(denial("REFUSED", outcome="maybe"))
    approvals.propose(draft=ProductPolicy.current(lender.product, lender.now).revised(reason_cap=3), **at)


def test_each_count_on_home_is_the_length_of_the_list_that_it_opens(lender, visit, mixed):
    expected = {
        "Overdue": 2,
        "Held": 2,
        "Applications awaiting a decision": 2,
        "Refused rows": 1,
        "Letters waiting for print": 1,
        "Print runs not mailed after two days": 1,
    }
    for user, more in [(lender.officer, {}), (lender.approver, {"Awaiting my approval": 1})]:
        found = counts_and_lists(visit(user), "home")
        assert all(count == rows for count, rows in found.values()), found
        assert {label: found[label][0] for label in expected | more} == expected | more


def test_each_count_on_timeliness_opens_its_own_list(visit, mixed):
    assert counts_and_lists(visit(), "timeliness") == {
        "Notices owed": (9, 9),
        "Sent on time": (1, 1),
        "Sent late": (3, 3),
        "Unsent and overdue": (2, 2),
        "Undecided after 30 days": (1, 1),
    }


def test_homes_charts_count_an_amended_reissued_or_shadowed_decision_once(lender, visit):
    lender.decide(*({**declined(name), "decision_id": "1"} for name in ("AMENDED", "REISSUED", "SHADOWED")))
    lender.decide(unscored("AMENDED", rules=["income"], decision_id="2", supersedes="1"))
    lender.store(
        unscored("SHADOWED", outcome="approved", decision_id="2", mode="shadow", decided_date="2026-03-10")
    )
    at = {"by": lender.officer, "now": lender.now}
    notice_actions.reissue(statuses=NoticeStatus.objects.filter(application__reference="REISSUED"), **at)
    lender.work()
    notice_actions.confirm(statuses=NoticeStatus.objects.filter(state="held"), **at)
    lender.work()
    assert NoticeStatus.objects.filter(state="sent").count() == 5
    home = visit().get("home").context
    assert [sum(numbers) for numbers in home["volume"].values()] == [3, 3]
    assert (home["sent"], home["reasons"]) == (3, [("Debt", 2), ("Income", 1)])


@pytest.mark.parametrize("name", ["timeliness", "search", "access_log"])
def test_a_period_that_ends_before_it_begins_is_refused(visit, name):
    page = text(visit().get(name, since="2026-03-31", until="2026-03-01"))
    assert "The period ends before it begins" in page
    assert "No notice was owed" not in page


def fields_of(response):
    """What pressing the filter's button would send, apart from the lists to choose from."""
    [form] = parse(response).xpath("//form[@class='filters']")
    return {box.name: box.value for box in form.xpath(".//input[@name][@value]")}


def test_filtering_a_samples_timeliness_keeps_the_sample(lender, visit):
    lender.decide(*(declined(f"S-{number}") for number in range(3)))
    sent = fields_of(visit().get("timeliness", sample=2, seed="exam"))
    assert sent == {"sample": "2", "seed": "exam"}
    assert "Notices owed 2" in text(visit().get("timeliness", **sent, state="IL"))


def test_csv_pressed_before_search_exports_what_the_form_shows(lender, visit):
    lender.store(denial("WANTED"), denial("OTHER"))
    assert 'form="criteria" name="then" value="population_csv"' in visit().get("search").content.decode()
    file = visit().post("search", reference="WANTED", then="population_csv").getvalue()
    assert (b"WANTED" in file, b"OTHER" in file) == (True, False)


def test_a_new_search_in_corrections_covers_more_than_the_notice_that_led_there(lender, visit):
    other = lender.decide(unscored("OTHER", rules=["income"]))
    wording = lender.decide(declined("D-1"), declined("D-2")).status.letter.printed.get().wording_id
    arrived = visit().get("corrections", notice=other.pk)
    assert "Only one notice of OTHER is shown" in text(arrived)
    assert "2 sent notices found" in text(visit().get("corrections", **fields_of(arrived), phrase=wording))
    assert "No sent notice used this" not in text(visit().get("corrections", notice=other.pk, phrase=wording))


def test_print_runs_counts_as_ready_what_a_run_would_take(lender, visit):
    def counts():
        shown = visit().get("print_runs").context
        assert shown["ready"] == paper.printable(lender.creditor).count()
        return shown["ready"], shown["not_ready"]

    change(lender, lender.decide(*(on_paper(f"P-{number}") for number in range(3))), address="7 Mended Lane")
    assert counts() == (2, 1)
    pause = Pause(creditor=lender.creditor, product=lender.product, note="Checking")
    notice_actions.pause_sending(pause=pause, by=lender.officer, now=lender.now)
    assert counts() == (0, 3)
