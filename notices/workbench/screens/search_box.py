"""The search box on every page, for a reference, a person or a phrase."""

import secrets
from dataclasses import dataclass, field
from datetime import timedelta

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect

from notices import law
from notices.audit.search import applications_of_person, log_person_search, person_digest
from notices.core.encrypted_cache import EncryptedEntry
from notices.core.rights import Right, may
from notices.decisions.models import Decision
from notices.decisions.models.decision import last_decision
from notices.decisions.references import applications_named, in_any_spelling
from notices.delivery.attention import Attention
from notices.wording import coverage
from notices.workbench.pages import page
from notices.workbench.routing import Visit, link, screen
from notices.workbench.screens.decisions.listing import page_of

KEPT_FOR = timedelta(hours=1)


class SearchForm(forms.Form):
    text = forms.CharField(
        max_length=200,
        error_messages={
            "required": "Type a reference, a whole name, an email address or words from a phrase.",
            "max_length": "Search for at most 200 characters.",
        },
    )


@dataclass(frozen=True)
class LibraryHit:
    text: str
    place: str
    url: str
    is_exact: bool


@dataclass
class Hits:
    library: list[LibraryHit]
    by_reference: list[int] = field(default_factory=list)  # applications' ids
    by_person: list[int] = field(default_factory=list)
    has_refused_row: bool = False

    @property
    def applications(self) -> set[int]:
        return {*self.by_reference, *self.by_person}


@screen("find/", Right.VIEW, post=Right.VIEW)
def find(request: Visit) -> HttpResponse:
    if request.method != "POST":
        text = _kept(request, request.GET.get("search", "")).get()
        return _results(request, text) if text else _ask_again(request, "A search is kept for an hour.")
    form = SearchForm(request.POST)
    if not form.is_valid():
        return _ask_again(request, str(form.errors["text"][0]))
    text = " ".join(form.cleaned_data["text"].split())
    hits = _search(request, text)
    if url := _only_hit(request, hits):
        _log(request, text, hits)
        return redirect(url)
    # Any text may be a name, so the address of its results holds only a random token.
    token = secrets.token_hex(8)
    _kept(request, token).set(text, KEPT_FOR)
    return redirect(link(request, "find", search=token))


def _kept(request: Visit, token: str) -> EncryptedEntry:
    return EncryptedEntry(f"search {request.user.pk} {request.creditor.pk} {token}")


def _ask_again(request: Visit, why: str) -> HttpResponse:
    return page(request, "admin/refusal.html", title="Search again", text=why, symbol="search")


def _results(request: Visit, text: str) -> HttpResponse:
    hits = _search(request, text)
    _log(request, text, hits)
    return page(
        request,
        "admin/search_results.html",
        title="Search results",
        hits=hits,
        rows=page_of(request, Decision.objects.filter(application__in=hits.applications)),
        who=hits.by_person and person_digest(text),
        # The box keeps the words so that they can be corrected, but never repeats an applicant's name.
        searched="" if hits.by_person else text,
    )


def _sees_decisions(request: Visit) -> bool:
    return may(request.user, Right.VIEW_DECISIONS, request.creditor.pk)


def _search(request: Visit, text: str) -> Hits:
    creditor, library = request.creditor, _in_library(request, text.casefold())
    if not _sees_decisions(request):
        return Hits(library)
    return Hits(
        library,
        by_reference=list(applications_named(creditor, text).values_list("pk", flat=True)),
        by_person=applications_of_person(creditor, person_digest(text)),
        has_refused_row=Attention(creditor, request.now)
        .refused_rows()
        .filter(in_any_spelling([text]))
        .exists(),
    )


def _in_library(request: Visit, words: str) -> list[LibraryHit]:
    hits = []
    for reason in request.creditor.reasons.offered().order_by("name"):
        names = [reason.name.casefold(), reason.code.casefold()]
        if any(words in name for name in names):
            url = link(request, "reason", reason.pk)
            hits.append(LibraryHit(reason.name, f"The reason {reason.code}", url, words in names))
    for _, entry in sorted(coverage.entries(request.creditor, request.now).items()):
        wordings = filter(None, (entry.in_use, entry.newest))
        texts = (getattr(wording, part) for wording in wordings for part in coverage.PARTS)
        if text := next((text for text in texts if words in " ".join(text.casefold().split())), None):
            phrase = entry.phrase
            place = f"{phrase.reason} · {law.LANGUAGES[phrase.language]} · {phrase.situation_label}"
            url = link(request, "phrase", phrase.pk)
            hits.append(LibraryHit(text, place, url, words == text.casefold()))
    return hits


def _only_hit(request: Visit, hits: Hits) -> str | None:
    """The address of the one thing that the whole text names. Words that only occur in others don't count."""
    exact = [hit.url for hit in hits.library if hit.is_exact]
    if len(exact) + len(hits.applications) != 1 or hits.has_refused_row:
        return None
    decisions = Decision.objects.filter(application__in=hits.applications).defer("sealed").order_by("pk")
    return exact[0] if exact else link(request, "decision", last_decision(list(decisions)).pk)


def _log(request: Visit, text: str, hits: Hits) -> None:
    """Text that finds nothing is logged too, since it may show that a person never applied."""
    is_something_else = hits.by_reference or hits.library or hits.has_refused_row
    if _sees_decisions(request) and (hits.by_person or not is_something_else):
        digest = person_digest(text)
        log_person_search(creditor=request.creditor, digest=digest, by=request.user, now=request.now)
