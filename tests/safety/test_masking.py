"""An auditor sees no personal data on any page until they ask, and the asking is logged."""

from datetime import timedelta

import pytest

from notices.audit.access_log import access_events
from notices.core import approvals
from notices.core.models import DataKey, Event, Proposal
from notices.decisions.answers import fingerprint, write_answer
from notices.decisions.reasons import propose_override
from notices.decisions.schema import Code
from notices.lenders import roles
from notices.lenders.models import Role
from notices.letters import notice_actions
from notices.letters.models import NoticeStatus
from tests.helpers.busy import APPLICANT, EMAIL, PERSONAL, addresses, busy
from tests.helpers.lender import DECLINED, REPORT, Lender, denial, score, unscored
from tests.helpers.pages import links
from tests.helpers.visitor import text

NOTE = "Xylophone"  # in everything that staff typed about the applicant
INPUTS = DECLINED | {"debt": 21.73519}
SECRETS = [*PERSONAL, NOTE.lower(), "21.735", "score 643", "avery"]


@pytest.fixture
def auditor(lender, visit):
    return visit(lender.user(Role.AUDITOR))


def secrets_in(response):
    return {secret for secret in SECRETS if secret in response.getvalue().decode("latin-1").lower()}


def test_no_page_shows_an_auditor_personal_data_and_every_file_that_does_is_logged(lender, visit, auditor):
    at = {"by": lender.officer, "now": lender.now}
    applicant = APPLICANT | {"reports": [REPORT | {"score": 643}]}
    sent = lender.decide(denial("SENT", applicant=applicant, inputs=INPUTS, score=score(INPUTS)))
    cancelled = lender.decide(denial("CANCELLED", model="v9"))
    notice_actions.cancel(notice=cancelled, note=NOTE, **at)
    by_hand = lender.decide(unscored("BY-HAND")).decision
    lender.submit(denial("Quillfeather", outcome=NOTE))  # as a row with shifted cells would be
    site = busy(lender)
    proposal = propose_override(
        decision=by_hand, reasons=[Code(code="income", about="primary")], justification=NOTE, **at
    )
    approvals.comment(proposal=proposal, text=NOTE, **at)
    case = site.objects["requests"]
    write_answer(request=case, text=NOTE, seen=fingerprint(case), **at)
    assert NoticeStatus.objects.get(pk=sent.pk).state == "sent"

    urls = [url for _, url in addresses(site, lender.creditor)]
    urls += [auditor.url("decision", decision.pk) for decision in lender.creditor.decisions.all()]
    urls += [
        auditor.url("proposal", pk)
        for pk in Proposal.objects.filter(state="submitted").values_list("pk", flat=True)
    ]
    urls += [auditor.url("corrections", notice=sent.pk), auditor.url("notice_pdf", sent.pk)]
    urls += [auditor.url("search", reason="debt"), auditor.url("retention", reference="SENT")]
    exports = Event.objects.filter(name__endswith=".exported")
    masked, wholly = [], set()
    for url in urls:
        before, response = exports.count(), auditor.client.get(url)
        if not response.get("Content-Type", "").startswith("text/html"):
            assert not secrets_in(response) or exports.count() > before, url
            continue
        assert not secrets_in(response), url
        masked += [url] * ('form="unmask"' in response.text)
        wholly |= {response.resolver_match.url_name} if "This page shows personal" in response.text else set()
    for typed in (EMAIL, "Avery Sample", "SENT"):
        found = auditor.post("find", text=typed)
        assert (secrets_in(found), bool(links(found, "main"))) == (set(), True)
    assert not Event.objects.filter(name="data.viewed")
    assert wholly >= {"proposal", "corrections"}  # they are about one applicant from top to bottom
    assert not wholly & {"home", "decision", "request", "search", "retention", "print_run", "refused_rows"}

    # The same search finds every secret once they ask, so it could have found them before.
    shown = [secrets_in(auditor.post("unmask", page=url)) for url in masked]
    assert set().union(*shown) == set(SECRETS)
    assert Event.objects.filter(name="unmasked.viewed").count() == len(masked)


def test_asking_shows_one_page_for_a_while_and_is_in_the_applicants_log(lender, auditor):
    asked, other = (lender.decide(denial(name)).decision_id for name in ("A-1", "A-2"))
    before = text(auditor.get("decision", asked))
    assert ("Avery" in before, "Principal reasons Debt" in before, "Mar 9, 2026" in before) == (
        False,
        True,
        True,
    )
    assert not access_events(lender.creditor)

    assert "Avery" in text(auditor.post("unmask", page=auditor.url("decision", asked)))
    assert "Avery" not in text(auditor.get("decision", other))
    assert "Viewed, having asked: decision A-1" in text(auditor.get("access_log", reference="A-1"))
    assert "sample-auditor Asked to see personal data: decision" in text(auditor.get("access_log"))
    assert not access_events(lender.creditor, "A-2")
    lender.now += timedelta(minutes=16)
    assert "Avery" not in text(auditor.get("decision", asked))


def test_a_download_is_an_asking_and_a_purged_record_is_not_offered(lender, auditor):
    notice = lender.decide(denial())
    assert auditor.get("notice_pdf", notice.pk).content.startswith(b"%PDF")
    assert [event.name for event in access_events(lender.creditor, "A-1")] == ["data.exported"]
    DataKey.objects.filter(pk=notice.application.key_id).update(wrapped=None)
    assert auditor.get("decision", notice.decision_id).status_code == 410


def test_an_auditor_with_another_role_need_not_ask_there(lender, visit):
    notice, both, other = lender.decide(denial()), lender.user(Role.AUDITOR), Lender("other")
    roles.grant(user=both, creditor=other.creditor, role=Role.OFFICER, by="test", now=lender.now)
    assert "Avery" not in text(visit(both).get("decision", notice.decision_id))
    roles.grant(user=both, creditor=lender.creditor, role=Role.MODEL_RISK, by="test", now=lender.now)
    assert "Avery" in text(visit(both).get("decision", notice.decision_id))


@pytest.mark.parametrize("page", ["", "//example.com/", "/admin/other/home/", "/nowhere/at/all"])
def test_only_a_page_of_this_creditor_can_be_asked_for(lender, auditor, page):
    assert auditor.client.post(auditor.url("unmask"), {"page": page}).status_code in (404, 409)
    assert not access_events(lender.creditor)
