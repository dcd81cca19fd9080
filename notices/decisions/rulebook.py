"""Everything that a creditor has approved, as it stands at one moment, read once for a batch of work."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import date, datetime
from functools import cached_property
from typing import TypeVar

from notices import law
from notices.core.errors import Hold
from notices.core.holds import HoldCause
from notices.core.models import Version
from notices.credit_models.models import ModelMapping, ModelVersion
from notices.lenders.models import Creditor, CreditorProfile, Product, ProductPolicy
from notices.wording.models import BureauTable, KeyFactor, Reason, RuleCode, RuleTable, Wording
from notices.wording.models.codes import code_key
from notices.wording.models.wording import ANY

V = TypeVar("V", bound=Version)


class Rulebook:
    """Each look-up gives the approved thing or raises the Hold that says what to approve.

    A `draft` is taken as if it were approved, to see what it would do.
    """

    def __init__(self, creditor: Creditor, now: datetime, *, draft: Version | None = None) -> None:
        self.creditor = creditor
        self.now = now
        self.draft = draft
        self._wordings: dict[tuple[str, str], dict[str, Wording]] = {}

    def _with_draft(self, kind: type[V], approved: Iterable[V]) -> list[V]:
        """The draft comes last, so that it takes the place of its subject's version."""
        return [*approved, self.draft] if isinstance(self.draft, kind) else list(approved)

    def _creditors_own(self, kind: type[V]) -> V | None:
        return self.draft if isinstance(self.draft, kind) else kind.current(self.creditor, self.now)

    @cached_property
    def approved_profile(self) -> CreditorProfile | None:
        return self._creditors_own(CreditorProfile)

    @cached_property
    def products(self) -> dict[str, Product]:
        return {product.code.casefold(): product for product in self.creditor.products.all()}

    @cached_property
    def policies(self) -> dict[int, ProductPolicy]:
        policies = ProductPolicy.in_effect(self.now).filter(product__creditor=self.creditor)
        return {policy.product_id: policy for policy in self._with_draft(ProductPolicy, policies)}

    @cached_property
    def reasons(self) -> dict[str, Reason]:
        return {reason.code: reason for reason in self.creditor.reasons.all()}

    @cached_property
    def models(self) -> Mapping[str, ModelVersion]:
        return ModelVersion.by_label(self.creditor.model_versions.all())

    @cached_property
    def mappings(self) -> dict[int, ModelMapping]:
        mappings = ModelMapping.in_effect(self.now).filter(model_version__creditor=self.creditor)
        return {
            r.model_version_id: r
            for r in self._with_draft(ModelMapping, mappings.select_related("model_version"))
        }

    @cached_property
    def rule_table(self) -> RuleTable | None:
        return self._creditors_own(RuleTable)

    @cached_property
    def bureaus(self) -> dict[str, BureauTable]:
        tables = BureauTable.in_effect(self.now).filter(bureau__creditor=self.creditor)
        return {
            t.bureau.code.casefold(): t
            for t in self._with_draft(BureauTable, tables.select_related("bureau"))
        }

    def profile(self) -> CreditorProfile:
        if self.approved_profile is None:
            raise Hold(HoldCause.NOT_LIVE, f"Approve the profile of {self.creditor}.")
        return self.approved_profile

    def policy(self, product: Product) -> ProductPolicy:
        if product.pk not in self.policies:
            raise Hold(HoldCause.NOT_LIVE, f"Approve a policy for the product “{product}”.")
        return self.policies[product.pk]

    def policy_at(self, product_id: int, moment: datetime) -> ProductPolicy | None:
        """The policy that was in effect then, or else the product's first."""
        current = self.policies.get(product_id)
        if current is None or (current is not self.draft and current.effective_at <= moment):
            return current
        versions = [policy for policy in self._every_policy if policy.product_id == product_id] or [current]
        return next((p for p in reversed(versions[1:]) if p.effective_at <= moment), versions[0])

    @cached_property
    def _every_policy(self) -> list[ProductPolicy]:
        return list(ProductPolicy.objects.filter(product__creditor=self.creditor).order_by("number"))

    def model_mapping(self, label: str, decided_date: date | None) -> ModelMapping:
        """A retired model still explains what it decided up to the day of its retirement."""
        version = self.models.get(label)
        if version is None:
            raise Hold(HoldCause.UNKNOWN_MODEL, f"Register the model version “{label}”.")
        model_mapping = self.mappings.get(version.pk)
        if model_mapping and model_mapping.retired:
            retired_date = self.creditor.date_at(model_mapping.effective_at)
            if decided_date and decided_date > retired_date:
                message = f"The model version “{version}” was retired earlier, on {retired_date}."
                raise Hold(HoldCause.MODEL_NOT_LIVE, message)
            model_mapping = self._last_live_mappings.get(version.pk)
        if model_mapping is None:
            raise Hold(HoldCause.MODEL_NOT_LIVE, f"Approve a mapping for the model version “{version}”.")
        return model_mapping

    @cached_property
    def _last_live_mappings(self) -> dict[int, ModelMapping]:
        live = ModelMapping.objects.filter(
            model_version__creditor=self.creditor, retired=False, effective_at__lte=self.now
        )
        live = live.exclude(ModelMapping.was_replaced())
        return {r.model_version_id: r for r in live.select_related("model_version").order_by("number")}

    def rule(self, code: str) -> RuleCode:
        """Look `code` up in the rule table, and failing that take it as a reason's own code."""
        if self.rule_table and (rule := self.rule_table.by_code.get(code_key(code))):
            return rule
        if code.casefold() in self.reasons:
            return RuleCode(reason=code.casefold())
        # A hold's message is not encrypted, and several words may be an underwriter's note on a person.
        which = "A code of several words" if " " in code else f"The code “{code}”"
        raise Hold(HoldCause.UNKNOWN_CODE, f"{which} names no specific reason. Map it, or enter the reasons.")

    def bureau(self, code: str) -> BureauTable:
        if code.casefold() not in self.bureaus:
            raise Hold(
                HoldCause.UNKNOWN_BUREAU, f"Approve the name, address and telephone of the bureau “{code}”."
            )
        return self.bureaus[code.casefold()]

    def key_factor(self, bureau: str, code: str) -> KeyFactor:
        if factor := self.bureau(bureau).key_factors.get(code_key(code)):
            return factor
        raise Hold(
            HoldCause.UNKNOWN_FACTOR, f"Add the key factor “{code}” to the table of the bureau “{bureau}”."
        )

    def situations(self, reason: str, language: str) -> dict[str, Wording]:
        if (reason, language) not in self._wordings:
            self.read_wordings([reason], [language])
        return self._wordings[reason, language]

    def read_wordings(self, reasons: Collection[str], languages: Collection[str]) -> None:
        """Read in one query what `situations` would otherwise read as it is asked."""
        codes = {self.reasons[code].pk: code for code in reasons}
        approved = Wording.in_effect(self.now).filter(
            phrase__reason__in=codes, phrase__language__in=languages
        )
        newest: dict[tuple[int, str], dict[str, Wording]] = defaultdict(dict)
        for wording in self._with_draft(Wording, approved.select_related("phrase")):
            newest[wording.phrase.reason_id, wording.phrase.language][wording.phrase.situation] = wording
        for pk, code in codes.items():
            for language in languages:
                found = newest[pk, language]
                self._wordings[code, language] = {key: w for key, w in found.items() if not w.retired}

    def wording(self, reason: str, language: str, situation: str = ANY) -> Wording:
        """The wording for the situation, or else the any-value wording, which is true of everyone."""
        wordings = self.situations(reason, language)
        if wording := wordings.get(situation) or wordings.get(ANY):
            return wording
        if self.reasons[reason].removed_at:
            advice = "Restore and word it, or amend the decision."
            raise Hold(
                HoldCause.MISSING_WORDING, f"The reason “{self.reasons[reason]}” was removed. {advice}"
            )
        raise Hold(
            HoldCause.MISSING_WORDING,
            f"Approve {law.LANGUAGES[language]} wording for “{self.reasons[reason]}”.",
        )
