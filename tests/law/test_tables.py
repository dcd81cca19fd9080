"""The tables of agencies and states, against Appendix A and the states' laws."""

from datetime import date

import pytest

from notices import law

TODAY = date(2027, 1, 4)
CFPB = "Bureau of Consumer Financial Protection, 1700 G Street NW, Washington, DC 20552"
FTC = "Federal Trade Commission, Consumer Response Center, 600 Pennsylvania Avenue NW, Washington, DC 20580"


@pytest.mark.parametrize(
    ("creditor_type", "endings"),
    [
        ("large_bank", [CFPB]),
        ("large_bank_affiliate", [CFPB, FTC]),
        ("national_bank", ["Customer Assistance Group, P.O. Box 53570, Houston, TX 77052"]),
        ("state_member_bank", ["Consumer Help Center, P.O. Box 1200, Minneapolis, MN 55480"]),
        ("state_nonmember_bank", ["Corporation, 1100 Walnut Street, Box #11, Kansas City, MO 64106"]),
        ("federal_credit_union", ["1775 Duke Street, Alexandria, VA 22314"]),
        ("other", [FTC]),
    ],
)
def test_the_type_of_creditor_picks_its_agencies(creditor_type, endings):
    for agency, ending in zip(law.agencies(creditor_type, on=TODAY), endings, strict=True):
        assert agency.text.endswith(ending)


def test_every_type_of_creditor_has_an_agency():
    assert all(law.agencies(creditor_type, on=TODAY) for creditor_type in law.creditor_types())


def test_only_massachusetts_shortens_the_clock_and_only_colorado_lengthens_retention():
    additions = law.state_additions().values()
    assert {each.state: each.business_days for each in additions if each.business_days} == {"MA": 10}
    assert {each.state: each.retention_months for each in additions if each.retention_months} == {"CO": 36}


def test_every_state_addition_has_wording_from_its_first_day():
    for key, addition in law.state_additions().items():
        assert law.STATES[addition.state] in law.text(f"heading_{key}", on=addition.effective_date).text
        assert law.text(key, on=addition.effective_date).citation == addition.citation


def test_states_include_the_district_territories_and_military_mail():
    assert len(law.STATES) == 50 + 1 + 5 + 3 + 3
    assert {"DC", "PR", "GU", "AE"} <= law.STATES.keys()


def test_nationwide_bureaus_have_toll_free_numbers():
    bureaus = law.nationwide_bureaus()
    assert list(bureaus) == ["equifax", "experian", "transunion"]
    assert all(phone.startswith(("1-800-", "1-888-")) for _, _, phone in bureaus.values())
