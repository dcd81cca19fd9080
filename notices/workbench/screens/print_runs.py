"""Paper: start a run, download it, and record its hand-over, its mailing and any returns."""

from typing import Any

from django import forms
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from notices.core import access, masking
from notices.core.rights import Right
from notices.decisions.references import applications_named
from notices.delivery import print_files
from notices.delivery.attention import Attention
from notices.delivery.channels import paper
from notices.delivery.models import PrintItem, PrintRun
from notices.letters.models import NoticeStatus, State
from notices.workbench.pages import confirm, done, download, log_view, page, posted, refusals
from notices.workbench.pagination import number, paged
from notices.workbench.routing import Menu, Visit, link, screen
from notices.workbench.screens.decisions.actions import SendingCorrectionForm
from notices.workbench.templatetags.workbench import day

FILES = {"pdf": (print_files.run_pdf, "application/pdf"), "zip": (print_files.run_zip, "application/zip")}


class HandOverForm(forms.Form):
    to = forms.CharField(label="Handed to", max_length=80, help_text="The mail room or the mailing house.")
    despite_changes = forms.BooleanField(
        label="The run has already left with the letters that should have been taken out",
        required=False,
        help_text="Each one that changed gets a correction, which waits for you to confirm it.",
    )


class SearchForm(forms.Form):
    reference = forms.CharField(label="Find the run of a reference", max_length=80, required=False)


class MailedForm(forms.Form):
    mailed_date = forms.DateField(label="Mailed on", widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))


@screen(
    "print-runs/",
    Right.VIEW_DECISIONS,
    post=Right.OPERATE,
    menu=Menu("Work", "Print runs", "print", order=50),
)
def print_runs(request: Visit) -> HttpResponse:
    if request.method == "POST":
        run = paper.start_run(creditor=request.creditor, by=request.user, now=request.now)
        return done(request, f"{run} is ready to download.", "print_run", run.pk)
    only_slow = request.GET.get("show") == "unmailed"
    runs = (
        Attention(request.creditor, request.now).unmailed_runs()
        if only_slow
        else request.creditor.print_runs.all()
    )
    runs = runs.select_related("started_by")
    search = SearchForm(request.GET)
    if search.is_valid() and (reference := search.cleaned_data["reference"]):
        items = PrintItem.objects.filter(
            notice__application__in=applications_named(request.creditor, reference)
        )
        runs = runs.filter(pk__in=items.values("run"))
    rows = paged(request, runs)
    kept = PrintItem.objects.filter(run__in=rows.rows, pulled_at=None).values("run").order_by("run")
    sizes = dict(kept.annotate(letters=Count("pk")).values_list("run", "letters"))
    ready, waiting = paper.printable(request.creditor), Attention(request.creditor, request.now).to_print()
    # Counted from the few that changed, since asking it of each waiting letter takes far longer.
    unpaused = NoticeStatus.objects.filter(creditor=request.creditor, state=State.TO_PRINT).unpaused()
    number_ready = unpaused.count() - unpaused.filter(application__work__due_at__isnull=False).count()
    return page(
        request,
        "admin/print_runs/list.html",
        title="Print runs",
        lead="A paper notice counts as sent on the day it is mailed, not the day it is printed.",
        rows=rows,
        runs=[(run, sizes.get(run.pk, 0)) for run in rows],
        search=search,
        only_slow=only_slow,
        ready=number_ready,
        not_ready=waiting.count() - number_ready,
        first_deadline=ready.order_by("deadline").values_list("deadline", flat=True).first(),
        max_letters=paper.MAX_LETTERS,
    )


@screen("print-runs/<int:pk>/", Right.VIEW_DECISIONS, under="print_runs")
def print_run(request: Visit, pk: int) -> HttpResponse:
    run = _run(request, pk)
    items = list(run.items.select_related("notice__application", "notice__applicant", "notice__status"))
    is_unmailed = run.stage in PrintRun.UNMAILED
    readable = run.kept.filter(letter__key__wrapped__isnull=False)
    to_mail = readable.select_related("letter__key").defer("letter__sealed_pdf") if is_unmailed else ()
    if to_mail:  # their addresses are read, to say which need an envelope of their own
        log_view(request, run, **access.of_applications({item.letter.application_id for item in to_mail}))
    with masking.lifted():
        to_address = [item.position for item in to_mail if not print_files.fits_window(item)]
    is_printed = is_unmailed and run.stage != PrintRun.Stage.STARTED
    return page(
        request,
        "admin/print_runs/run.html",
        title=str(run),
        run=run,
        items=items,
        letters=sum(item.pulled_at is None for item in items),
        is_unmailed=is_unmailed,
        to_address=to_address,
        to_take_out=set(paper.to_take_out(run).values_list("position", flat=True)) if is_printed else (),
    )


@screen("print-runs/<int:pk>/download/", Right.OPERATE, post=Right.OPERATE, under="print_runs")
def download_run(request: Visit, pk: int) -> HttpResponse:
    """By POST, because from the first download on the letters may exist on paper."""
    run, form = _run(request, pk), request.POST.get("form", "")
    if form not in FILES:
        return redirect(link(request, "print_run", pk))
    make, content_type = FILES[form]
    return download(make(run=run, by=request.user, now=request.now), f"print-run-{pk}.{form}", content_type)


@screen("print-runs/<int:pk>/hand-over/", Right.OPERATE, post=Right.OPERATE, under="print_runs")
def hand_over_run(request: Visit, pk: int) -> HttpResponse:
    run, form = _run(request, pk), HandOverForm(posted(request))
    if not paper.to_take_out(run).exists():
        del form.fields["despite_changes"]
    if form.is_valid():
        with refusals(form):
            paper.hand_over(run=run, **form.cleaned_data, by=request.user, now=request.now)
            return done(request, "Hand-over recorded. The clocks run until it is mailed.", "print_run", pk)
    lead = "After this the run can no longer be abandoned."
    return _ask(request, run, "Record the hand-over", lead=lead, form=form)


@screen("print-runs/<int:pk>/mailed/", Right.OPERATE, post=Right.OPERATE, under="print_runs")
def mail_run(request: Visit, pk: int) -> HttpResponse:
    run, form = _run(request, pk), MailedForm(posted(request), initial={"mailed_date": request.today})
    if form.is_valid():
        with refusals(form):
            paper.record_mailed(run=run, **form.cleaned_data, by=request.user, now=request.now)
            return done(request, "Mailing recorded. The letters count as sent.", "print_run", pk)
    lead = "Give the day on which the letters entered the mail. It stops their clocks."
    return _ask(request, run, "Record the mailing", lead=lead, form=form)


@screen("print-runs/<int:pk>/correct/", Right.OPERATE, post=Right.OPERATE, under="print_runs")
def correct_run(request: Visit, pk: int) -> HttpResponse:
    run = _run(request, pk)
    if request.method != "POST" and not run.mailed_date:
        return redirect(link(request, "print_run", pk))
    form = SendingCorrectionForm(posted(request), initial={"recorded_date": run.mailed_date})
    if form.is_valid():
        with refusals(form):
            paper.correct_mailing(
                run=run,
                recorded_date=form.cleaned_data["recorded_date"],
                mailed_date=form.cleaned_data["true_date"],
                note=form.cleaned_data["note"],
                by=request.user,
                now=request.now,
            )
            return done(request, "The record is corrected.", "print_run", pk)
    lead = "If the run has not been mailed, its letters' clocks run again until you record the mailing."
    return _ask(request, run, "Correct the mailing", lead=lead, form=form)


@screen("print-runs/<int:pk>/abandon/", Right.OPERATE, post=Right.OPERATE, under="print_runs")
def abandon_run(request: Visit, pk: int) -> HttpResponse:
    run = _run(request, pk)
    if request.method == "POST":
        paper.abandon_run(run=run, by=request.user, now=request.now)
        return done(request, "The run is abandoned, and its letters wait for the next.", "print_runs")
    lead = "Destroy any copies and files first. The letters go into a later run."
    return _ask(request, run, "Abandon the run", lead=lead, danger=True)


@screen("print-runs/<int:pk>/take-out/<int:position>/", Right.OPERATE, post=Right.OPERATE, under="print_runs")
def take_out_letter(request: Visit, pk: int, position: int) -> HttpResponse:
    run = _run(request, pk)
    item = get_object_or_404(run.kept, position=position)
    if request.method == "POST":
        paper.pull_letters(run=run, items=run.items.filter(pk=item.pk), by=request.user, now=request.now)
        return done(request, f"Letter {position} is out of the run.", "print_run", pk)
    lead = "Confirm only once any paper copy is destroyed. If the notice is still owed, it goes out again."
    return _ask(request, run, "Take the letter out", item, lead=lead, danger=True)


@screen("print-runs/<int:pk>/take-out/", Right.OPERATE, post=Right.OPERATE, under="print_runs")
def take_out_marked(request: Visit, pk: int) -> HttpResponse:
    run = _run(request, pk)
    if request.method == "POST":
        # Those that the officer was shown, since more may have changed while the page was open.
        shown = [position for position in map(number, request.POST.get("letters", "").split()) if position]
        items = run.items.filter(position__in=shown[: paper.MAX_LETTERS])
        paper.pull_letters(run=run, items=items, by=request.user, now=request.now)
        return done(request, "The marked letters are out of the run.", "print_run", pk)
    marked = [str(position) for position in paper.to_take_out(run).values_list("position", flat=True)]
    return confirm(
        request,
        title="Take the marked letters out",
        lead="Confirm only once their paper copies are destroyed. Notices that are still owed go out again.",
        facts={"Print run": pk, "Letters numbered": ", ".join(marked) or "None"},
        hidden={"letters": " ".join(marked)},
        button="Take them out",
        back=link(request, "print_run", pk),
        danger=True,
    )


@screen("print-runs/<int:pk>/returned/<int:position>/", Right.OPERATE, post=Right.OPERATE, under="print_runs")
def return_letter(request: Visit, pk: int, position: int) -> HttpResponse:
    run = _run(request, pk)
    item = get_object_or_404(run.kept, position=position)
    if request.method == "POST":
        paper.record_returned(item=item, by=request.user, now=request.now)
        return done(request, f"Letter {position} is recorded as returned.", "print_run", pk)
    lead = "It still counts as sent. If you learn a new address, record it and reissue the notice."
    return _ask(request, run, "Record the return", item, lead=lead)


def _run(request: Visit, pk: int) -> PrintRun:
    return get_object_or_404(request.creditor.print_runs, pk=pk)


def _ask(
    request: Visit, run: PrintRun, action: str, item: PrintItem | None = None, **more: Any
) -> HttpResponse:
    facts: dict[str, object] = {"Print run": run.pk}
    facts |= (
        {"Letter": item.position, "Reference": item.notice.application}
        if item
        else {"Letters": run.kept.count()}
    )
    if run.mailed_date:
        facts["Recorded as mailed"] = day(run.mailed_date)
    return confirm(
        request, title=action, button=action, back=link(request, "print_run", run.pk), facts=facts, **more
    )
