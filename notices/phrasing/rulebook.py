"""Everything that a creditor has approved, as it stands at one moment, read once for a batch of work."""

from datetime import datetime
from functools import cached_property

from notices import law
from notices.core.errors import Hold
from notices.lenders.models import Creditor, CreditorProfile, ModelVersion, Product, ProductPolicy
from notices.phrasing.models import BureauTable, KeyFactor, Reason, Release, RuleCode, RuleTable, Wording
from notices.phrasing.models.codes import code_key
from notices.phrasing.models.wording import ANY


class Rulebook:
    """Each look-up gives the approved thing or raises the Hold that says what to approve."""

    def __init__(self, creditor: Creditor, now: datetime) -> None:
        self.creditor = creditor
        self.now = now
        self._wordings: dict[tuple[str, str], dict[str, Wording]] = {}

    @cached_property
    def approved_profile(self) -> CreditorProfile | None:
        return CreditorProfile.current(self.creditor, self.now)

    @cached_property
    def policies(self) -> dict[int, ProductPolicy]:
        policies = ProductPolicy.in_effect(self.now).filter(product__creditor=self.creditor)
        return {policy.product_id: policy for policy in policies}

    @cached_property
    def reasons(self) -> dict[str, Reason]:
        return {reason.code: reason for reason in self.creditor.reasons.all()}

    @cached_property
    def models(self) -> dict[str, ModelVersion]:
        return {version.label.casefold(): version for version in self.creditor.model_versions.all()}

    @cached_property
    def releases(self) -> dict[int, Release]:
        releases = Release.in_effect(self.now).filter(model_version__creditor=self.creditor)
        return {release.model_version_id: release for release in releases.select_related("model_version")}

    @cached_property
    def rule_table(self) -> RuleTable | None:
        return RuleTable.current(self.creditor, self.now)

    @cached_property
    def bureaus(self) -> dict[str, BureauTable]:
        tables = BureauTable.in_effect(self.now).filter(bureau__creditor=self.creditor)
        return {table.bureau.code.casefold(): table for table in tables.select_related("bureau")}

    def profile(self) -> CreditorProfile:
        if self.approved_profile is None:
            raise Hold("not_live", f"Approve the profile of {self.creditor}.")
        return self.approved_profile

    def policy(self, product: Product) -> ProductPolicy:
        if product.pk not in self.policies:
            raise Hold("not_live", f"Approve a policy for the product “{product}”.")
        return self.policies[product.pk]

    def release(self, label: str) -> Release:
        version = self.models.get(label.casefold())
        if version is None:
            raise Hold("unknown_model", f"Register the model version “{label}”.")
        release = self.releases.get(version.pk)
        if release is None or release.retired:
            raise Hold("model_not_live", f"Approve a mapping for the model version “{version}”.")
        return release

    def rule(self, code: str) -> RuleCode:
        """Look `code` up in the rule table, and failing that take it as a reason's own code."""
        if self.rule_table and (rule := self.rule_table.by_code.get(code_key(code))):
            return rule
        if code.casefold() in self.reasons:
            return RuleCode(reason=code.casefold())
        # A hold's message is not encrypted, and several words may be an underwriter's note on a person.
        which = "A code of several words" if " " in code else f"The code “{code}”"
        raise Hold("unknown_code", f"{which} names no specific reason. Map it, or enter the reasons.")

    def bureau(self, code: str) -> BureauTable:
        if code.casefold() not in self.bureaus:
            raise Hold("unknown_bureau", f"Approve the name, address and telephone of the bureau “{code}”.")
        return self.bureaus[code.casefold()]

    def key_factor(self, bureau: str, code: str) -> KeyFactor:
        if factor := self.bureau(bureau).key_factors.get(code_key(code)):
            return factor
        raise Hold("unknown_factor", f"Add the key factor “{code}” to the table of the bureau “{bureau}”.")

    def situations(self, reason: str, language: str) -> dict[str, Wording]:
        if (reason, language) not in self._wordings:
            approved = Wording.in_effect(self.now).filter(
                phrase__reason=self.reasons[reason], phrase__language=language, retired=False
            )
            self._wordings[reason, language] = {
                w.phrase.situation: w for w in approved.select_related("phrase")
            }
        return self._wordings[reason, language]

    def wording(self, reason: str, language: str, situation: str = ANY) -> Wording:
        """The wording for the situation, or else the any-value wording, which is true of everyone."""
        wordings = self.situations(reason, language)
        if wording := wordings.get(situation) or wordings.get(ANY):
            return wording
        raise Hold(
            "missing_wording", f"Approve {law.LANGUAGES[language]} wording for “{self.reasons[reason]}”."
        )
