"""The sections of a fair-lending report for one attribute. None "passes": it prompts or is silent."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from scoring.fairness.causes import TOGETHER, WHOLE_GAP, proxy_strength, score_gaps
from scoring.fairness.estimator import Estimator
from scoring.fairness.rates import as_rates
from scoring.report import Section
from scoring.studies.sections import COUNT, DECIMAL, NO_FIGURE, SHARE, TEXT, chart, section
from scoring.studies.settings import FairLendingSettings, GroupSettings

TOO_FEW = "There are too few applicants to compare any group with the control."
RATIO, GAP = "{:.2f}", "{:+z.3f}"
APR, POINTS = "{:.2f}%", "{:+z.2f}"


def interval_text(low: pd.Series, high: pd.Series, style: str) -> list[str]:
    def text(a: float, b: float) -> str:
        if pd.isna(a):
            return NO_FIGURE
        # A ratio has no upper limit if the control's corrected rate may be zero.
        return f"{style.format(a)} or more" if np.isinf(b) else f"{style.format(a)} to {style.format(b)}"

    return [text(a, b) for a, b in zip(low, high, strict=True)]


def suppression_note(estimator: Estimator, settings: GroupSettings) -> str:
    return (
        "Suppressed: too uncertain"
        if estimator.is_estimated
        else f"Suppressed: under {settings.smallest_group}"
    )


@dataclass(frozen=True, eq=False)
class Comparison:
    """One attribute's groups, each against its control group."""

    attribute: str
    estimator: Estimator
    control: str
    settings: FairLendingSettings

    def _rates(self, happened: np.ndarray) -> pd.DataFrame:
        means = self.estimator.means(happened, self.settings.smallest_group)
        return as_rates(means, self.control, self.settings.confidence)

    def _verdict(self, counts: pd.Series, notes: pd.Series) -> str:
        shown = counts.dropna().index.unique("group")
        if self.control not in shown or len(shown) < 2:
            return TOO_FEW
        return f"{'Some differences are' if (notes != '').any() else 'Nothing is'} marked for review."

    def _section(
        self, topic: str, summary: str, rates: pd.DataFrame, notes: pd.Series, drawn: pd.DataFrame
    ) -> Section:
        table = rates.assign(
            interval=interval_text(rates["low"], rates["high"], SHARE),
            ratio_interval=interval_text(rates["ratio_low"], rates["ratio_high"], RATIO),
            note=notes.mask(rates["count"].isna(), suppression_note(self.estimator, self.settings)),
        ).reset_index()
        level = f"{self.settings.confidence * 100:g}%"
        return section(
            f"{topic} by {self.attribute}",
            f"{summary} Ratios are to {self.control}. {self._verdict(rates['count'], notes)}",
            table,
            {
                **({"reason": ("Reason", TEXT)} if "reason" in table else {}),
                "group": ("Group", TEXT),
                "count": ("Out of", COUNT),
                "rate": ("Rate", SHARE),
                "interval": (f"{level} interval", TEXT),
                "ratio": ("Ratio", RATIO),
                "ratio_interval": (f"Ratio's {level} interval", TEXT),
                **(
                    {"uncorrected_ratio": ("Uncorrected ratio", RATIO)} if self.estimator.is_estimated else {}
                ),
                "note": ("Note", TEXT),
            },
            chart=chart("bar", drawn, str(drawn.index.name).capitalize(), "Rate"),
            passed=False if (notes != "").any() else None,
        )

    def approvals(self, approved: np.ndarray) -> Section:
        rates, limit = self._rates(approved).rename_axis("group"), self.settings.review_ratio
        lower, far = rates["ratio_high"] < 1, rates["ratio"] < limit
        notes = np.select(
            [lower & far, far, lower, rates["ratio_low"] > 1],
            [
                f"Review: under {limit:g}",
                f"Review: under {limit:g}, though chance could explain it",
                "Review: lower beyond chance",
                # The control is the largest group by default, and may itself be the one that fares worse.
                "Review: higher beyond chance",
            ],
            "",
        )
        summary = "The share of decided applications approved, with no allowance for creditworthiness."
        drawn = rates["rate"].dropna().to_frame("Approved")
        return self._section("Approvals", summary, rates, pd.Series(notes, rates.index), drawn)

    def rates(self, topic: str, summary: str, happened: np.ndarray) -> Section:
        rates = self._rates(happened).rename_axis("group")
        return self._section(
            topic, summary, rates, self._differences(rates), rates["rate"].dropna().to_frame(topic)
        )

    def offered_rates(self, offered: np.ndarray) -> Section:
        settings = self.settings
        means = self.estimator.means(offered, settings.smallest_group)
        table = means.gaps(self.control, settings.confidence).rename_axis("group")
        differs = [table["gap_low"] > 0, table["gap_high"] < 0]
        notes = pd.Series(np.select(differs, ["Review: higher", "Review: lower"], ""), table.index)
        level = f"{settings.confidence * 100:g}%"
        return section(
            f"Offered rates by {self.attribute}",
            "The mean APR of the approvals and counteroffers that state one, with no allowance for "
            f"creditworthiness, product or term. Gaps are from {self.control}, in percentage points. "
            f"{self._verdict(table['count'], notes)}",
            table.assign(
                interval=interval_text(table["low"], table["high"], APR),
                gap_interval=interval_text(table["gap_low"], table["gap_high"], POINTS),
                note=notes.mask(table["count"].isna(), suppression_note(self.estimator, settings)),
            ).reset_index(),
            {
                "group": ("Group", TEXT),
                "count": ("Offers", COUNT),
                "mean": ("Mean APR", APR),
                "interval": (f"{level} interval", TEXT),
                "gap": ("Gap", POINTS),
                "gap_interval": (f"Gap's {level} interval", TEXT),
                "note": ("Note", TEXT),
            },
            chart=chart(
                "bar", table["mean"].dropna().to_frame("APR"), "Group", "Mean APR (%)", unit="number"
            ),
            passed=False if (notes != "").any() else None,
        )

    def _differences(self, rates: pd.DataFrame) -> pd.Series:
        # Where the control's rate is zero there is no ratio, but two intervals can still lie apart.
        higher = (rates["ratio_low"] > 1) | (rates["low"] > rates["high"][self.control])
        return pd.Series(
            np.select([higher, rates["ratio_high"] < 1], ["Review: higher", "Review: lower"], ""), rates.index
        )

    def reasons(self, cited: pd.DataFrame, declined: np.ndarray) -> Section:
        settings = self.settings
        means = {
            name: self.estimator.means(np.where(declined, cited[name], np.nan), settings.smallest_group)
            for name in cited.columns
        }
        rates = pd.concat(
            {name: as_rates(own, self.control, settings.confidence) for name, own in means.items()},
            names=["reason", "group"],
        )
        # Among dozens of reasons a few would stand out by chance, so a mark needs a stricter interval.
        stricter = 1 - (1 - settings.confidence) / len(means)
        notes = pd.concat(
            {name: self._differences(as_rates(own, self.control, stricter)) for name, own in means.items()}
        )
        drawn = rates["rate"].unstack().reindex(pd.Index(cited.columns, name="reason"))
        summary = "Of the declined applicants whose reasons are known, the share given each reason."
        return self._section("Reasons cited", summary, rates, notes, drawn)

    def proxies(self, inputs: pd.DataFrame) -> Section:
        """`inputs`, like the contributions below, is indexed by position among the applications."""
        settings = self.settings
        table = proxy_strength(
            inputs,
            self.estimator.members.loc[inputs.index],
            control=self.control,
            smallest_group=settings.smallest_group,
            seed=settings.seed,
        )
        table = table.loc[table.max(axis=1).sort_values(ascending=False).index]
        strong = table.index[(table >= settings.proxy_auc).any(axis=1)]
        alone = ", ".join(strong.drop(TOGETHER, errors="ignore")) or "no input"
        verdict = TOO_FEW if table.empty else f"Reaching {settings.proxy_auc:g} alone: {alone}."
        if self.estimator.is_estimated:
            verdict += " These figures are not corrected for estimated groups, so they tend to be too low."
        return section(
            f"Proxies for {self.attribute}",
            f"How well each input tells a group from {self.control}, as AUC, where 0.5 is no signal and 1 is "
            f"certainty. {verdict}",
            table.rename_axis("input").reset_index(),
            {"input": ("Input", TEXT), **{group: (group, DECIMAL) for group in table.columns}},
            chart=chart("bar", table.head(12), "Input", "AUC", unit="number", threshold=settings.proxy_auc),
            passed=False if len(strong) else None,
        )

    def gaps(self, contributions: pd.DataFrame, units: str) -> Section:
        settings, postal_codes = self.settings, self.estimator.postal_codes
        table = score_gaps(
            contributions,
            self.estimator.members.loc[contributions.index],
            control=self.control,
            smallest_group=settings.smallest_group,
            confidence=settings.confidence,
            postal_codes=None if postal_codes is None else postal_codes[contributions.index],
        )
        drawn = table[table["reason"] != WHOLE_GAP].pivot(index="reason", columns="group", values="gap")
        return section(
            f"Score gaps by {self.attribute}",
            f"How far each group's mean score lies from that of {self.control}, in {units}, and the part "
            "each reason accounts for. A positive gap is toward decline. Shares are given where the gap is "
            "beyond chance.",
            table.assign(interval=interval_text(table["low"], table["high"], GAP)),
            {
                "group": ("Group", TEXT),
                "reason": ("Reason", TEXT),
                "gap": ("Gap", GAP),
                "interval": (f"{settings.confidence * 100:g}% interval", TEXT),
                "share": ("Share of the gap", "{:z.0%}"),
            },
            chart=chart("bar", drawn, "Reason", f"Gap in {units}", unit="number"),
        )
