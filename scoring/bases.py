"""The names and values by which lenders' own data gives away a prohibited basis."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Basis:
    """`names` and `values` are patterns of whole words, in which a space may also be left out."""

    code: str
    label: str
    rule: str
    names: str
    values: str = ""


_PROHIBITED = "Regulation B does not allow it to be considered"
_BASES = (
    Basis(
        "race",
        "race or color",
        _PROHIBITED,
        r"race|racial|raza|minority|skin (colou?r|tone)|^colou?r$|bisg|african american"
        r"|(is|pct) (black|white|asian)",
        r"african american|caucasian|asian|american indian|native american|pacific islander",
    ),
    Basis(
        "religion",
        "religion",
        _PROHIBITED,
        r"religio\w+|faith|creed|church|konfession",
        r"christian|catholic|protestant|muslim|islam|jewish|hindu|buddhist|sikh|atheist",
    ),
    Basis(
        "national_origin",
        "national origin",
        "Regulation B does not allow it to be considered; immigration status may be, though some states "
        "forbid that",
        r"ethnic\w*|hispanic|latin[oax]|nationality|(national|country of) origin|ancestry"
        r"|foreign (worker|born|national)|gastarb\w*|(birth|native|origin) (country|place)"
        r"|(country|place) of birth|citizen\w*|immigra\w+|language",
        r"hispanic|latin[oax]|foreign (born|worker|national)|non citizen",
    ),
    Basis(
        "sex",
        "sex",
        _PROHIBITED,
        r"sexo?|\w*gender|geschlecht|(fe)?male|wom[ae]n|famges|salutation|honorific|sexual orientation",
        r"(fe)?male|wom[ae]n|non binary|mrs|mannlich|weiblich",
    ),
    Basis(
        "marital_status",
        "marital status",
        _PROHIBITED,
        r"\w*marital\w*|marriage|(un)?married|divorced?|widow\w*|(has|with) spouse|^spouse$|famges"
        r"|familienstand|(personal|family|civil|relationship|mar) stat(us)?|estado civil",
        r"(un)?married|marriage|divorced|widow\w*|husband|wife",
    ),
    Basis(
        "age",
        "the applicant's age",
        "Age may be scored only in an empirically derived, demonstrably and statistically sound system",
        r"age|age (years|yrs|band|group)|alter|edad|dob|yob|birth|birth (date|day|year)|year born|elderly"
        r"|senior citizen",
    ),
    Basis(
        "public_assistance",
        "income from public assistance",
        "Regulation B does not allow a scoring system to consider it",
        r"(public|government|govt|social) (assistance|benefits?)|welfare|tanf|ssi|ssdi|food stamps?|medicaid"
        r"|snap (benefits?|recipient|income)|^snap$|section 8|(unemployment|disability) (benefits?|income)",
        r"public assistance|welfare|tanf|ssi|ssdi|food stamps?",
    ),
    Basis(
        "consumer_rights",
        "the exercise of rights under the Consumer Credit Protection Act",
        _PROHIBITED,
        r"(fcra|fcba|billing|bureau|credit) disputes?|disputes? filed|cfpb complaints?",
    ),
    Basis(
        "childbearing",
        "childbearing or familial status",
        "Regulation B bars assumptions about childbearing, and the Fair Housing Act protects families",
        r"pregnan\w+|(maternity|paternity|parental) leave|children|kids|childbearing|familial",
        r"pregnant|(maternity|paternity|parental) leave",
    ),
    Basis(
        "telephone_listing",
        "a telephone listing in the applicant's name",
        "Regulation B allows asking whether the home has a telephone, but not whose name it is listed in",
        r"^telef\w*$|^telephone$|(tele)?phone list(ed|ing)|listed (tele)?phone",
    ),
    Basis(
        "proxy",
        "a common stand-in for race or national origin",
        "It is not itself a prohibited basis, but using it as a proxy for one is unlawful",
        r"zip|zip code|post(al)? code|census (tract|block)|surname|(first|last) name",
    ),
)
_PERSON = r"(applicant|borrower|customer|cust|client|person|member|owner|holder|app|derived|is)"
_THINGS_WITH_AN_AGE = (
    r"acc(oun)?ts?|trades?|trade lines?|tl|lines?|cl|credit|file|history|bureau|loans?|cards?|mortgage"
    r"|rev(olving)?|debt|oldest|newest|youngest|avg|average|inquiry|inq|delinq\w*|derog\w*|collections?"
    r"|bankruptcy|invoices?|vehicle|car|auto|property|home|house|building|collateral|asset|equipment"
    r"|business|company|firm|e mail|phone|device|domain|address|relationship|job|employment"
)


def _words(text: str) -> str:
    """`ApplicantAge2` and `applicant_age_2` both give `applicant age 2`."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", plain)).lower()


def _has(pattern: str, words: str) -> bool:
    return bool(pattern and re.search(rf"\b(?:{pattern.replace(' ', ' ?')})\b", words))


def look_alikes(name: str, categories: Iterable[str]) -> Iterator[tuple[Basis, str]]:
    """Each basis that the field resembles, with the clue in plain words."""
    words = _words(name)
    values = {_words(value): value for value in categories}
    for basis in _BASES:
        named = _has(f"{_PERSON}?(?:{basis.names})(?:cd|code|flag|ind)?", words)
        if named and basis.code == "age":
            of_a_thing = _has(_THINGS_WITH_AN_AGE, words) and not _has(f"{_PERSON} age|dob|birth", words)
            named = not of_a_thing and not _has("country|place", words)
        telling = [value for spelling, value in values.items() if _has(basis.values, spelling)]
        if named:
            yield basis, "its name"
        elif telling:
            yield basis, f'its value "{telling[0]}"'
        elif basis.code == "sex" and {"m", "f"} <= set(values) <= {
            "m",
            "f",
            "x",
            "u",
            "o",
            "xna",
            "unknown",
            "",
        }:
            yield basis, "its values M and F"
