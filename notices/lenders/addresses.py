"""Checks the postal address that a letter gives for the creditor or a bureau."""

import re
from collections.abc import Iterator

from notices import law
from scoring.zip_codes import ZIP

STATE_AND_NUMBER = re.compile(r"\b([A-Z]{2}),? +([0-9][0-9 -]*)\Z")


def us_address_problems(address: str) -> Iterator[str]:
    """The address is free text, so only a number that ends it, after a state, is taken for a ZIP code."""
    ending = STATE_AND_NUMBER.search(address.strip())
    if ending and ending[1] in law.STATES and not ZIP.fullmatch(ending[2]):
        yield f"Address: “{ending[2]}” is not a ZIP code. It must have five digits, or nine for a ZIP+4."
