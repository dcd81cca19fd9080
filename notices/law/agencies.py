"""Which federal agency a creditor names in its notices, after Appendix A to 12 CFR part 1002."""

from datetime import date
from typing import NamedTuple

from notices.law.catalogue import Text, text


class CreditorType(NamedTuple):
    label: str
    agency_ids: tuple[str, ...]


# Each label is read alone, in a preset's short list or on an approval, so none may lean on those above it.
UP_TO_10_BILLION = " (assets of $10 billion or less)"
CREDITOR_TYPES = {
    "large_bank": CreditorType(
        "Bank, savings association or credit union with assets over $10 billion, or a depository affiliate",
        ("agency_cfpb",),
    ),
    "large_bank_affiliate": CreditorType(
        "Non-depository affiliate of an institution with assets over $10 billion",
        ("agency_cfpb", "agency_ftc"),
    ),
    "national_bank": CreditorType(
        "National bank, federal savings association, or federal branch or agency of a foreign bank"
        + UP_TO_10_BILLION,
        ("agency_occ",),
    ),
    "state_member_bank": CreditorType(
        "State member bank, or uninsured state branch or agency of a foreign bank" + UP_TO_10_BILLION,
        ("agency_federal_reserve",),
    ),
    "state_nonmember_bank": CreditorType(
        "Insured state nonmember bank or savings association, or insured state branch of a foreign bank"
        + UP_TO_10_BILLION,
        ("agency_fdic",),
    ),
    "federal_credit_union": CreditorType("Federal credit union" + UP_TO_10_BILLION, ("agency_ncua",)),
    "air_carrier": CreditorType("Air carrier", ("agency_dot",)),
    "surface_carrier": CreditorType("Creditor subject to the Surface Transportation Board", ("agency_stb",)),
    "packer": CreditorType("Creditor subject to the Packers and Stockyards Act", ("agency_packers",)),
    "sbic": CreditorType("Small business investment company", ("agency_sba",)),
    "broker_dealer": CreditorType("Broker or dealer", ("agency_sec",)),
    "farm_credit": CreditorType("Farm Credit System institution", ("agency_fca",)),
    "other": CreditorType(
        "Finance company, retailer, state credit union or any other creditor", ("agency_ftc",)
    ),
}


def creditor_types() -> dict[str, str]:
    return {key: creditor_type.label for key, creditor_type in CREDITOR_TYPES.items()}


def agencies(creditor_type: str, *, on: date) -> list[Text]:
    """Each agency's name and address, which stay in English in every letter so that mail arrives.

    Raises LookupError for an unknown type, or a day before the table begins.
    """
    return [text(id, on=on) for id in CREDITOR_TYPES[creditor_type].agency_ids]
