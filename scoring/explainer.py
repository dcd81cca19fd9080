"""A model together with its cutoff, its scale and the reference that applicants are compared with."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from scoring import archive, attribution, special_codes
from scoring.attribution.additive import RulesAttribution
from scoring.errors import ModelError
from scoring.explanation import Explanation
from scoring.frozen.base import Frozen
from scoring.inputs import as_frame, as_table, check_recognised, check_values, to_frame, to_values
from scoring.model import Model
from scoring.reference import choose
from scoring.scale import Scale
from scoring.situations import Situations

if TYPE_CHECKING:
    from scoring.advice import Lever


class _Header(Frozen):
    model: str
    cutoff: float
    scale: Scale
    special_codes: dict[str, tuple[float, ...]] = {}


class Explainer:
    """Explains one version of a model. `reference` is a name, drawn from `population`, or a table of rows."""

    def __init__(
        self,
        model: Model,
        population: Any = None,
        *,
        cutoff: float,
        reference: Any = "near-cutoff",
        scale: Scale | None = None,
    ) -> None:
        if not isinstance(model, Model):
            raise ModelError(f"Freeze the {type(model).__name__} with scoring.load, and explain the result.")
        self.model = self._given = model
        self.cutoff = float(cutoff)
        self.scale = scale or Scale()
        self._check_settings()
        named = isinstance(reference, str)
        rows = population if named else reference
        if rows is None or not len(rows):
            raise ModelError(f"The {'population' if named else 'reference'} needs at least one applicant.")
        values = model.values_of(rows)
        margin = model.margin_of(values)
        if population is not None and len(population):
            self._learn_from(as_frame(population, model.fields, model.trained_on), values if named else None)
        if named:
            values = values[:, choose(reference, margin=margin, passed=self.passes(self.score_of(margin)))]
        self.reference_values = np.ascontiguousarray(values)

    def _learn_from(self, population: pd.DataFrame, values: np.ndarray | None) -> None:
        """The model may have been frozen with no sample, or with one that lacked a rare code."""
        model = self.model
        values = model.values_of(population) if values is None else values
        if not model.parity.own_rows:
            check_recognised(population, values, model.fields, "population")
        self.model = model.with_codes(special_codes.undeclared(model.fields, values, model.amounts))

    def _check_settings(self) -> None:
        if self.model.output == "points" and self.scale.kind != "model":
            raise ModelError("This model gives points already, so its scale must be the model's own.")
        if not math.isfinite(self.cutoff):
            raise ModelError("The cutoff must be a finite number.")
        if not self._in_points and not 0 <= self.cutoff <= 1:
            raise ModelError(f"The score is a probability, so a cutoff of {self.cutoff:g} is not possible.")

    @property
    def _in_points(self) -> bool:
        return "points" in (self.model.output, self.scale.kind)

    @property
    def higher_is_better(self) -> bool:
        if self.scale.kind == "model":
            return self.model.output == "points" and self.model.sign < 0
        return self.scale.kind == "probability_good" or self.scale.factor > 0

    @property
    def reference(self) -> pd.DataFrame:
        return to_frame(self.reference_values, self.model.fields)

    def score(self, applicants: Any) -> np.ndarray:
        """Scores on the lender's scale, rounded as the lender rounds them."""
        return self.score_of(self.model.margin(applicants))

    def score_of(self, margin: np.ndarray) -> np.ndarray:
        """The scores that these margins have on the lender's scale."""
        scale, score = self.scale, self.model.score_of(margin)
        log_odds = self.model.units == "log-odds" and not self.model.calibration
        if scale.kind == "probability_good":
            score = 1 - score
        elif scale.kind == "points":
            if not log_odds:
                bad = np.clip(score, 1e-12, 1 - 1e-12)
                margin = np.log(bad / (1 - bad))
            score = scale.offset - scale.factor * margin
        if scale.decimals is None:
            # Points or votes that add up to the cutoff on paper must equal it here too.
            return score if log_odds else np.round(score, 10) + 0.0
        unit = 10.0**scale.decimals
        return np.copysign(np.floor(np.round(np.abs(score) * unit, 8) + 0.5), score) / unit + 0.0

    def passes(self, scores: Any, cutoff: Any = None) -> np.ndarray:
        """`cutoff` is another one to judge by, or one for each score."""
        scores, cutoff = np.asarray(scores, dtype=float), self.cutoff if cutoff is None else cutoff
        better = scores > cutoff if self.higher_is_better else scores < cutoff
        return better | ((scores == cutoff) & self.scale.cutoff_passes)

    def reproduces(self, reported: Any, computed: Any) -> np.ndarray:
        """Whether the lender's scores are ours, allowing for its rounding and the tolerance of freezing."""
        allowed = self.model.tolerance * max(1.0, abs(self.scale.factor))
        if self.scale.decimals is not None:
            allowed += 0.5 * 10.0**-self.scale.decimals
        return np.abs(np.asarray(reported, dtype=float) - np.asarray(computed, dtype=float)) <= allowed

    @cached_property
    def _attribution(self) -> attribution.Attribution:
        return attribution.prepare(self.model, self.reference_values)

    @cached_property
    def _situations(self) -> Situations:
        return Situations(self.model, self.reference_values)

    @cached_property
    def _names(self) -> pd.Index:
        return pd.Index(list(self.model.places))

    def warm_up(self) -> None:
        """Compile the kernels and build the tables, so that the first real applicant does not wait."""
        for rows in ([0], [0, 0]):  # a lone applicant has a kernel of its own
            self.explain(self.reference.take(rows)).ranked()

    def explain(self, applicants: Any) -> Explanation:
        model = self.model
        table = as_table(applicants, model.fields, model.trained_on)
        values = to_values(table, model.fields)
        margin = model.margin_of(values)
        with model.naming_fields(values):
            contributions, error = self._attribution.explain(values)
        score, coded = self.score_of(margin), None
        if isinstance(self._attribution, RulesAttribution):
            coded = self._attribution.coded(values, contributions, model)
        return Explanation(
            baseline=model.toward_decline(self._attribution.baseline),
            margin=margin,
            score=score,
            passed=self.passes(score),
            error=error,
            input_values=values,
            _contributions=model.sign * contributions.T + 0.0,
            _situations=self._situations,
            _coded=coded,
            _model=model,
            _names=self._names,
            # The caller may sort or shorten their own table afterwards.
            _given=table.copy(deep=False) if isinstance(table, pd.DataFrame) else table,
        )

    def advise(self, applicants: Any, levers: Mapping[str, "Lever"]) -> list[dict[str, Any] | None]:
        """For each applicant, a permitted change that passes the cutoff, or None."""
        from scoring.advice import advise

        return advise(self, applicants, levers)

    def to_bytes(self) -> bytes:
        """The cutoff, the scale and the reference's rows, which are applicants' data."""
        header = _Header(
            model=self._given.sha256,
            cutoff=self.cutoff,
            scale=self.scale,
            special_codes=self.model.special_codes,
        )
        return archive.pack("explainer", header.model_dump_json(), {"reference": self.reference_values})

    @classmethod
    def from_bytes(cls, data: bytes, *, model: Model) -> "Explainer":
        stored, arrays = archive.unpack("explainer", data)
        with archive.refusing_damage("explainer"):
            header = _Header.model_validate(stored)
            if header.model != model.sha256:
                raise ModelError("This explainer was made for a different model.")
            values = arrays["reference"].astype(float).reshape(len(model.fields), -1)
            check_values(values, model.fields)
            explainer = cls(
                model, cutoff=header.cutoff, reference=to_frame(values, model.fields), scale=header.scale
            )
            explainer.model = model.with_codes(header.special_codes)
            return explainer
