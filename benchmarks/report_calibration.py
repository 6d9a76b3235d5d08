"""How often the report's tests reject when nothing is true, and whether it finds what is.

    python -m benchmarks.report_calibration [--studies 200]

Each simulated study is written as an export and analysed by the report's own code. Prints the
tables of docs/methods.md.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import django
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import logit

import benchmarks.with_django  # noqa: F401
from analysis.report.accuracy_plan import design_of
from analysis.report.elements import Unavailable
from analysis.report.exported_design import read_export
from analysis.report.results import Results
from analysis.stats import confidence, culture, means, planning
from analysis.stats.inference import ALPHA
from analysis.taskkinds.base import twins_of
from benchmarks.report_synthetic import NO_EFFECTS, Effects, simulate, write_export
from labelling.design import StudySpec, template

DESIGNS = {"3 x 100": (100, 1), "3 x 10": (10, 1), "3 x 30, 9 per photo": (30, 9)}
LEVEL = 0.45


def design(quota: int, judgements: int) -> StudySpec:
    spec = template("food-origin")
    arms = [arm.model_copy(update={"quota": quota}) for arm in spec.arms]
    return spec.model_copy(update={"arms": arms, "judgements": judgements})


def analysed(spec: StudySpec, seed: int, effects: Effects) -> Results:
    with tempfile.TemporaryDirectory() as folder:
        export = write_export(Path(folder), spec, simulate(spec, seed, effects))
        return twins_of(read_export(export))[0].results


def null_tests(spec: StudySpec, seed: int) -> dict[str, list[float]]:
    """Every test's p-values in one study. A corrected table gives only its smallest."""
    results = analysed(spec, seed, NO_EFFECTS)
    data = results.answers, results.arms, results.classes
    machine, groups = results.human_vs_machine, results.group_comparisons
    omnibus = culture.omnibus_tests(*data).set_index("effect")["p"]
    pairs = culture.arm_differences(*data)
    detection = culture.home_detection(results.answers, results.classified.homes)
    ratings = means.person_means(results.answers, "confidence", results.classes)
    consistent = machine["error_consistency_ci_low"] * machine["error_consistency_ci_high"] <= 0
    found = {
        "Accuracy against chance": results.against_chance["p"],
        "Classifier against people": machine["robust_p"],
        "Error consistency (interval misses 0)": consistent.astype(float),
        "Arms differ": omnibus[["arm"]],
        "Classes differ": omnibus[["class"]],
        "Arm by class": omnibus[["arm_by_class"]],
        "Pair of arms": pairs["p"],
        "Home advantage": results.home_advantage["p"],
        "Sensitivity for the home class": detection["p"][detection["measure"] == "d_prime"],
        "Bias towards the home class": detection["p"][detection["measure"] == "bias"],
        "Correlation of confidence": confidence.correlations(ratings.iloc[:, 1:])["p"],
        "Group comparison": groups["p"],
        "Any pair of arms, after Holm": [pairs["p_holm"].min()],
        "Any group comparison, after Holm": [groups["p_holm"].min()],
        "Naive: any group comparison, uncorrected": [groups["p"].min()],
        "Naive: binomial against chance": results.against_chance["p_naive"],
        "Naive: McNemar": machine["mcnemar_p"],
    }
    return {name: list(values) for name, values in (found | _model_tests(results)).items()}


def _model_tests(results: Results) -> dict[str, pd.Series]:
    try:
        table = results.coefficients.query("term != 'intercept'")
    except Unavailable:
        return {}
    logistic = table["model"].str.startswith("correct")
    trait = table["model"].str.contains("background") & (table["term"] != "home")
    return {
        "Logistic: a trait of the person": table["robust_p"][logistic & trait],
        "Logistic: a trait of the answer": table["robust_p"][logistic & ~trait],
        "Ordinal: a trait of the person": table["robust_p"][~logistic & trait],
        "Ordinal: a trait of the answer": table["robust_p"][~logistic & ~trait],
        "Any term of a model, after Holm": table.groupby("model")["robust_p_holm"].min(),
        "Plain clustered `p`: logistic, person": table["p"][logistic & trait],
        "Plain clustered `p`: ordinal, person": table["p"][~logistic & trait],
        "Naive: logistic, person": table["p_naive"][logistic & trait],
        "Naive: ordinal, person": table["p_naive"][~logistic & trait],
    }


def _workers(jobs: int) -> Parallel:
    return Parallel(jobs, initializer=django.setup)


def rejection_rates(spec: StudySpec, studies: int, jobs: int = 1) -> pd.Series:
    runs = _workers(jobs)(delayed(null_tests)(spec, seed) for seed in range(studies))
    names = dict.fromkeys(name for run in runs for name in run)
    pooled = {name: pd.Series([p for run in runs for p in run.get(name, [])]) for name in names}
    return pd.Series({name: (values.dropna() < ALPHA).mean() for name, values in pooled.items()})


Reading = Callable[[Results], pd.Series]
"""Gives an estimate, its interval's ends, and the p-value by which the report judges it."""


def _term(model: str, term: str) -> Reading:
    columns = ["coef", "robust_ci_low", "robust_ci_high", "robust_p_holm"]
    return lambda results: results.coefficients.set_index(["model", "term"]).loc[model, term][
        columns
    ]


def _first(table: Callable[[Results], pd.DataFrame], *columns: str) -> Reading:
    return lambda results: table(results).iloc[0][list(columns)]


def _log_odds(lift: float) -> float:
    return float(logit(LEVEL + lift) - logit(LEVEL))


def _arms(results: Results) -> pd.DataFrame:
    return culture.arm_differences(results.answers, results.arms, results.classes)


SPAN, ROBUST = ("ci_low", "ci_high"), ("robust_ci_low", "robust_ci_high")
# The effects, the true value, how to read its estimate, and `plan`'s name for its test.
PLANTED: dict[str, tuple[Effects, float, Reading, str]] = {
    "Above chance": (
        Effects(1 / 3 + 0.04),
        0.04,
        _first(lambda results: results.against_chance, "difference", *SPAN, "p_holm"),
        "overall",
    ),
    "Classifier's lead": (
        Effects(LEVEL, machine=0.05),
        0.05,
        _first(lambda results: results.human_vs_machine, "difference", *ROBUST, "robust_p"),
        "",
    ),
    "Between two arms": (
        Effects(LEVEL, first_arm=0.1),
        0.1,
        _first(_arms, "difference", *SPAN, "p_holm"),
        "between_arms",
    ),
    "Home advantage": (
        Effects(LEVEL, home=0.05),
        0.05,
        _first(lambda results: results.home_advantage, "advantage", *SPAN, "p"),
        "home",
    ),
    "Factor on being right, log odds": (
        Effects(LEVEL, first_factor=0.08),
        _log_odds(0.08),
        _term("correct_by_factors", "ingredients"),
        "",
    ),
    "Gender on being right, log odds": (
        Effects(LEVEL, female=0.08),
        _log_odds(0.08),
        _term("correct_by_background", "gender_female"),
        "",
    ),
    "Factor on confidence, log odds": (
        Effects(LEVEL, sure_by_first_factor=0.5),
        0.5,
        _term("confidence_by_factors_kochbar", "ingredients"),
        "",
    ),
}


def _read(spec: StudySpec, seed: int, name: str) -> np.ndarray:
    effects, _, reading, _ = PLANTED[name]
    return reading(analysed(spec, seed, effects)).to_numpy(float)


def recovery(spec: StudySpec, name: str, studies: int, jobs: int = 1) -> dict[str, float]:
    effects, truth, _, planned = PLANTED[name]
    runs = _workers(jobs)(delayed(_read)(spec, seed, name) for seed in range(studies))
    value, low, high, p = np.array(runs).T
    plans = planning.precisions(design_of(spec), planning.Assumptions(effects.accuracy or 0.5))
    return {
        "true": truth,
        "mean estimate": value.mean(),
        "interval holds it": np.mean((low <= truth) & (truth <= high)),
        "found": np.mean(p < ALPHA),
        "power by plan": plans[planned].power(truth) if planned else np.nan,
    }


def _markdown(table: pd.DataFrame) -> str:
    rows = [["", *table.columns], ["---"] * (table.shape[1] + 1), *table.itertuples()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200, help="for each design")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    rates = {
        name: rejection_rates(design(*sizes), options.studies, options.jobs)
        for name, sizes in DESIGNS.items()
    }
    print(_markdown(pd.DataFrame(rates).map("{:.1%}".format)), flush=True)
    spec, studies = design(100, 1), max(options.studies * 2 // 5, 2)
    table = pd.DataFrame({name: recovery(spec, name, studies, options.jobs) for name in PLANTED}).T
    shown = table.iloc[:, :2].map("{:.3f}".format).join(table.iloc[:, 2:].map("{:.0%}".format))
    print(f"\n{studies} studies each\n\n{_markdown(shown.replace('nan%', ''))}")


if __name__ == "__main__":
    main()
