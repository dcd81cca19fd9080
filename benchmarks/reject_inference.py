"""Does reject inference help? Hides real outcomes behind an old policy and scores each method on them.

    python -m benchmarks.reject_inference DATA_FOLDER

The applicants and their outcomes are real. The old policy, the dates and the choice of proxies are simulated.
"""

import argparse
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import t
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from scoring.reject_inference import RejectInferenceSettings, assemble
from scoring.reject_inference.evaluation import safest
from scoring.reject_inference.modelling import METHODS, Modelling

APPROVAL_RATE = 0.6
# The share of rejects revealed as proxies, and whether other lenders pick the better ones.
SCENARIOS = {"No proxies": (0.0, False), "20% at random": (0.2, False), "20%, the better ones": (0.2, True)}
BOOSTED = "Approved only, gradient boosting"
TRUTH = "Every outcome known (ceiling)"


def datasets(folder: Path) -> Iterator[tuple[str, pd.DataFrame, np.ndarray, list[str]]]:
    """Each table's name, inputs, outcomes and the inputs of its old policy."""
    taiwan = pd.read_csv(folder / "UCI_Credit_Card.csv.gz").drop(columns=["ID", "SEX", "MARRIAGE", "AGE"])
    bad = taiwan.pop("default_payment_next_month").to_numpy()
    yield "Taiwan", taiwan, bad, ["LIMIT_BAL", "PAY_0", "PAY_2"]
    hmeq = pd.read_csv(folder / "hmeq.csv")
    bad = hmeq.pop("BAD").to_numpy()
    yield "HMEQ", hmeq, bad, ["DELINQ", "DEROG", "CLAGE", "NINQ"]


def old_approvals(
    inputs: pd.DataFrame, bad: np.ndarray, past: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    policy = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression())
    risk = policy.fit(inputs[past], bad[past]).decision_function(inputs[~past])
    risk += random.normal(scale=0.1 * risk.std(), size=len(risk))
    return risk <= np.quantile(risk, APPROVAL_RATE)


def prepare(
    inputs: pd.DataFrame, bad: np.ndarray, approved: np.ndarray, proxy: np.ndarray, seed: int
) -> Modelling:
    """The study sees outcomes only through the records of approved loans and proxies."""
    settings = RejectInferenceSettings(
        on_us_features=tuple(inputs.columns), days_past_due=90, months_on_book=6, seed=seed
    )
    outcome = np.where(approved, "disbursed", "rejected")
    applications = inputs.assign(
        reference=inputs.index, applied_on="2025-01-01", outcome=outcome, reasons="score"
    )
    records = pd.DataFrame({"reference": inputs.index, "month": "2025-07", "days_past_due": 90 * bad})
    elsewhere = records[proxy].assign(opened_on="2025-01-15", consented_on="2025-08-01")
    population = assemble(
        applications, records[approved], bureau_loans=elsewhere, settings=settings, today=date(2025, 8, 1)
    )
    return Modelling(population, settings)


def yardsticks(modelling: Modelling, inputs: pd.DataFrame, bad: np.ndarray) -> dict[str, np.ndarray]:
    """Held-out risks from a scorecard that sees the truth, and from a stronger learner that does not."""
    rows, loans = modelling.measuring.index, modelling.labelled("approved_only", 1.0).index
    ceiling = modelling.features.fit(modelling.training.assign(bad=bad[modelling.training.index]))
    encoded = pd.get_dummies(inputs)
    boosted = HistGradientBoostingClassifier(max_depth=3, random_state=0).fit(encoded.loc[loans], bad[loans])
    return {TRUTH: ceiling.risk(rows), BOOSTED: boosted.predict_proba(encoded.loc[rows])[:, 1]}


def trial(
    inputs: pd.DataFrame, bad: np.ndarray, old_inputs: list[str], seed: int
) -> Iterator[dict[str, object]]:
    random = np.random.default_rng(seed)
    past = random.random(len(bad)) < 0.1
    approved = old_approvals(inputs[old_inputs], bad, past, random)
    inputs, bad = inputs[~past].reset_index(drop=True), bad[~past]
    for scenario, (share, choosy) in SCENARIOS.items():
        appeal = np.where(choosy & (bad == 1), 1 / 3, 1.0)
        proxy = ~approved & (random.random(len(bad)) < share * appeal / appeal[~approved].mean())
        modelling = prepare(inputs, bad, approved, proxy, seed)
        rows = modelling.measuring.index.to_numpy()
        risks = {name: modelling.scorecard(method, 1.0).risk(rows) for method, name in METHODS.items()}
        if not share:
            risks = yardsticks(modelling, inputs, bad) | risks
        rejected = ~approved[rows]
        for name, risk in risks.items():
            taken = safest(risk, np.ones(len(rows)), approved[rows].sum())
            yield {
                "scenario": scenario,
                "method": name,
                "seed": seed,
                "auc": roc_auc_score(bad[rows], risk),
                "bad_rate": np.average(bad[rows], weights=taken),
                "predicted": risk[rejected].mean(),
                "actual": bad[rows][rejected].mean(),
                "old_bad_rate": bad[rows][~rejected].mean(),
            }


def print_table(name: str, results: pd.DataFrame) -> None:
    print(
        f"\n{name}: the old policy's bad rate is {results['old_bad_rate'].mean():.1%} and its rejects' is "
        f"{results['actual'].mean():.1%}.\n"
    )
    print(
        "| Proxies | Method | AUC | Gain over baseline | Seeds won | Bad rate | Rejects' predicted bad rate |"
    )
    print("|---|---|---|---|---|---|---|")
    baseline = results[results["method"] == METHODS["approved_only"]].groupby("seed")["auc"].first()
    for (scenario, method), own in results.groupby(["scenario", "method"], sort=False):
        same_in_all = method in (METHODS["approved_only"], BOOSTED, TRUTH)
        if same_in_all and scenario != next(iter(SCENARIOS)):
            continue
        gain = own.set_index("seed")["auc"] - baseline
        half = t.ppf(0.975, len(gain) - 1) * gain.std() / np.sqrt(len(gain))
        print(
            f"| {'Any' if same_in_all else scenario} | {method} | {own['auc'].mean():.3f} | "
            f"{gain.mean():+z.3f} ± {half:.3f} | {(gain > 0).sum()} | {own['bad_rate'].mean():.1%} | "
            f"{own['predicted'].mean():.1%} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds UCI_Credit_Card.csv.gz and hmeq.csv")
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    for name, inputs, bad, old_inputs in datasets(arguments.folder):
        rows = [row for seed in range(arguments.seeds) for row in trial(inputs, bad, old_inputs, seed)]
        print_table(name, pd.DataFrame(rows))


if __name__ == "__main__":
    main()
