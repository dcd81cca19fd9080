"""Sets up the demo's fictional bank through the same actions that an officer would use."""

import secrets
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

import scoring
from notices import law
from notices.core import approvals
from notices.core.models import User, Version
from notices.credit_models import model_reports
from notices.credit_models.models import ModelMapping
from notices.credit_models.registry import register_model
from notices.demo.credit_models import INPUTS, Trained
from notices.lenders import roles
from notices.lenders.deciders import link_decider
from notices.lenders.models import Creditor, CreditorProfile, Product, ProductPolicy, Role
from notices.wording import library
from notices.wording.models import Bureau, BureauTable, RuleTable

CODE = "example"
ACTOR = "command:demo"
RULES = {
    "R01": "bankruptcy",
    "R02": "unverified_income",
    "R03": "collection_or_judgment",
    "R04": "no_credit_file",
}
KEY_FACTORS = {
    "01": (
        "Balances are high compared with credit limits",
        "Saldos altos frente a los límites de crédito",
        "revolving_utilization",
    ),
    "02": ("Late payments on one or more accounts", "Pagos atrasados en una o más cuentas", "late_payments"),
    "03": ("Too many accounts opened recently", "Demasiadas cuentas abiertas recientemente", "new_accounts"),
    "04": ("Amount owed on installment loans", "Monto adeudado en préstamos a plazos", "installment_balance"),
    "05": ("Length of time accounts have been open", "Antigüedad de las cuentas", "credit_history_length"),
    "09": ("Number of recent inquiries", "Número de consultas recientes", "recent_inquiries"),
}
INQUIRIES = "09"
SCORE_DISTRIBUTION = "300-549: 9\n550-599: 7\n600-649: 10\n650-699: 13\n700-749: 17\n750-850: 44"  # invented
REVIEWED_PRODUCT = "improvement"
UNDERWRITERS = ("underwriter-3", "underwriter-7")
CHECKLIST = (
    "The reasons match the file.",
    "All of the applicant's income was counted.",
    "No other product or amount would fit.",
    "Similar applicants were treated alike.",
)


@dataclass
class Bank:
    creditor: Creditor
    staff: dict[str, User]
    now: datetime

    def approve(self, draft: Version) -> None:
        proposal = approvals.propose(draft=draft, by=self.staff[Role.OFFICER], now=self.now)
        approvals.approve(proposal=proposal, by=self.staff[Role.APPROVER], now=self.now)


def set_up(*, loans: pd.DataFrame, models: tuple[Trained, Trained], now: datetime) -> Creditor:
    creditor = Creditor.objects.create(code=CODE, name="Example Community Bank", time_zone="America/Chicago")
    bank = Bank(creditor, {role: _hire(creditor, role, now) for role in Role.values}, now)
    _profile(bank)
    _wording(bank)
    _codes(bank)
    add_product(bank, "personal", "Personal loan", "Préstamo personal", "email")
    add_product(bank, "consolidation", "Consolidation loan", "Préstamo de consolidación", "link")
    add_product(bank, "car", "Car loan", "Préstamo para auto", "email")
    add_product(bank, "card", "Credit card", "Tarjeta de crédito", "email", pricing_method="flag")
    add_product(
        bank, "secured", "Secured loan", "Préstamo con garantía", "email", pricing_method="disclosure"
    )
    _reviewed_product(bank)
    for trained in models:
        _model(bank, trained, loans)
    _leave_a_draft(bank)
    return creditor


def new_passwords() -> dict[str, str]:
    passwords = {role: secrets.token_urlsafe(12) for role in Role.values}
    for user in User.objects.filter(username__in=passwords):
        user.set_password(passwords[user.username])
        user.save(update_fields=["password"])
    return passwords


def _hire(creditor: Creditor, role: str, now: datetime) -> User:
    user = User.objects.create_user(
        role, f"{role}@example.com", first_name="Demo", last_name=Role(role).label.lower(), is_staff=True
    )
    roles.grant(user=user, creditor=creditor, role=role, by=ACTOR, now=now)
    return user


def _profile(bank: Bank) -> None:
    profile = CreditorProfile(
        creditor=bank.creditor,
        legal_name=bank.creditor.name,
        address="100 Example Plaza\nExampleton, IL 60000",
        phone="1-800-555-0100",
        email="notices@bank.example.com",
        website="bank.example.com",
        signatory="Consumer Lending",
        creditor_type="national_bank",
        languages=["en", "es"],
        pricing_notices=True,
        state_answers=dict.fromkeys(law.state_additions(), True),
    )
    profile.confirmed_texts = [text.key for text in profile.texts_to_confirm(bank.now)]
    bank.approve(profile)


def _wording(bank: Bank) -> None:
    drafts = library.add_starter_drafts(
        creditor=bank.creditor, languages=["en", "es"], by=bank.staff[Role.OFFICER], now=bank.now
    )
    refused = approvals.approve_all(proposals=drafts, by=bank.staff[Role.APPROVER], now=bank.now)
    assert not refused, refused


def _codes(bank: Bank) -> None:
    codes = {code: {"reason": reason} for code, reason in RULES.items()}
    bank.approve(RuleTable(creditor=bank.creditor, codes=codes))
    bank.approve(
        BureauTable(
            bureau=Bureau.objects.create(creditor=bank.creditor, code="example"),
            name="Example Credit Bureau",
            address="P.O. Box 0000, Exampleton, TX 75000",
            phone="1-800-555-0199",
            score_distribution=SCORE_DISTRIBUTION,
            factors={
                code: {"text": text, "text_es": spanish, "reason": reason, "inquiries": code == INQUIRIES}
                for code, (text, spanish, reason) in KEY_FACTORS.items()
            },
        )
    )


def add_product(bank: Bank, code: str, name: str, spanish: str, delivery: str, **policy: object) -> None:
    bank.approve(
        ProductPolicy(
            product=Product.objects.create(creditor=bank.creditor, code=code, name=name),
            printed_name=name,
            printed_name_es=spanish,
            live_date=bank.creditor.date_at(bank.now),
            delivery=delivery,
            quote_targets=True,
            **policy,
        )
    )


def _reviewed_product(bank: Bank) -> None:
    name = "Home improvement loan"
    bank.approve(
        ProductPolicy(
            product=Product.objects.create(creditor=bank.creditor, code=REVIEWED_PRODUCT, name=name),
            printed_name=name,
            printed_name_es="Préstamo para mejoras del hogar",
            live_date=bank.creditor.date_at(bank.now),
            delivery="email",
            quiet_days=0,
            second_review_percent=100,
            second_review_checklist="\n".join(CHECKLIST),
        )
    )
    for decider in UNDERWRITERS:
        link_decider(
            creditor=bank.creditor, name=decider, user=None, by=bank.staff[Role.ADMINISTRATOR], now=bank.now
        )


def _model(bank: Bank, trained: Trained, loans: pd.DataFrame) -> None:
    sample = loans[list(INPUTS)]
    version = register_model(
        creditor=bank.creditor,
        label=trained.label,
        model=scoring.load(trained.estimator, sample=sample, bad=1),
        sample=sample,
        cutoff=trained.cutoff,
        is_bad=loans["bad"] == 1,
        by=bank.staff[Role.MODEL_RISK],
        now=bank.now,
    )
    bank.approve(
        ModelMapping(model_version=version, mapping={name: meaning for name, (_, meaning) in INPUTS.items()})
    )
    model_reports.order_report(version=version, by=bank.staff[Role.MODEL_RISK], now=bank.now)


def _leave_a_draft(bank: Bank) -> None:
    """Gives the approver something to approve."""
    library.draft_wording(
        reason=bank.creditor.reasons.get(code="overall_utilization"),
        situation="high",
        statement="Balances compared with credit limits: too high, at {value}",
        education="Using most of your credit can be a sign that a new payment would be hard to make.",
        action="Pay down your card balances when you can, and keep older cards open.",
        direction="down",
        by=bank.staff[Role.OFFICER],
        now=bank.now,
    )
