import csv

import pytest

from notices.core.models import Event
from notices.studies.models import Study
from scoring.studies.settings import FairLendingSettings
from tests.helpers.lender import Lender, pdf_text
from tests.helpers.visitor import Visitor, text


def order(visitor, kind, **changes):
    """Submit the form as it is first shown, but for `changes`."""
    form = visitor.get("new_study", kind).context["form"]
    shown = {field.name: "" if field.value() is None else field.value() for field in form}
    return visitor.post("new_study", kind, **shown | changes)


def test_an_officer_runs_a_study_reads_it_and_registers_the_challenger(book, lender, visit):
    book.fill()
    officer = visit()
    assert "bankrupcy is not one of the available choices" in text(
        order(officer, "reject-inference", derogatory_reasons="bankrupcy")
    )
    assert "be at most 1" in text(order(officer, "reject-inference", proxy=2))
    assert "A worker is running the study" in text(order(officer, "reject-inference", months_on_book=2))
    lender.work()
    study = Study.objects.get()
    page = officer.get("study", study.pk)
    assert "Swap-ins and swap-outs" in text(page)
    assert "Simulated" not in text(page)
    assert "Derogatory reasons Bankruptcy" in text(page)
    assert "Method Fuzzy augmentation" in text(page)
    assert "bankruptcy" not in text(page)
    assert officer.get("new_study", study.kind, like=study.pk).context["form"]["months_on_book"].value() == 2
    lines = b"".join(officer.get("study_input", study.pk, "applications").streaming_content).decode()
    first, *others = csv.DictReader(lines.splitlines())
    assert (first["reference"], first["applied_on"], first["outcome"]) == ("P-0", "2025-01-01", "rejected")
    assert len(others) == 239
    assert "The challenger is registered" in text(officer.post("study_challenger", study.pk, label="next"))
    assert lender.creditor.model_versions.filter(label="next").exists()


def test_fair_lending_is_only_for_roles_that_may_see_it(book, lender, visit):
    lender.store(book.past("A"))
    book.add("demographics", {"reference": "A", "attribute": "race", "group": "<b>One</b>"})
    order(visit(), "fair-lending", control_groups="Race = <b>One</b>")
    lender.work()
    study = Study.objects.get()
    auditor, modeller = visit(lender.user("auditor")), visit(lender.user("model_risk"))
    page = auditor.get("study", study.pk)
    assert "prompts for review" in text(page)
    assert b"<b>One" not in page.content
    assert Event.objects.filter(name="data.viewed", subject_type="insights.study").count() == 1
    assert auditor.get("study_input", study.pk, "demographics").status_code == 404
    assert auditor.get("new_study", "fair-lending").status_code == 403
    assert "Fair lending" not in text(modeller.get("studies"))
    for name, argument in (("study", study.pk), ("study_pdf", study.pk), ("new_study", "fair-lending")):
        assert modeller.get(name, argument).status_code == 403
    other = Lender("other")
    assert Visitor(other.officer, other.creditor).get("study", study.pk).status_code == 404


def test_a_study_in_the_demo_says_that_it_is_simulated(book, visit, monkeypatch):
    monkeypatch.setattr("notices.studies.orders.is_demo", lambda: True)
    book.lender.store(book.past("A"))
    book.add("demographics", {"reference": "A", "attribute": "race", "group": "One"})
    study = book.run(FairLendingSettings())
    assert "Simulated data" in text(visit().get("studies"))
    assert "(simulated data)" in pdf_text(visit().get("study_pdf", study.pk).content)


@pytest.mark.parametrize(
    ("actor", "words"),
    [("command:demo", "the demo command"), ("system", "the weekly check"), ("user:avery", "avery")],
)
def test_a_study_says_in_plain_words_who_ordered_it(lender, visit, actor, words):
    officer = visit()
    order(officer, "reject-inference")
    Study.objects.update(asked_by=actor)
    assert f"by {words}" in text(officer.get("study", Study.objects.get().pk))
