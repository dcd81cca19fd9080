"""What the approver of a change set reads: each difference, and the letters under the whole of it."""

from collections import Counter, defaultdict
from typing import Any

from django.template.loader import render_to_string

from notices.configuration.models import ChangeSet, in_words
from notices.configuration.parts import Outcome, Part, dry_run
from notices.configuration.presets import preset_of
from notices.configuration.sections import SECTIONS
from notices.core.models import Proposal, Version
from notices.credit_models.models import ModelMapping
from notices.lenders.models import ProductPolicy
from notices.pipeline.impact import impact_from
from notices.wording import starter
from notices.wording.library import STARTER
from notices.workbench.changes import changes, changes_in
from notices.workbench.phrase_lists import phrase_lines
from notices.workbench.proposals import PANELS
from notices.workbench.routing import Visit
from notices.workbench.screens.setup.preview import preview
from notices.workbench.screens.setup.profile import agencies_of

HEADINGS = {
    "profile": "Profile",
    "products": "Products",
    "models": "Models",
    "bureaus": "Bureaus",
    "rule-codes": "Rule codes",
    "import-profiles": "Import profiles",
    "retention": "Retention",
    "reasons": "Reasons",
    "wording": "Wording",
}
MAX_PARTS_OPEN = 6
MAX_PARTS_LISTED = 25


def review(request: Visit, row: Proposal, draft: ChangeSet) -> dict[str, Any]:
    """The part of admin/approvals/proposal.html that depends on the kind of proposal."""
    if row.state not in Proposal.OPEN:
        return {"panels": [contents(request, draft)]}
    impact = impact_from(creditor=request.creditor, now=request.now)
    texts = draft.new_texts(request.now)
    with dry_run(request.creditor, draft.parts, request.now) as outcome:
        return {
            "problems": in_words(outcome),
            "impact": None if outcome.problems else impact(None),
            "texts": texts,
            "is_from_preset": preset_of(draft) is not None,
            "panels": [contents(request, draft, outcome, texts=texts)],
        }


def contents(request: Visit, draft: ChangeSet, outcome: Outcome | None = None, **context: Any) -> str:
    """However many parts there are, the page stays a few screens tall until its reader opens them."""
    outcome = outcome or Outcome()
    counts = Counter(part.address.section for part in draft.parts)
    sections: dict[str, list[dict[str, Any]]] = {name: [] for name in HEADINGS if counts[name]}
    from_starter: dict[str, list[Part]] = defaultdict(list)
    for part in draft.parts:
        if _is_from_starter(part) and len(outcome.steps.get(part.address, ())) <= 1:
            from_starter[part.address.section].append(part)
        else:
            sections[part.address.section].append(_shown(request, part, outcome))
        if part.address.section == "profile" and part.after["regime"] == "us":
            context["agencies"] = agencies_of(part.after["creditor_type"], request)
    for parts in sections.values():
        for shown in parts:
            shown["is_open"] = len(parts) <= MAX_PARTS_OPEN and (
                shown["kept"] or len(parts) == 1 or not shown["changes"].is_first
            )
    if outcome.steps and not outcome.problems:
        context |= preview(request)
    context |= {
        "counts": {HEADINGS[name]: counts[name] for name in sections},
        "sections": {
            HEADINGS[name]: [
                parts[at : at + MAX_PARTS_LISTED] for at in range(0, len(parts), MAX_PARTS_LISTED)
            ]
            for name, parts in sections.items()
        },
        "starter_reasons": [part.after["name"] for part in from_starter["reasons"]],
        "new_wording": _by_category(from_starter["wording"]),
    }
    return render_to_string("admin/approvals/change_set.html", context, request)


def _is_from_starter(part: Part) -> bool:
    """Whether it adds a reason or a phrase exactly as the starter library has it."""
    section, key = part.address
    stated: dict[str, Any]
    if section == "reasons" and (reason := next((r for r in starter.reasons() if (r.code,) == key), None)):
        stated = reason.fields
    elif section == "wording" and (phrase := starter.phrases().get(key)):  # type: ignore[arg-type]
        stated = phrase.content | {"origin": STARTER}
    else:
        return False
    return part.before is None and part.after == SECTIONS[section].content(SECTIONS[section].model(**stated))


def _by_category(parts: list[Part]) -> dict[str, list[tuple[str, Any]]]:
    phrases: dict[str, dict[tuple[str, str], Any]] = defaultdict(dict)
    for part in parts:
        code, language, situation = part.address.key
        phrases[code][language, situation] = part.after
    groups = defaultdict(list)
    for reason in starter.reasons():
        if reason.code in phrases:
            groups[starter.CATEGORIES[reason.category]].append(
                (reason.name, phrase_lines(phrases[reason.code]))
            )
    return dict(groups)


def _shown(request: Visit, part: Part, outcome: Outcome) -> dict[str, Any]:
    section, steps = SECTIONS[part.address.section], outcome.steps.get(part.address, [])
    before = None if part.before is None else section.instance(part.before)
    written: Version | None = next((step.version for step in steps if step.is_own), None)
    has_panels = isinstance(written, ProductPolicy | ModelMapping) and not outcome.problems
    return {
        "name": ", ".join(part.address.key),
        "changes": changes_in(section.fields, before, section.instance(part.after)),
        "kept": [(step, changes(step.before, step.version)) for step in steps if not step.is_own],
        "panels": [draw(request, written.proposal) for draw in PANELS[type(written)]]
        if written and has_panels
        else [],
    }
