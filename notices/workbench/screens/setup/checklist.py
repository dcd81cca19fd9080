"""A new creditor, and the checklist that leads from there to a first sent notice."""

from dataclasses import dataclass
from typing import Any, Literal

from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.text import slugify

from notices.configuration.presets import is_open_to, preset_of, presets
from notices.core import recovery
from notices.core.installation import is_demo
from notices.core.models import Proposal
from notices.core.rights import Right
from notices.credit_models import trials
from notices.credit_models.models import ModelMapping
from notices.delivery import alerts
from notices.delivery.mailer import can_send
from notices.delivery.sample_email import passed_at
from notices.lenders import creditors
from notices.lenders.models import Creditor, CreditorProfile, ProductPolicy, Role
from notices.lenders.people import is_usable
from notices.letters import wording_gaps
from notices.letters.models import NoticeStatus
from notices.wording.models import BureauTable, RuleTable
from notices.workbench.approval_status import ApprovalStatus, approval_status, approval_statuses
from notices.workbench.pages import page, posted, refusals
from notices.workbench.routing import Menu, Visit, link, opens, screen, site_screen
from notices.workbench.screens.setup.presets import open_draft
from notices.workbench.templatetags.workbench import day

State = Literal["todo", "waiting", "partial", "done", "optional"]

BADGES: dict[State, tuple[str, str]] = {
    "todo": ("To do", ""),
    "waiting": ("Waiting", "warn"),
    "partial": ("Partly done", "info"),
    "done": ("Done", "good"),
    "optional": ("Optional", ""),
}


class NewCreditor(forms.Form):
    name = forms.CharField(
        max_length=120, help_text="The bank, credit union or lender that sends the notices."
    )
    preset = forms.ChoiceField(
        label="Kind of lender",
        choices=lambda: [
            *((code, each.title) for code, each in presets().items()),
            ("", "Another kind: set it up step by step"),
        ],
        widget=forms.RadioSelect,
        required=False,
        initial="bank",
    )
    time_zone = Creditor._meta.get_field("time_zone").formfield()
    code = forms.SlugField(
        max_length=50,
        required=False,
        help_text="How files and the API name this creditor. Leave it empty to have one made from the name.",
    )


@site_screen("new-creditor/")
def new_creditor(request: Visit) -> HttpResponse:
    if not creditors.may_add_creditor(request.user):
        return page(request, "admin/setup/new_creditor.html", title="You cannot add a creditor", status=403)
    form = NewCreditor(posted(request))
    if form.is_valid():
        code = form.cleaned_data["code"] or slugify(form.cleaned_data["name"])[:50] or "creditor"
        with refusals(form):
            details = form.cleaned_data | {"code": code}
            preset = details.pop("preset")
            request.creditor = creditors.add_creditor(**details, by=request.user, now=request.now)
            return redirect(
                link(request, "preset_facts", preset=preset) if preset else link(request, "setup")
            )
    return page(request, "admin/setup/new_creditor.html", title="Add a creditor", form=form)


@dataclass(frozen=True)
class Step:
    title: str
    state: State
    text: str
    button: str
    page: str
    args: tuple[Any, ...] = ()

    @property
    def badge(self) -> tuple[str, str]:
        return BADGES[self.state]


@screen("setup/", Right.VIEW, menu=Menu("Set-up", "Set-up", "checklist", 0))
def setup(request: Visit) -> HttpResponse:
    profile = approval_status(CreditorProfile, request.creditor, request.now)
    in_use = profile.current or profile.latest
    products = approval_statuses(ProductPolicy, request.creditor.products.all(), request.now)
    whole = _from_preset(request)
    steps = [
        whole or _profile(profile),
        _approver(request),
        _recovery_key(),
        _alerts(request),
        _mail_test(request),
    ]
    if not whole:
        steps += [
            _wording(request, in_use.languages if in_use else ["en"]),
            _product(request, products),
            _bureaus(request, products, in_use),
            _model(request),
            _rules(request),
        ]
    is_ready = all(step.state in ("done", "partial", "optional") for step in steps)
    steps.append(_first_notice(request))
    todo = [step for step in steps if step.state == "todo" and (is_ready or step is not steps[-1])]
    may_start = is_open_to(request.creditor) and not (whole or profile.proposal)
    return page(
        request,
        "admin/setup/checklist.html",
        title="Set-up",
        lead="What your notices need before they can go out.",
        presets=presets().values() if may_start and opens(request, "preset_facts") else (),
        steps=[(s, opens(request, s.page) and link(request, s.page, *s.args)) for s in steps],
        next_step=todo[0] if todo else None,
        is_ready=is_ready,
        is_complete=all(step.state in ("done", "optional") for step in steps),
        may_add_creditor=creditors.may_add_creditor(request.user),
    )


def _from_preset(request: Visit) -> Step | None:
    """Until it is approved, it stands in for the steps that it covers."""
    if not (found := open_draft(request)):
        return None
    proposal, _, preset = found
    title, text = f"{preset.title} preset", "Your profile, products, bureaus and wording, approved as one."
    if proposal.state == Proposal.State.SUBMITTED:
        return Step(title, "waiting", f"{text} It awaits your colleague.", "Open", "proposal", (proposal.pk,))
    return Step(title, "todo", text, "Read and submit the set-up", "preset_review")


def _state(rows: list[ApprovalStatus[Any]], otherwise: State = "todo") -> State:
    if any(row.current for row in rows):
        return "done"
    return "waiting" if any(row.is_submitted for row in rows) else otherwise


def _profile(profile: ApprovalStatus[CreditorProfile]) -> Step:
    text = (
        "Your letterhead, your federal agency, languages, state additions and the letters' standard wording."
    )
    state = _state([profile])
    return Step("Profile", state, text, "Write the profile" if state == "todo" else "Open", "profile")


def _approver(request: Visit) -> Step:
    members = request.creditor.memberships.filter(user__is_active=True)
    writers = members.filter(role__in=[Role.OFFICER, Role.APPROVER]).values("user").distinct()
    invited = [row.roles for row in request.creditor.invitations.all() if is_usable(row, now=request.now)]
    text = "Nobody approves their own change, so you need a colleague."
    if members.filter(role=Role.APPROVER).exists() and writers.count() > 1:
        return Step("Second approver", "done", text, "Open", "people")
    if any(Role.APPROVER in roles for roles in invited):
        return Step("Second approver", "waiting", "Your invitation is not accepted yet.", "Open", "people")
    return Step("Second approver", "todo", text, "Invite an approver", "people")


def _wording(request: Visit, languages: list[str]) -> Step:
    creditor = request.creditor
    worded, total = (
        len(wording_gaps.worded(creditor, languages, request.now)),
        creditor.reasons.offered().count(),
    )
    if not worded:
        text = (
            "No reason has approved wording in all your languages. One officer may approve starter wording."
        )
        return Step("Wording", "todo", text, "Review the starter wording", "starter_wording")
    text = f"Reasons with approved wording: {worded:,} of {total:,}."
    if gaps := wording_gaps.needed(creditor, languages, request.now):
        text += f" Held notices, models or rule codes need {len(gaps):,} more."
        return Step("Wording", "todo", text, "Approve the missing wording", "starter_wording")
    if worded < total:
        text += " A notice that gives another is held until you approve its wording."
        return Step("Wording", "partial", text, "Approve more", "starter_wording")
    return Step("Wording", "done", text, "Open", "library")


def _mail_test(request: Visit) -> Step:
    if not can_send():
        text = "This server has no mail server (EMAIL_URL), so it emails no notice."
        return Step("Mail test", "optional", text, "Open", "products")
    if tested_at := passed_at(request.creditor):
        text = f"The mail server took a sample letter on {day(request.creditor.date_at(tested_at))}."
        return Step("Mail test", "done", text, "Test again", "mail_test")
    has_sent = NoticeStatus.objects.filter(creditor=request.creditor, sent_date__isnull=False).exists()
    text = "Email yourself a sample letter, to see that the mail server works."
    return Step("Mail test", "optional" if has_sent else "todo", text, "Send a sample", "mail_test")


def _recovery_key() -> Step:
    text = "A key that you keep elsewhere, so that you can read a backup if this server is lost."
    if recovery.is_set():
        return Step("Recovery key", "done", text, "Open", "recovery_key")
    return Step(
        "Recovery key", "optional" if is_demo() else "todo", text, "Set a recovery key", "recovery_key"
    )


def _product(request: Visit, products: list[ApprovalStatus[ProductPolicy]]) -> Step:
    text = "What you lend, how its notices read and go out, and the day on which it goes live."
    if days := [row.current.live_date for row in products if row.current and row.current.live_date]:
        if min(days) > request.today:
            return Step("Product", "waiting", f"The first goes live on {day(min(days))}.", "Open", "products")
        return Step("Product", "done", text, "Open", "products")
    if any(row.is_submitted and row.latest and row.latest.live_date for row in products):
        return Step("Product", "waiting", text, "Open", "products")
    if products:
        return Step("Product", "todo", text, "Go live", "product", (products[0].subject.pk,))
    return Step("Product", "todo", text, "Add a product", "new_product")


def _bureaus(
    request: Visit, products: list[ApprovalStatus[ProductPolicy]], profile: CreditorProfile | None
) -> Step:
    policies = [row.latest for row in products if row.latest]
    needed = not policies or any(policy.uses_reports for policy in policies)
    needed &= not profile or profile.regime == profile.Regime.US
    rows = approval_statuses(BureauTable, request.creditor.bureaus.all(), request.now)
    state = _state(rows, "todo" if needed else "optional")
    text = "If you use consumer reports, letters name the bureau and its score's key factors."
    lacking = [row for row in rows if row.current and not row.current.factors]
    if lacking and any(policy.uses_scores for policy in policies):
        names = ", ".join(row.current.name for row in lacking if row.current)
        text = f"No key factors are listed for {names}. A notice with such a credit score is held until then."
        return Step("Credit bureau", "partial", text, "Add key factors", "bureaus")
    return Step("Credit bureau", state, text, "Open" if rows else "Add a bureau", "bureaus")


def _model(request: Visit) -> Step:
    rows = approval_statuses(ModelMapping, trials.kept(request.creditor).order_by("-pk"), request.now)
    if live := [row.subject.label for row in rows if row.current and not row.current.retired]:
        return Step("Model", "done", f"Live: {', '.join(live)}.", "Open", "models")
    if any(row.is_submitted for row in rows):
        return Step("Model", "waiting", "Its mapping awaits approval.", "Open", "models")
    chosen = map(preset_of, request.creditor.change_sets.defer("changes"))
    state: State = "todo" if any(preset and preset.has_model for preset in chosen) else "optional"
    if trial := next((row.subject for row in rows if not row.schedule.versions), None):
        text = f"No model is live. Map the inputs of {trial} to reasons, or discard it if it was a trial."
        return Step("Model", state, text, "Open the model", "model", (trial.pk,))
    text = "No model is live. You need none if rules or underwriters make your decisions."
    return Step("Model", state, text, "Upload a model", "new_model")


def _rules(request: Visit) -> Step:
    row = approval_status(RuleTable, request.creditor, request.now)
    state = _state([row], "optional") if row.latest and row.latest.codes else "optional"
    text = "Only if your system sends codes of its own, such as R01, for rules or underwriters' reasons."
    return Step("Rule codes", state, text, "Add codes" if state == "optional" else "Open", "rule_table")


def _alerts(request: Visit) -> Step:
    if not settings.REASONBOOK_ALERTS:
        return Step(
            "Alerts", "optional", "This server has alerts turned off. Check Home daily.", "Open", "home"
        )
    addresses = alerts.addresses_of(request.creditor, Role.OFFICER)
    if not addresses:
        text = "No compliance officer has an email address for alerts about held and overdue notices."
        if request.creditor.memberships.filter(user=request.user, role=Role.OFFICER).exists():
            return Step("Alerts", "todo", text, "Add your email address", "own_email")
        return Step("Alerts", "todo", text, "Add an officer's email address", "people")
    if not can_send():
        text = "No alert is emailed until this server has a mail server (EMAIL_URL). Check Home daily."
        return Step("Alerts", "optional", text, "Open", "home")
    return Step("Alerts", "done", f"Alerts go to {', '.join(addresses)}.", "Open", "people")


def _first_notice(request: Visit) -> Step:
    notices = NoticeStatus.objects.filter(creditor=request.creditor)
    if notices.filter(sent_date__isnull=False).exists():
        return Step("First notice", "done", "Your first notice has gone.", "Open", "notices")
    if notices.exists():
        text = "None has gone yet. A held notice says what it lacks, and a paper one waits for a print run."
        return Step("First notice", "todo", text, "See the notices", "notices")
    text = "Enter a denial by hand, upload a file, or have your system send one."
    return Step("First notice", "todo", text, "Enter a decision", "enter_decision")
