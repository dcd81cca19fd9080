"""A reason that sums several fields is described only in ways that none of them belies."""

import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import scoring

POPULATION = pd.DataFrame({"cards": [0.0, 10, 20, 30, 40], "loans": [0.0, 10, 20, 30, 40]})
BLANK = float("nan")


@pytest.mark.parametrize(
    ("cards", "loans", "situation"),
    [
        (90, 30, "high"),
        (90, 20, "high"),
        (90, 0, "any"),
        (BLANK, BLANK, "blank"),
        (BLANK, 25, "any"),
    ],
)
def test_a_group_is_high_or_blank_only_if_no_other_field_says_otherwise(cards, loans, situation):
    estimator = make_pipeline(SimpleImputer(strategy="constant", fill_value=100), LogisticRegression())
    estimator.fit(POPULATION, [0, 0, 0, 1, 1])
    model = scoring.load(estimator, sample=POPULATION, bad=1)
    explainer = scoring.Explainer(model, population=POPULATION, cutoff=0.5, reference="all")
    explanation = explainer.explain(pd.DataFrame({"cards": [cards], "loans": [loans]}))
    [[factor]] = explanation.ranked(groups={"debt": ["cards", "loans"]})
    assert factor.situation == situation
