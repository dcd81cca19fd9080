"""Finds the sent notices that used a version of a phrase or a model, and reissues them."""

from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponse
from django.template.defaultfilters import pluralize

from notices.core.errors import Refused
from notices.core.rights import Right
from notices.letters import notice_actions
from notices.letters.models import NoticeStatus, PrintedWording
from notices.letters.returns import at_returned_address
from notices.wording.models import Wording
from notices.workbench.batches import Batch, chosen, listed, previewed
from notices.workbench.pages import done, page
from notices.workbench.pagination import paged
from notices.workbench.routing import Menu, Visit, opens, screen

AT_ONCE = 2000  # so that one request ends well within a server's time limit


class WordingChoice(forms.ModelChoiceField[Wording]):
    def label_from_instance(self, wording: Wording) -> str:
        return f"{wording.phrase}, version {wording.number}"


class Finder(forms.Form):
    def __init__(self, request: Visit) -> None:
        super().__init__(request.GET)
        self.sent = notice_actions.correctable(NoticeStatus.objects.filter(creditor=request.creditor))
        printed = Wording.objects.filter(
            Exists(PrintedWording.objects.filter(wording=OuterRef("pk"))),
            phrase__reason__creditor=request.creditor,
        )
        printed = printed.select_related("phrase__reason").order_by(
            "phrase__reason__name", "phrase", "number"
        )
        models = request.creditor.model_versions.order_by("label")
        optional: dict[str, Any] = {"required": False, "empty_label": "Any"}
        self.fields["phrase"] = WordingChoice(printed, label="Version of a phrase", **optional)
        self.fields["model"] = forms.ModelChoiceField(models, label="Version of a model", **optional)
        self.fields["notice"] = forms.ModelChoiceField(self.sent, **optional)

    @property
    def choices(self) -> forms.Form:
        """The form on the page. It omits a Reissue button's one notice, so a new search covers all."""
        form = forms.Form(self.data)
        form.fields = {name: self.fields[name] for name in ("phrase", "model")}
        return form

    def found(self) -> QuerySet[NoticeStatus] | None:
        if not self.is_valid() or not any(self.cleaned_data.values()):
            return None
        statuses = self.sent
        if wording := self.cleaned_data["phrase"]:
            statuses = statuses.filter(pk__in=wording.printings.values("letter__notice"))
            statuses = statuses.filter(Exists(wording.printings.filter(letter=OuterRef("letter"))))
        if model := self.cleaned_data["model"]:
            statuses = statuses.filter(reason_set__model_mapping__model_version=model)
        if one := self.cleaned_data["notice"]:
            statuses = statuses.filter(pk=one.pk)
        return statuses


@screen(
    "corrections/",
    Right.VIEW_DECISIONS,
    post=Right.OPERATE,
    menu=Menu("Work", "Corrections", "history_edu", 90),
)
def corrections(request: Visit) -> HttpResponse:
    form = Finder(request)
    found = form.found()
    context: dict[str, Any] = {}
    if found is not None:
        uncorrected = notice_actions.reissuable(found).filter(application__key__wrapped__isnull=False)
        batch = Batch(uncorrected.filter(pk__in=uncorrected.order_by("pk").values("pk")[:AT_ONCE]))
        if request.method == "POST":
            return _reissue(request, batch)
        rows = paged(request, listed(found).select_related("application__key"), size=5)
        shown = chosen(request, rows)
        wording = form.cleaned_data["phrase"]
        context = {
            "batch": batch,
            "returned": at_returned_address(batch.statuses) if opens(request, "contact") else [],
            "total": found.count(),
            "uncorrected": uncorrected.count(),
            "rows": rows,
            "open": set(uncorrected.filter(pk__in=[row.pk for row in rows]).values_list("pk", flat=True)),
            "still_in_use": wording
            if wording and wording == Wording.current(wording.phrase, request.now)
            else None,
        }
        if shown and shown.application.key.wrapped:
            context |= {"shown": shown, "prepared": previewed(request, shown)}
    return page(
        request,
        "admin/notices/corrections.html",
        title="Corrections",
        lead="Find the sent notices that a fault reached, and send each a new one. The originals are kept.",
        form=form.choices,
        one=form.cleaned_data.get("notice"),
        not_sent="notice" in form.errors,
        **context,
    )


def _reissue(request: Visit, batch: Batch) -> HttpResponse:
    statuses = batch.as_seen(request)
    if "same_address" not in request.POST and at_returned_address(statuses):
        raise Refused(
            "The post returned a letter from an address here. Change it, or tick the box to use it."
        )
    opened = len(notice_actions.reissue(statuses=statuses, by=request.user, now=request.now))
    message = f"Opened {opened:,} corrected notice{pluralize(opened)}."
    if opened < batch.size:
        message += f" Left out {batch.size - opened:,} whose decision has since been replaced."
    return done(
        request, message, "corrections", **{name: request.GET.get(name) for name in Finder(request).fields}
    )
