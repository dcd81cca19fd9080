"""A real lender's public denials, which have reasons and no model, under fictional identities."""

import csv
import io
from collections import Counter

from django.core.management import call_command
from django.utils import timezone

from notices.core import approvals
from notices.letters.models import NoticeStatus
from notices.wording import library
from notices.wording.models import Reason, RuleTable
from tests.helpers.lender import Lender

# HMDA's denial codes. The public data has no text for the ninth, "other", so that reason is made up.
HMDA = {
    "1": "excessive_obligations",
    "2": "employment_length",
    "3": "credit_history",
    "4": "insufficient_collateral",
    "5": "insufficient_cash",
    "6": "unverified_information",
    "7": "incomplete_application",
    "8": "mortgage_insurance_denied",
    "9": "outside_area",
}
OTHER = "The home is outside the area where we lend"


def test_denials_with_reasons_and_no_model_go_through_and_the_hmda_export_gives_their_codes_back(
    db, data_folder, tmp_path, mailoutbox
):
    lender = Lender(now=timezone.now())
    lender.set_profile(languages=["en"])
    lender.set_policy(uses_reports=False, uses_scores=False, variant="plain")
    for draft in library.add_starter_drafts(
        creditor=lender.creditor, languages=["en"], by=lender.officer, now=lender.now
    ):
        if draft.draft.phrase.reason.code in HMDA.values():
            approvals.approve(proposal=draft, by=lender.officer, now=lender.now)
    Reason.objects.create(
        creditor=lender.creditor, code="outside_area", name="Lending area", category="loan_and_collateral"
    )
    lender.word("outside_area", OTHER)
    lender.approve(
        RuleTable(creditor=lender.creditor, codes={code: {"reason": r} for code, r in HMDA.items()})
    )

    with (data_folder / "hmda_2024_travis_cu.csv").open() as source:
        denied = [row for row in csv.DictReader(source) if row["action_taken"] == "3"]
    assert len(denied) == 379
    # Only its reasons are taken from a denial, so one with the same reasons as another would repeat it.
    given = {tuple(code for rank in "1234" if (code := row[f"denial_reason-{rank}"])) for row in denied}
    codes = {f"H-{number}": list(own) for number, own in enumerate(sorted(given))}
    address = "1 Fictional Way,Exampleton,CA,94000"
    today = lender.creditor.date_at(lender.now)
    lines = [
        "reference,outcome,completed_date,decided_date,name,email,email_consent,address,city,state,postal_code,reasons"
    ]
    lines += [
        f"{ref},denied,{today},{today},Sample {ref},{ref}@example.com,yes,{address},{';'.join(own)}"
        for ref, own in codes.items()
    ]
    (tmp_path / "denials.csv").write_text("\n".join(lines))
    call_command("ingest", tmp_path / "denials.csv", stdout=io.StringIO())
    call_command("work", "--until-idle", stdout=io.StringIO())

    statuses = list(NoticeStatus.objects.select_related("application", "reason_set__key"))
    assert Counter(status.state for status in statuses) == {"sent": len(codes)}
    assert len(mailoutbox) == len(codes)
    for status in statuses:
        expected = [HMDA[code] for code in codes[status.application.reference]]
        assert [cited.reason for cited in status.reason_set.findings.cited] == expected

    call_command("hmda", tmp_path / "hmda.csv", stdout=io.StringIO())
    with (tmp_path / "hmda.csv").open(encoding="utf-8-sig") as file:
        rows = {row["reference"]: row for row in csv.DictReader(file)}
    assert rows.keys() == codes.keys()
    for reference, row in rows.items():
        exported = [code for rank in "1234" if (code := row[f"denial_reason_{rank}"])]
        assert exported == codes[reference]
        assert row["denial_reason_other"] == (OTHER if "9" in codes[reference] else "")
        assert (row["action_taken"], row["to_complete"]) == ("3", "")
