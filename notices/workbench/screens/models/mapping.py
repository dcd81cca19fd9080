"""Mapping a model's inputs to reasons, and showing a mapping to its approver."""

from collections import defaultdict
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string

from notices.core import approvals
from notices.core.errors import Refused
from notices.core.models import Proposal
from notices.core.rights import Right
from notices.credit_models import mapping_rows, mappings, predecessors
from notices.credit_models.models import ModelMapping, ModelVersion
from notices.credit_models.models.mapping import MAX_LABEL
from notices.wording.code_tables import Entry
from notices.wording.parties import PARTIES, party_label
from notices.workbench.changes import changes
from notices.workbench.edits import Edit
from notices.workbench.pages import done, page
from notices.workbench.proposals import panel
from notices.workbench.routing import Visit, screen
from notices.workbench.rows import Choices, Row, Rows, reason_choices

UNITS = {"number": "Number", "money": "Money", "percent": "Percent (35)", "fraction": "Fraction (0.35)"}
UNITS |= {"months": "Months", "years": "Years"}
CHANGES = {"": "No advice", "down": "Lower it", "up": "Raise it"}
SOURCES = {
    "": "Not shown",
    "report": "The credit report",
    "application": "The application",
    "records": "Our own records",
}
# Only a number has these, and only an input has any.
NUMBER_SETTINGS = ("unit", "change", "bound", "step", "bureau_score")
SETTINGS = ("about", *NUMBER_SETTINGS, "label", "label_es", "source")
MAX_INPUTS_UNFOLDED = 30


class MappingRow(Row):
    field = forms.CharField(widget=forms.HiddenInput, strip=False)
    reason = forms.ChoiceField(required=False)
    about = forms.ChoiceField(label="Whose", required=False, choices=[(p, party_label(p)) for p in PARTIES])
    unit = forms.ChoiceField(required=False, choices=UNITS.items)
    change = forms.ChoiceField(label="Advice", required=False, choices=CHANGES.items)
    bound = forms.DecimalField(label="As far as", required=False, max_digits=20)
    step = forms.DecimalField(label="In steps of", required=False, max_digits=20)
    bureau_score = forms.BooleanField(required=False)
    label = forms.CharField(label="Label in letters", required=False, max_length=MAX_LABEL)
    label_es = forms.CharField(label="Label in Spanish letters", required=False, max_length=MAX_LABEL)
    source = forms.ChoiceField(label="Comes from", required=False, choices=SOURCES.items)
    why_allowed = forms.CharField(required=False, max_length=2000, widget=forms.Textarea)


class PatternForm(forms.Form):
    """Sets what is chosen here on every input that fits, and leaves the rest of its row alone."""

    prefix = "pattern"
    use_required_attribute = False  # it shares a form with the rows, which are saved without it

    names = forms.CharField(
        label="Inputs named",
        max_length=200,
        widget=forms.TextInput({"list": "patterns", "placeholder": "late_*"}),
    )
    reason = forms.ChoiceField(required=False)
    about = forms.ChoiceField(
        label="Whose", required=False, choices=[("", "Keep"), *((p, party_label(p)) for p in PARTIES)]
    )
    unit = forms.ChoiceField(required=False, choices=[("", "Keep"), *UNITS.items()])

    def __init__(self, *args: Any, version: ModelVersion, reasons: Choices) -> None:
        super().__init__(*args)
        self.version = version
        self.fields["reason"].choices = [("", "Keep"), *reasons[1:]]  # type: ignore[attr-defined]

    def clean_names(self) -> list[str]:
        if names := mapping_rows.matching(self.version, self.cleaned_data["names"]):
            return names
        raise forms.ValidationError("No input has such a name. A star stands for any text, as in late_*.")

    def clean(self) -> None:
        if not any(self.cleaned_data.get(name) for name in ("reason", "about", "unit")):
            self.add_error("reason", "Choose a reason, whose fact it is, or a unit.")

    def applied(self, entries: list[Entry]) -> list[Entry]:
        chosen = {name: value for name, value in self.cleaned_data.items() if value and name != "names"}
        return [
            entry | chosen if entry["field"] in self.cleaned_data["names"] else entry for entry in entries
        ]


@screen("models/<int:pk>/mapping/", Right.MODELS, post=Right.MODELS, under="models")
def model_mapping(request: Visit, pk: int) -> HttpResponse:
    version = get_object_or_404(request.creditor.model_versions, pk=pk)
    edit = Edit(request, ModelMapping(model_version=version, mapping={}))
    before = None if edit.opened.mapping else predecessors.predecessor(version, request.now)
    start = predecessors.carried_over(version, before) if before else edit.opened
    entries = mapping_rows.entries_of(version, start)
    suggested = {name: code for name, code in mappings.suggestions(version).items() if name in start.unmapped}
    # A scorecard's own code may stand for a fact, which an input's reason may not.
    reasons = [reason for reason in request.creditor.reasons.offered() if reason.scored or version.own_codes]

    def with_file(read: list[Entry], shown: list[Entry]) -> list[Entry]:
        resolved, unknown = mapping_rows.resolve(version, read)
        if unknown:
            raise Refused(mapping_rows.no_such_inputs(unknown))
        return mapping_rows.overlaid(mapping_rows.overlaid(entries, shown), resolved)

    # Like a chosen file, a typed pattern is shown before it is saved, whichever button sends it.
    has_pattern = bool(request.POST.get("pattern-names")) or request.POST.get("action") == "pattern"
    rows = Rows(
        request,
        MappingRow,
        [entry | {"reason": entry.get("reason") or suggested.get(entry["field"])} for entry in entries],
        columns=mapping_rows.COLUMNS,
        reasons=reason_choices(reasons),
        spare=0,
        may_save=not has_pattern,
        arrange=with_file,
    )
    pattern = PatternForm(
        request.POST if has_pattern else None, version=version, reasons=reason_choices(reasons)
    )
    matched = []
    if pattern.is_valid():
        rows.show(pattern.applied([form.initial for form in rows.formset]))
        matched = pattern.cleaned_data["names"]
        pattern = PatternForm(version=version, reasons=reason_choices(reasons))
    if (typed := rows.entries()) is not None:
        try:
            if response := _save(request, edit, rows, typed, entries):
                return response
        except Refused as error:
            rows.problems.append(str(error))
    if edit.merged:
        rows.show(mapping_rows.entries_of(version, edit.merged))
    lines = [_line(form, version, suggested) for form in rows.formset]
    to_map = [line for line in lines if not line["reason"] or line["is_suggested"]]
    groups = defaultdict(list)
    names = {reason.code: reason.name for reason in reasons}
    for line in lines:
        if line["reason"] and not line["is_suggested"]:
            groups[names.get(line["reason"], line["reason"])].append(line)
    return page(
        request,
        "admin/models/mapping.html",
        title=f"Map {version} to reasons",
        lead="Give related inputs the same reason, so that they are added up before reasons are ranked.",
        version=version,
        row=edit.row,
        edit=edit,
        rows=rows,
        has_reasons=bool(reasons),
        predecessor=before,
        carried=len(start.mapping),
        dropped=predecessors.dropped_inputs(version, before) if before else [],
        pattern=pattern,
        patterns=mapping_rows.common_patterns(list(version.inputs)),
        matched=matched,
        lines=lines,
        to_map=to_map,
        groups=[(name, own, any(x["form"].errors for x in own)) for name, own in sorted(groups.items())],
        is_folded=len(lines) > MAX_INPUTS_UNFOLDED,
    )


def _save(
    request: Visit, edit: Edit[ModelMapping], rows: Rows, typed: list[Entry], opened: list[Entry]
) -> HttpResponse | None:
    version, is_draft = edit.opened.model_version, rows.action == "draft"
    draft = mapping_rows.mapping_from(version, typed, edit.opened)
    rows.problems = draft.malformed() if is_draft else approvals.problems(draft, now=request.now)
    if rows.problems:
        return None
    menus = {"about": "primary", "unit": "number"}  # a menu posts its first choice for an empty cell
    untouched = mapping_rows.mapping_from(version, [menus | entry for entry in opened], edit.opened)
    with edit.catching_up(draft, untouched=untouched):
        if is_draft:
            approvals.propose(draft=draft, opened=edit.opened, by=request.user, now=request.now, submit=False)
            return done(
                request, "The draft is saved.", "model" if draft.unmapped else "model_sentences", version.pk
            )
        mappings.submit(draft=draft, opened=edit.opened, by=request.user, now=request.now)
        return done(request, "The mapping is submitted for approval.", "model", version.pk)
    return None


def _line(form: MappingRow, version: ModelVersion, suggested: dict[str, str]) -> dict[str, Any]:
    name, reason = form["field"].value(), form["reason"].value()
    for label, field in form.fields.items():
        field.widget.attrs["aria-label"] = f"{name}: {form[label].label}"
    kind = version.inputs.get(name, "")
    about, unit, change, label = (form[part].value() for part in ("about", "unit", "change", "label"))
    summary: list[Any] = [
        party_label(about if about in PARTIES else "primary"),
        kind == "number" and UNITS.get(unit or "number"),
        change and CHANGES.get(change),
        form["bureau_score"].value() and "A bureau's score",
        label and f"Shown as “{label}”",
    ]
    return {
        "form": form,
        "name": name,
        "reason": reason,
        "kind": kind,
        "settings": [form[part] for part in SETTINGS if kind == "number" or part not in NUMBER_SETTINGS],
        "summary": " · ".join(filter(None, summary)),
        "is_suggested": name in suggested and reason == suggested[name],
        "findings": [finding for finding in version.findings if finding["field"] == name],
    }


def shown(version: ModelVersion, model_mapping: ModelMapping | None) -> dict[str, Any]:
    """What admin/models/mapped.html needs."""
    names = dict(version.creditor.reasons.values_list("code", "name"))
    entries = mapping_rows.entries_of(version, model_mapping) if model_mapping else []
    resolutions = model_mapping.resolutions if model_mapping else {}
    return {
        "version": version,
        "model_mapping": model_mapping,
        "findings": [(finding, resolutions.get(finding["field"])) for finding in version.findings],
        "mapped": [
            entry
            | {
                "reason": names.get(entry.get("reason", "")),
                "is_input": entry["field"] in version.inputs,
                "about": party_label(entry.get("about", "primary")),
                "unit": UNITS.get(entry.get("unit", "number")),
                "change": entry.get("change") and CHANGES.get(entry["change"]),
                "source": SOURCES.get(entry.get("source", "")),
            }
            for entry in entries
        ],
    }


@panel(ModelMapping)
def what_goes_live(request: Visit, proposal: Proposal) -> str:
    model_mapping = proposal.draft
    assert isinstance(model_mapping, ModelMapping)
    version, is_open = model_mapping.model_version, proposal.state in Proposal.OPEN
    context = shown(version, model_mapping) | {"retired": model_mapping.retired}
    context |= {"proposal": proposal, "is_open": is_open}
    # Later mappings of a version are shown beside its own earlier ones.
    is_first = (
        not version.mappings.filter(approved_at__lt=proposal.updated_at).exclude(proposal=proposal).exists()
    )
    moment = request.now if is_open else proposal.updated_at
    if is_first and (before := predecessors.predecessor(version, moment)):
        old, new = _without_defaults(before), _without_defaults(model_mapping)
        same = sum(field == old.mapping.get(name) for name, field in new.mapping.items())
        context |= {"predecessor": before, "changes": changes(old, new), "same": same}
    return render_to_string("admin/models/panel.html", context, request)


def _without_defaults(model_mapping: ModelMapping) -> ModelMapping:
    """The page posts each default and a file leaves it out, which is no difference."""
    fields = {n: f.model_dump(mode="json", exclude_defaults=True) for n, f in model_mapping.fields.items()}
    return model_mapping.revised(mapping=fields, retired=False)
