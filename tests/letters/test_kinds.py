import hashlib
import sys
from importlib.metadata import version

import pytest

from notices import law
from notices.core.errors import Refused
from notices.decisions.outcomes import Outcome
from notices.letters import layout
from notices.letters.kinds import Kind, Rules
from notices.letters.layout.markup import TEMPLATES
from notices.letters.models import Notice
from tests.helpers.facts import TODAY
from tests.helpers.lender import denial
from tests.helpers.sending import OVERTURNED


@pytest.mark.parametrize("kind", Kind)
def test_an_entry_fits_its_column_and_names_outcomes_and_texts_that_exist(kind):
    rules = kind.rules
    assert len(kind) <= Notice._meta.get_field("kind").max_length
    assert set(rules.outcomes) <= set(Outcome.values)
    for id in filter(None, (rules.title, rules.opening, rules.business_opening)):
        assert all(law.text(id, language=language, on=TODAY).text for language in law.LANGUAGES)


def test_no_outcome_but_a_counteroffer_or_a_cut_has_two_notices_of_the_decision_itself():
    told = [outcome for kind in Kind if not kind.rules.is_separate for outcome in kind.rules.outcomes]
    assert {outcome for outcome in told if told.count(outcome) > 1} == {"counteroffer", "limit_cut"}


def test_a_separate_notice_does_not_keep_a_denial_from_being_withdrawn(lender, monkeypatch):
    texts = {"title": "title_denial", "opening": "opening_denial"}
    separate = Rules(label="Separate", outcomes=("denied",), is_separate=True, **texts)
    monkeypatch.setattr(Kind.INCREASE_REFUSED, "rules", separate)
    lender.decide(denial())
    lender.decide(OVERTURNED)
    denied, beside, reversal = lender.notices()
    assert [notice.status.state for notice in (denied, beside)] == ["sent", "sent"]
    assert (reversal.kind, reversal.corrects) == ("reversal", denied)


def test_a_letter_records_what_drew_it(lender, each_engine):
    engine = each_engine
    files = {"weasyprint": ["letter.html", "letter.css"], "typst": ["letter.typ"]}[engine]
    lender.decide(denial())
    letter = lender.notice().status.letter
    digest = hashlib.sha256(b"".join((TEMPLATES / "letters" / name).read_bytes() for name in files))
    assert letter.engine == f"{engine} {version(engine)}"
    assert letter.template == f"letters/{files[0]} {digest.hexdigest()[:16]}"


def test_an_installation_without_pango_is_told_so_and_keeps_its_engine(monkeypatch):
    monkeypatch.delenv("REASONBOOK_PDF_ENGINE")
    monkeypatch.setitem(sys.modules, "weasyprint", None)
    with pytest.raises(Refused, match="Install Pango"):
        layout.engine()
