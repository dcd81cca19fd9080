"""Many new phrases, laid out to be read: by reason, and with no sentence shown twice."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from notices import law
from notices.wording.models import Wording
from notices.wording.models.wording import ANY, situation_label

LABELS = {"education": "Why it matters", "action": "What to do", "target": "With a target"}


@dataclass(frozen=True)
class PhraseLine:
    language: str
    label: str
    statement: str
    parts: dict[str, str]


def phrase_lines(phrases: Mapping[tuple[str, str], Mapping[str, Any]]) -> list[PhraseLine]:
    """One reason's phrases, by language and situation. A part of the any-value one shows only there."""
    lines = []
    for language, situation in sorted(phrases, key=lambda key: (key[0], key[1] != ANY, key[1])):
        content = phrases[language, situation]
        general = {} if situation == ANY else phrases.get((language, ANY), {})
        parts = {
            label: content[name]
            for name, label in LABELS.items()
            if content[name] not in ("", general.get(name))
        }
        if content["direction"]:
            parts["Printed only if it helps to move the value"] = Wording.Direction(
                content["direction"]
            ).label
        label = [law.LANGUAGES[language]] * (language != "en") + [situation_label(situation)] * (
            situation != ANY
        )
        lines.append(PhraseLine(language, ", ".join(label), content["statement"], parts))
    return lines
