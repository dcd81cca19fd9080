"""Decides when two spellings name the same attribute or group."""

import re
import unicodedata

# Short forms of the categories in Regulation C's Appendix B, by the attribute under which they are certain.
_SEXES = {"f": "female", "m": "male"}
_ORIGINS = {
    **dict.fromkeys(["black", "african american"], "black or african american"),
    **dict.fromkeys(["hispanic", "latino"], "hispanic or latino"),
    **dict.fromkeys(["not hispanic", "non hispanic", "non hispanic or latino"], "not hispanic or latino"),
    "american indian or alaskan native": "american indian or alaska native",
    "native hawaiian or pacific islander": "native hawaiian or other pacific islander",
}
_SHORT_FORMS = {
    **dict.fromkeys(["sex", "gender"], _SEXES),
    **dict.fromkeys(["race", "ethnicity", "race or ethnicity", "race ethnicity", "estimated race"], _ORIGINS),
}


def name_key(name: str) -> str:
    """Case, spacing and joining marks do not count. Signs do, since <25, >25 and 25+ are three groups."""
    text = unicodedata.normalize("NFKC", name).casefold()
    text = re.sub(r"(?<=\w)\s*[-_\u2010-\u2015]\s*(?=\w)", " ", text)
    return " ".join(text.replace("/", " or ").replace("&", " and ").split())


def group_key(attribute: str, group: str) -> str:
    key = name_key(group)
    return _SHORT_FORMS.get(name_key(attribute), {}).get(key, key)
