"""Reads countries, US states and ZIP codes as lenders write them, and says whether an address can be mailed.

Stored details keep the lender's own spelling, so all of this happens when they are used.
"""

import gettext
import re
import unicodedata
from collections.abc import Iterable
from functools import cache

import i18naddress
import pycountry
from babel import Locale, UnknownLocaleError
from babel.core import get_global

from notices import law
from notices.core.errors import Hold
from notices.core.holds import HoldCause
from scoring.tables import is_blank_field
from scoring.zip_codes import zip_code

# The Postal Service treats these as states.
TERRITORIES = {"AS", "FM", "GU", "MH", "MP", "PR", "PW", "VI"}
# Real ZIP codes that lie outside their state's prefixes, according to the zipcodes package.
ACROSS_A_BORDER = {("MD", "20588"), ("VA", "20598"), ("MO", "72643"), ("TX", "73960")}


def country_code(country: str) -> str | None:
    """The ISO code for a country's name or code. A blank is the US, and an unknown name is None."""
    if not country:
        return "US"
    name = "" if is_blank_field(country) and country != "NA" else _plain(country)  # N/A is not Namibia
    return _countries().get(name) or _countries_in_their_own_language().get(name)


def us_state(*, country: str, state: str, postal_code: str) -> str:
    """The two-letter code of the US state or territory, or nothing for an address abroad.

    Where the country is in doubt, the state still counts, so that its earlier deadline is not lost.
    """
    nation, code = country_code(country), _states().get(_plain(state), "")
    if nation in TERRITORIES:
        return code or nation
    return code if nation in ("US", None) or is_zip_of(code, zip_code(postal_code)) else ""


def is_in_us(country: str) -> bool:
    return country_code(country) in ("US", *TERRITORIES)


def is_zip_of(state: str, code: str) -> bool:
    if not (state and code):
        return False
    return bool(re.match(_zip_prefixes()[state], code)) or (state, code[:5]) in ACROSS_A_BORDER


def check_us_address(*, country: str, state: str, postal_code: str) -> str:
    """Return the ZIP code as it should print, or nothing for an address abroad. Raise a Hold for a fault.

    A hold's message is not encrypted, so none of these quotes the address.
    """
    if country_code(country) is None:
        raise Hold(
            HoldCause.NO_ADDRESS,
            "The applicant's country is not recognised. Give its name or ISO code, or none for the US.",
        )
    code, printed = us_state(country=country, state=state, postal_code=postal_code), zip_code(postal_code)
    if not is_in_us(country):
        if code:
            raise Hold(
                HoldCause.NO_ADDRESS, "The applicant has a US state and ZIP code, but a foreign country."
            )
        return ""
    if not printed:
        raise Hold(
            HoldCause.NO_ADDRESS, "The applicant's ZIP code must have five digits, or nine for a ZIP+4."
        )
    if not is_zip_of(code, printed):
        raise Hold(HoldCause.NO_ADDRESS, "The applicant's ZIP code does not belong to their state.")
    return printed


def is_placeholder(text: str) -> bool:
    """Whether part of an address only stands for a blank, as NULL, N/A or a dash does."""
    return is_blank_field(text) or is_blank_field(_plain(text)) or _plain(text) == "unknown"


def _plain(name: str) -> str:
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))
    return letters.zfill(3) if letters.isdigit() else letters


def _with_spanish(domain: str, names: Iterable[tuple[str, str]]) -> dict[str, str]:
    spanish = gettext.translation(domain, pycountry.LOCALES_DIR, ["es"]).gettext
    return {_plain(text): code for name, code in names for text in (name, spanish(name))}


@cache
def _countries() -> dict[str, str]:
    names, codes = [], {"uk": "GB", "eeuu": "US", "eua": "US", "usvi": "VI"}
    for country in pycountry.countries:
        code = country.alpha_2
        codes |= {_plain(text): code for text in (code, country.alpha_3, country.numeric)}
        names += [(text, code) for kind, text in country if kind.endswith("name")]
        names += [(Locale(language).territories[code], code) for language in ("en", "es")]
    nations = (part for part in pycountry.subdivisions.get(country_code="GB") if not part.parent_code)
    names += [(nation.name.partition(" [")[0], "GB") for nation in nations]
    names += [("Great Britain", "GB"), ("Turkey", "TR"), ("Kosovo", "XK")]
    known = _with_spanish("iso3166-1", names)
    return known | {f"the{name}": code for name, code in known.items()} | codes


@cache
def _countries_in_their_own_language() -> dict[str, str]:
    """Such as Deutschland. It loads a hundred locales, so it is asked last."""
    names = {}
    for code, languages in get_global("territory_languages").items():
        for language in (name for name, use in languages.items() if use["official_status"]):
            try:
                names[_plain(Locale(language).territories[code])] = code
            except (UnknownLocaleError, KeyError):
                continue
    return names


@cache
def _states() -> dict[str, str]:
    names = [(part.name, part.code[3:]) for part in pycountry.subdivisions.get(country_code="US")]
    names += [(text, code) for code, name in law.STATES.items() for text in (code, f"US-{code}", name)]
    return _with_spanish("iso3166-2", ((name, code) for name, code in names if code in law.STATES))


@cache
def _zip_prefixes() -> dict[str, str]:
    rules = i18naddress.load_validation_data("us")
    return {code: rules[f"US/{code}"]["zip"] for code in law.STATES}
