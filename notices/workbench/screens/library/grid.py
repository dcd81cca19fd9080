"""The coverage grid: every reason by situation by language."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django import forms
from django.http import HttpResponse

from notices import law
from notices.core.rights import Right
from notices.credit_models.mappings import live_uses
from notices.lenders.models import CreditorProfile
from notices.wording import coverage, starter
from notices.wording.coverage import SITUATIONS, PhraseEntry
from notices.wording.library import is_outdated, name_key
from notices.wording.models import Reason
from notices.wording.models.wording import ANY, situation_label
from notices.workbench.pages import page
from notices.workbench.routing import Menu, Visit, link, screen

MARKS = {
    "approved": ("Approved", "good"),
    "scheduled": ("Scheduled", "info"),
    "submitted": ("Submitted", "warn"),
    "draft": ("Draft", "info"),
    "rejected": ("Sent back", "bad"),
    "retired": ("Retired", ""),
    "missing": ("Missing", "bad"),
}


class FilterForm(forms.Form):
    show = forms.ChoiceField(
        required=False,
        choices=[
            ("", "All reasons"),
            ("live", "Used by a live model"),
            ("gaps", "Without approved wording"),
            ("open", "With an open draft"),
        ],
    )


@dataclass(frozen=True)
class Cell:
    name: str
    url: str
    text: str
    tone: str
    is_optional_gap: bool  # the any-value wording stands in for it
    has_change: bool


@dataclass(frozen=True)
class Line:
    reason: Reason
    models: list[str]
    cells: list[Cell]
    entries: list[PhraseEntry]
    has_gap: bool

    @property
    def others(self) -> int:
        return sum(entry.phrase.situation not in SITUATIONS for entry in self.entries)

    @property
    def is_open(self) -> bool:
        return any(entry.proposal for entry in self.entries)

    def matches(self, *, show: str = "") -> bool:
        return bool({"live": self.models, "gaps": self.has_gap, "open": self.is_open}.get(show, True))


def offered_languages(request: Visit) -> list[str]:
    profile = CreditorProfile.current(request.creditor, request.now)
    return profile.languages if profile else ["en"]


@screen("library/", Right.VIEW, menu=Menu("Library", "Reasons and wording", "menu_book", order=0))
def library(request: Visit) -> HttpResponse:
    entries = coverage.entries(request.creditor, request.now)
    uses = live_uses(request.creditor, request.now)
    offered = offered_languages(request)
    worded = {language for _, language, _ in entries}
    languages = [code for code in law.LANGUAGES if code in offered or code in worded]
    by_reason: dict[str, dict[tuple[str, str], PhraseEntry]] = defaultdict(dict)
    for (code, language, situation), entry in entries.items():
        by_reason[code][language, situation] = entry

    lines = [
        _line(request, reason, by_reason[reason.code], languages, offered, list(uses.get(reason.code, ())))
        for reason in request.creditor.reasons.offered()
    ]
    names = Counter(name_key(line.reason.name) for line in lines)
    form = FilterForm(request.GET)
    shown = [line for line in lines if line.matches(**(form.cleaned_data if form.is_valid() else {}))]
    groups = {
        name: [line for line in shown if line.reason.category == key]
        for key, name in starter.CATEGORIES.items()
    }
    return page(
        request,
        "admin/library/grid.html",
        title="Reasons and wording",
        lead="Each reason needs approved any-value wording. High, low and blank wording is optional.",
        form=form,
        groups={name: group for name, group in groups.items() if group},
        languages=[law.LANGUAGES[code] for code in languages],
        situations=[situation.capitalize() for situation in SITUATIONS],
        namesakes=[line.reason for line in lines if names[name_key(line.reason.name)] > 1],
        removed=request.creditor.reasons.exclude(removed_at=None),
        total=len(lines),
        live=sum(bool(line.models) for line in lines),
        gaps=sum(line.has_gap for line in lines),
        open=sum(line.is_open for line in lines),
        outdated=sum(map(is_outdated, entries.values())),
        starter_drafts=sum(bool(e.proposal and not e.proposal.last_author_id) for e in entries.values()),
    )


def _line(
    request: Visit,
    reason: Reason,
    entries: dict[tuple[str, str], PhraseEntry],
    languages: list[str],
    offered: list[str],
    models: list[str],
) -> Line:
    cells = []
    for language in languages:
        for situation in SITUATIONS:
            entry = entries.get((language, situation))
            text, tone = MARKS[entry.status if entry else "missing"]
            cells.append(
                Cell(
                    name=f"{reason} ({law.LANGUAGES[language]}, {situation_label(situation).lower()})",
                    url=link(request, "phrase", entry.phrase.pk)
                    if entry
                    else link(request, "new_phrase", reason.pk, language=language, situation=situation),
                    text=text,
                    tone=tone,
                    is_optional_gap=text == "Missing" and (situation != ANY or language not in offered),
                    has_change=bool(entry and entry.in_use and (entry.proposal or entry.scheduled)),
                )
            )
    general = [entries.get((language, ANY)) for language in offered]
    return Line(reason, models, cells, list(entries.values()), not all(e and e.in_use for e in general))
