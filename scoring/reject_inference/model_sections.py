"""The second half of a study's report: weights, scorecards, and how they do on held-out applicants."""

import pandas as pd

from scoring.reject_inference.evaluation import DualPolicy, compare, discrimination, gains, safest, swaps
from scoring.reject_inference.modelling import METHODS, Modelling
from scoring.reject_inference.population import Population
from scoring.reject_inference.weights import weight_summary
from scoring.report import Section
from scoring.studies.scorecard import Scorecard
from scoring.studies.sections import COUNT, DECIMAL, SHARE, TEXT, chart, section
from scoring.studies.settings import Method

GROUP_NAMES = {
    "disbursed": "Disbursed",
    "proxy": "Proxy rejects",
    "non_proxy": "Non-proxy rejects",
    "total": "Total",
}
UNSUPPORTED_LIMIT = 0.1
_MEASURES = {"auc": ("AUC", DECIMAL), "gini": ("Gini", DECIMAL), "ks": ("KS", DECIMAL)}
_POLICY = {
    "approval_rate": ("Approval rate", SHARE),
    "bad_rate": ("Bad rate", SHARE),
    "swap_in": ("Swap-ins", COUNT),
    "swap_in_bad_rate": ("Swap-in bad rate", SHARE),
    "swap_in_inferred": ("Swap-ins with inferred outcomes", SHARE),
    "swap_out": ("Swap-outs", COUNT),
    "swap_out_bad_rate": ("Swap-out bad rate", SHARE),
}


def _measure(labelled: pd.DataFrame, scorecard: Scorecard) -> dict[str, float]:
    return discrimination(labelled["bad"], scorecard.risk(labelled.index), labelled["weight"])


def _swaps(door: pd.DataFrame, scorecard: Scorecard) -> pd.DataFrame:
    return swaps(door, scorecard.risk(door.index), door["group"] == "disbursed")


def base_section(population: Population, modelling: Modelling) -> Section:
    own, by_group = population.applicants, modelling.base.groupby("group")
    table = by_group.agg(
        rows=("weight", "size"), each=("weight", "mean"), weight=("weight", "sum"), rate=("bad", "mean")
    )
    table = table.assign(mature=own.loc[own["mature"], "group"].value_counts())
    base = (
        "applicants with bureau data"
        if population.has_reports
        else "every applicant, as no bureau report is usable"
    )
    approach = {
        "A": "Approach A trains on each of them once; results are still weighted up to all applicants.",
        "B": "Approach B weights them up to all disbursed loans and all policy rejects.",
    }[modelling.settings.approach]
    return section(
        "Modelling base",
        f"The base is drawn from {base}, in the months old enough to judge. {approach} "
        f"{len(modelling.measuring):,} of its {len(modelling.base):,} applicants are held out of training.",
        table.reset_index().assign(group=[GROUP_NAMES[group] for group in table.index]),
        {
            "group": ("Group", TEXT),
            "mature": ("Applicants", COUNT),
            "rows": ("In the base", COUNT),
            "each": ("Through-the-door weight", DECIMAL),
            "weight": ("Total weight", COUNT),
            "rate": ("Observed bad rate", SHARE),
        },
    )


def support_section(modelling: Modelling) -> Section:
    share, by_input = modelling.unsupported()
    passed = share <= UNSUPPORTED_LIMIT
    warning = (
        " Their inferred outcomes are extrapolation: gather proxies or test approvals before lending to them."
    )
    return section(
        "Rejects unlike any known loan",
        f"{share:.1%} of non-proxy rejects resemble almost nobody with a known "
        f"outcome.{'' if passed else warning}",
        by_input[by_input > 0].rename("share").reset_index(),
        {"index": ("Input", TEXT), "share": ("Rejects with a value that no known loan has", SHARE)},
        passed=passed,
    )


def sampling_section(modelling: Modelling) -> Section:
    method, odds = modelling.settings.method, modelling.settings.reject_odds
    before, after = (
        weight_summary(modelling.labelled(method, odds)),
        weight_summary(modelling.sampled(method, odds)),
    )
    table = after.join(before.add_suffix("_before"))
    labels = {"non_proxy": "inferred", "total": "mixed" if "non_proxy" in table.index else "observed"}
    return section(
        "Training weights",
        f"What the resulting model ({METHODS[method].lower()}) was trained on, before and after sampling "
        "weights.",
        table.assign(
            group=table.index.map(GROUP_NAMES),
            outcomes=[labels.get(group, "observed") for group in table.index],
            sampling=(after["weight"] / before["weight"]).drop("total"),
        ),
        {
            "group": ("Group", TEXT),
            "outcomes": ("Outcomes", TEXT),
            "weight_before": ("Weight", COUNT),
            "bad_before": ("Bad", COUNT),
            "sampling": ("Sampling weight", "{:.2f}"),
            "weight": ("Sampled weight", COUNT),
            "bad": ("Sampled bad", COUNT),
            "bad_rate": ("Bad rate", SHARE),
            "share": ("Share of weight", SHARE),
            "share_of_bad": ("Share of bad", SHARE),
        },
    )


def methods_section(modelling: Modelling, door: pd.DataFrame) -> Section:
    observed, rows = door[~door["inferred"]], {}
    for method, name in METHODS.items():
        scorecard = modelling.scorecard(method, modelling.settings.reject_odds)
        seen = {f"observed_{key}": value for key, value in _measure(observed, scorecard).items()}
        rows[name] = _measure(door, scorecard) | seen
    table = pd.DataFrame(rows).T
    drawn = {"gini": "Through the door (partly inferred)", "observed_gini": "Observed outcomes only"}
    return section(
        "Methods compared",
        f"Measured on held-out applicants. {1 - observed['weight'].sum() / door['weight'].sum():.0%} of the "
        "through-the-door weight has outcomes inferred by the known good-bad model, which flatters every "
        "method that resembles it. Trust a gain over the baseline only if it also shows on observed "
        "outcomes.",
        table.reset_index(),
        {
            "index": ("Method", TEXT),
            **{key: (f"{heading} (partly inferred)", style) for key, (heading, style) in _MEASURES.items()},
            **{
                f"observed_{key}": (f"{heading} (observed)", style)
                for key, (heading, style) in _MEASURES.items()
            },
        },
        chart=chart("bar", table[list(drawn)].rename(columns=drawn), "Method", "Gini", unit="number"),
    )


def gains_section(door: pd.DataFrame, scorecard: Scorecard, baseline: Scorecard) -> Section:
    table = gains(door, scorecard.risk(door.index)).assign(
        baseline=gains(door, baseline.risk(door.index))["caught"]
    )
    drawn = {"caught": "Resulting model", "baseline": METHODS["approved_only"]}
    return section(
        "Gains",
        f"The riskiest three tenths of held-out applicants hold {table['caught'][3]:.0%} of the bads, "
        "observed and inferred.",
        table.reset_index(),
        {
            "index": ("Tenth, riskiest first", TEXT),
            "weight": ("Weight", COUNT),
            "bad_rate": ("Bad rate", SHARE),
            "inferred": ("Outcomes inferred", SHARE),
            "caught": ("Bads caught so far", SHARE),
            "baseline": ("By the baseline", SHARE),
        },
        chart=chart("line", table[list(drawn)].rename(columns=drawn), "Tenth, riskiest first", "Bads caught"),
    )


def swaps_section(modelling: Modelling, door: pd.DataFrame) -> Section:
    approved = door["group"] == "disbursed"
    old = compare(door, approved, approved)
    tables = {
        name: _swaps(door, modelling.scorecard(method, modelling.settings.reject_odds))
        for method, name in METHODS.items()
    }
    return section(
        "Swap-ins and swap-outs",
        f"The old policy approved {old['approval_rate']:.1%} of held-out applicants, at a bad rate of "
        f"{old['bad_rate']:.1%}. Swap-ins are rejects whom a new model would approve, and their bad rate is "
        "partly inferred. Swap-outs are loans it would decline, and theirs is observed.",
        pd.concat(tables, names=["method", "held"]).reset_index(),
        {"method": ("Method", TEXT), "held": ("At", TEXT), **_POLICY},
    )


def range_section(modelling: Modelling) -> Section:
    settings, rows = modelling.settings, []
    method: Method
    for odds in sorted({settings.reject_odds, *settings.reject_odds_range}):
        door = modelling.through_the_door(odds)
        for method, name in METHODS.items():
            scorecard = modelling.scorecard(method, odds)
            same_approvals, same_bads = (row for _, row in _swaps(door, scorecard).iterrows())
            figures = {"bad_rate": same_approvals["bad_rate"], "approval_rate": same_bads["approval_rate"]}
            rows.append({"odds": odds, "method": name} | figures | _measure(door, scorecard))
    table = pd.DataFrame(rows)
    rates = table.pivot(index="odds", columns="method", values="approval_rate")[list(METHODS.values())]
    own = rates[METHODS[settings.method]]
    return section(
        "If rejects are worse than they look",
        "Nobody knows how non-proxy rejects would have paid. With their odds of going bad at "
        f"{own.index[0]:g} to {own.index[-1]:g} times those of look-alike loans, the chosen method approves "
        f"{own.min():.1%} to {own.max():.1%} of applicants at the old bad rate. Every figure here is partly "
        "inferred.",
        table,
        {
            "odds": ("Odds multiplied by", "{:g}"),
            "method": ("Method", TEXT),
            **_MEASURES,
            "bad_rate": ("Bad rate at equal approval rate", SHARE),
            "approval_rate": ("Approval rate at equal bad rate", SHARE),
        },
        chart=chart(
            "line", rates.rename(index="{:g}".format), "Odds multiplied by", "Approval rate at equal bad rate"
        ),
    )


def policy_section(
    door: pd.DataFrame, scorecards: dict[str, Scorecard], policy: DualPolicy, passes: pd.Series
) -> Section:
    approved, weight = (door["group"] == "disbursed").to_numpy(), door["weight"].to_numpy()
    rows = {
        name: compare(door, safest(card.risk(door.index), weight, weight[approved].sum()), approved)
        | _measure(door, card)
        for name, card in scorecards.items()
    }
    rows["Must pass both"] = compare(door, passes, approved)
    return section(
        "Bureau and on-us scorecards",
        f"The combined policy approves a probability of bad up to {policy.bureau_cutoff:.4f} on the bureau "
        f"scorecard and {policy.on_us_cutoff:.4f} on the on-us one, which alone decides where there are no "
        "bureau values. Each row aims at the old approval rate, and is partly inferred.",
        pd.DataFrame(rows).T.reset_index(),
        {"index": ("Policy", TEXT), **_MEASURES, **_POLICY},
    )


def scorecard_section(scorecard: Scorecard, method: Method, cutoff: float) -> Section:
    return section(
        "Resulting scorecard",
        f"{METHODS[method]}. An applicant's log-odds of going bad are {scorecard.intercept:.3f} plus one "
        f"row for each input. A cutoff of {cutoff:.4f} on the probability of bad keeps the old approval "
        "rate.",
        scorecard.table(),
        {"input": ("Input", TEXT), "bin": ("Value", TEXT), "log_odds": ("Log-odds added", "{:+z.3f}")},
    )
