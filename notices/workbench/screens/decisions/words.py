"""Puts a decision's stored facts into the words of its page."""

from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from django.utils.text import capfirst

from notices import law
from notices.core.holds import hold_label
from notices.core.models import Event
from notices.decisions.history import ApplicationHistory
from notices.decisions.models import Decision
from notices.decisions.models.reasons import Cited, Source
from notices.decisions.schema import ConsumerReport, ContactDetails, DecisionData, DecisionDetails
from notices.delivery.models import Result
from notices.letters.models import State
from notices.wording.models import BureauTable, Reason
from notices.wording.models.codes import code_key
from notices.wording.models.wording import situation_label
from notices.wording.parties import party_label
from notices.workbench.templatetags.workbench import actor, day, tone

BARS = 12
LABELS = {
    "offered_rate": "Offered APR, %",
    "respond_by_date": "Respond by",
    "score": "Model's score",
    "rules": "Knockout rules",
    "reasons": "Underwriter's codes",
    "score_reasons": "Model's codes",
}
EVENTS = {
    "writtenanswer.approved": "Written answer approved",
    "data.exported": "Downloaded",
    "contact.recorded": "Contact details recorded",
    "notice.opened": "A notice is owed",  # "opened" would read as the applicant's doing
    "reasons.viewed": "Reasons given to your system",
    "reasons.changed": "The letter differs from the reasons given to your system",
    "review.agreed": "The second reviewer agreed",
    "review.disagreed": "The second reviewer disagreed",
    "proposal.draft": "Draft saved",
}


def plain_grounds(decision: Decision) -> dict[str, str]:
    """Those that are not encrypted."""
    stated = {
        "Received": decision.received_date,
        "Completed": decision.completed_date,
        "Decided": decision.decided_date,
        "Decided by": decision.decider,
        "Model": decision.model_label,
    }
    return {label: _text(value) for label, value in stated.items() if value}


def grounds(decision: Decision) -> dict[str, str]:
    """Whatever the lender stated, apart from the inputs and reports."""
    stated: dict[str, Any] = plain_grounds(decision)
    for name in DecisionData.model_fields:
        if name not in ("inputs", "contributions"):
            stated[LABELS.get(name, capfirst(name.replace("_", " ")))] = getattr(decision.details, name)
    stated |= {f"Metadata: {name}": text for name, text in decision.details.metadata.items()}
    return {label: _text(value) for label, value in stated.items() if value is not False and _text(value)}


def person(
    history: ApplicationHistory, party: Any, details: DecisionDetails, bureaus: Mapping[str, BureauTable]
) -> dict[str, Any]:
    versions = [(contact, _contact(contact.details)) for contact in history.contacts_of(party)]
    return {
        "applicant": history.applicants[party],
        "is_removed": party in history.removed,
        "now": versions[-1][1],
        "history": versions[::-1] if len(versions) > 1 else [],
        "reports": [_report(report, bureaus) for report in details.reports.get(party, ())],
    }


def _report(
    report: ConsumerReport, bureaus: Mapping[str, BureauTable]
) -> tuple[ConsumerReport, str, list[tuple[str, str]]]:
    """With the bureau's name and each key factor's text, as far as an approved table has them."""
    table = bureaus.get(report.bureau.casefold())
    texts = {code: factor.text for code, factor in table.key_factors.items()} if table else {}
    factors = [(code, texts.get(code_key(code), "")) for code in report.key_factors]
    return report, table.name if table else report.bureau, factors


def reasons(creditor_id: int, cited: Iterable[Cited]) -> list[dict[str, Any]]:
    names = dict(Reason.objects.filter(creditor=creditor_id).values_list("code", "name"))
    return [
        {
            "name": names.get(entry.reason, entry.reason),
            "about": party_label(entry.about),
            "source": Source(entry.source).label,
            "field": entry.field,
            "value": _text(entry.value),
            "situation": "" if entry.situation == "any" else situation_label(entry.situation),
        }
        for entry in cited
    ]


def largest(contributions: Mapping[str, float]) -> list[tuple[str, float]]:
    """The inputs that counted most either way, from the most adverse down, and the rest as one."""
    ranked = sorted(contributions.items(), key=lambda pair: -abs(pair[1]))
    bars, rest = sorted(ranked[:BARS], key=lambda pair: -pair[1]), ranked[BARS:]
    return [*bars, (f"{len(rest)} more, together", sum(value for _, value in rest))] if rest else bars


def inputs(values: Mapping[str, Any], contributions: Mapping[str, float]) -> list[tuple[str, str, str]]:
    return [
        (name, _text(value) or "Blank", format(contributions[name], "+.3f") if name in contributions else "—")
        for name, value in values.items()
    ]


def happening(event: Event) -> dict[str, Any]:
    subject, _, what = event.name.partition(".")
    text = EVENTS.get(event.name, capfirst(f"{subject} {what}".replace("_", " ")))
    if subject == "notice" and what in State.values:
        cause = hold_label(event.details.get("cause", ""))
        text = f"Notice {State(what).label.lower()}" + (f": {cause.lower()}" if cause else "")
    elif subject == "delivery" and what in Result.values:
        text = Result(what).label
    return {"text": text, "at": event.at, "by": actor(event.actor), "tone": tone(what)}


def _contact(details: ContactDetails) -> dict[str, str]:
    town = " ".join(filter(None, [details.city, details.state, details.postal_code]))
    consent = {True: "Given", False: "Not given, or withdrawn", None: "None recorded"}[details.email_consent]
    language = law.LANGUAGES.get(details.language or "en", details.language)
    return {
        "Name": details.name,
        "Address": "\n".join(filter(None, [details.address, details.address2, town, details.country])),
        "Email": details.email,
        "Consent": "\n".join(filter(None, [consent, _text(details.consent_date), details.consent_evidence])),
        "Letters in": f"{language}, large print" if details.large_print else language,
    }


def _text(value: Any) -> str:
    match value:
        case None:
            return ""
        case True:
            return "Yes"
        case date():
            return day(value)
        case Decimal():
            return f"{value:,.2f}" if value == round(value, 2) else f"{value:,f}"
        case float():
            return f"{value:,.10g}"
        case tuple():
            return ", ".join(f"{c.code} ({party_label(c.about)})" if c.about else c.code for c in value)
    return str(value)
