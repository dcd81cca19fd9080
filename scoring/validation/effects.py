"""What happens to the scores of the declined when their reasons are put right, or their advice followed."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from scoring.advice import Lever
from scoring.inputs import locate
from scoring.report import Section
from scoring.validation.local_fits import local_weights
from scoring.validation.study import Study, nobody_declined, percent

MOVED_ROWS = 200
REFERENCE_DRAWS = 25
ADVISED_ROWS = 200
_CITED, _NEXT, _RANDOM = "The cited reasons", "The next-ranked reasons", "Reasons picked at random"


def moving_reasons(study: Study) -> Section:
    title = "The cited reasons are the ones that matter"
    if not study.count:
        return nobody_declined(title)
    applicants = study.declined[:, :MOVED_ROWS]
    choices = _choices(study, applicants)
    results = {
        label: [_move(study, applicants, [chosen[:most] for chosen in each]) for most in (1, None)]
        for label, each in choices.items()
    }
    gain = {label: result[1][0] for label, result in results.items()}
    rows = [
        [label, *(cell for rise, passing in result for cell in (f"{rise:.3g}", percent(passing)))]
        for label, result in results.items()
    ]
    summary = (
        f"For {applicants.shape[1]:,} declined applicants, the fields behind the cited reasons were given "
        "the values of applicants in the reference, and the model scored them again. The same was done "
        "with as many other reasons, chosen in other ways; LIME is a common alternative that fits a "
        "straight line around each applicant. Improvement is the average, on the lender's scale. The test "
        "is passed if the cited reasons help at least as much as the next-ranked and the random ones."
    )
    if ahead := [label for label in gain if gain[label] > gain[_CITED] + 1e-9]:
        summary += f" These helped more than the cited reasons: {'; '.join(ahead)}."
    columns = [
        "What was moved",
        "First: improvement",
        "First: then pass",
        "All: improvement",
        "All: then pass",
    ]
    return Section(title, summary, not {_NEXT, _RANDOM} & set(ahead), columns, rows)


def _choices(study: Study, applicants: np.ndarray) -> dict[str, list[np.ndarray]]:
    """By method and applicant, the reasons to move in order, each as a mask over the model's fields."""
    names = [field.name for field in study.model.fields]
    reasons = list(dict.fromkeys(study.reason_of))
    members = np.array(reasons)[:, None] == np.array(study.reason_of)
    cited = [
        [reasons.index(study.reason_of[names.index(factor.field)]) for factor in factors]
        for factors in study.cited[: applicants.shape[1]]
    ]

    def strongest(weights: np.ndarray) -> list[list[int]]:
        return np.argsort(-weights @ members.T, axis=1, kind="stable").tolist()

    random = study.random()
    ranked = strongest(study.explanation.contributions.to_numpy()[: len(cited)])
    orders = {
        _CITED: cited,
        _NEXT: [[r for r in order if r not in own] for order, own in zip(ranked, cited, strict=True)],
        _RANDOM: [random.permutation(len(reasons)).tolist() for _ in cited],
        "LIME-style fit on all applicants": strongest(local_weights(study, applicants, study.population)),
        "LIME-style fit on the reference": strongest(
            local_weights(study, applicants, study.explainer.reference_values)
        ),
    }
    return {
        label: [members[order[: len(own)]] for order, own in zip(each, cited, strict=True)]
        for label, each in orders.items()
    }


def _move(study: Study, applicants: np.ndarray, chosen: list[np.ndarray]) -> tuple[float, float]:
    """The mean improvement and the share that then pass. Every method meets the same reference rows."""
    explainer, reference = study.explainer, study.explainer.reference_values
    before = applicants.repeat(REFERENCE_DRAWS, axis=1)
    drawn = reference[:, study.random().integers(reference.shape[1], size=before.shape[1])]
    moved = np.array([masks.any(axis=0) for masks in chosen]).T.repeat(REFERENCE_DRAWS, axis=1)
    scores = explainer.score(study.frame(np.where(moved, drawn, before)))
    rise = scores.mean() - study.explanation.score[: len(chosen)].mean()
    return float(rise if explainer.higher_is_better else -rise) + 0.0, float(explainer.passes(scores).mean())


def ways_to_pass(study: Study, levers: Mapping[str, Lever]) -> Section:
    title = "Declined applicants who have a way to pass"
    if not study.count:
        return nobody_declined(title)
    if not levers:
        return Section(
            title, "No field is declared as one that applicants can change, so no target is advised."
        )
    applicants = study.applicants.head(ADVISED_ROWS)
    advice = {row: change for row, change in enumerate(study.explainer.advise(applicants, levers)) if change}
    places = dict(zip(levers, locate(tuple(applicants.columns), tuple(levers)), strict=True))
    followed = study.declined[:, : len(applicants)].copy()
    for row, change in advice.items():
        followed[[places[name] for name in change], row] = list(change.values())
    passing = int(study.explainer.passes(study.explainer.score(study.frame(followed))).sum())
    summary = (
        f"A permitted change was found for {len(advice):,} of {len(applicants):,} declined applicants "
        f"({percent(len(advice) / len(applicants))}). Scored again with that change alone, {passing:,} pass. "
        "The others' notices give no target."
    )
    uses = Counter(name for change in advice.values() for name in change)
    rows = []
    for name, place in places.items():
        moves = [
            abs(change[name] - study.declined[place, row]) for row, change in advice.items() if name in change
        ]
        usual = (
            np.format_float_positional(np.median(moves), 4, fractional=False, trim="-") if moves else "none"
        )
        rows.append([name, levers[name].direction, percent(uses[name] / len(applicants)), usual])
    columns = ["Field", "Direction", "Advised to change it", "Median change"]
    return Section(title, summary, passing == len(advice) if advice else None, columns, rows)
