import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import linalg
from statsmodels.miscmodels.ordinal_model import OrderedModel

from analysis.stats.regression import CannotFit, regress
from analysis.stats.sandwich import least_squares

TERMS = ["factor_ingredients", "factor_type", "age"]


def test_logistic_regression_equals_statsmodels(answers):
    model = sm.Logit(answers["correct"], sm.add_constant(answers[TERMS]))
    plain = model.fit(disp=0)
    clusters = {"groups": pd.factorize(answers["participant"])[0], "use_correction": False}
    clustered = model.fit(disp=0, cov_type="cluster", cov_kwds=clusters)

    found = regress(answers, "correct", answers[TERMS])

    table = found.coefficients
    assert table["term"].tolist() == ["intercept", *TERMS]
    assert np.allclose(table["coef"], plain.params)
    assert np.allclose(table["p_naive"], plain.pvalues)
    assert np.allclose(table["se"], clustered.bse * np.sqrt(60 / 59))
    assert (found.fit["aic"], found.fit["mcfadden_r2"]) == pytest.approx(
        (plain.aic, plain.prsquared)
    )


def test_proportional_odds_equal_statsmodels_also_with_an_unused_level(answers):
    gapped = answers.replace({"confidence": {2: 1}})
    model = OrderedModel(gapped["confidence"], gapped[TERMS], distr="logit")
    expected = model.fit(method="newton", disp=0)

    found = regress(gapped, "confidence", gapped[TERMS], ordinal=True)

    assert np.allclose(found.coefficients["coef"], expected.params[TERMS], atol=1e-5)
    assert np.allclose(found.coefficients["se_naive"], expected.bse[TERMS], rtol=1e-3)
    assert found.fit["log_likelihood"] == pytest.approx(expected.llf)


def test_corrected_errors_equal_bell_and_mccaffreys_formulas_over_the_answers(answers):
    few = answers.iloc[: 12 * 9].sample(frac=0.8, random_state=0)
    x, y = sm.add_constant(few[TERMS]).to_numpy(float), few["correct"].to_numpy(float)
    bread = np.linalg.inv(x.T @ x)
    residual_maker = np.eye(len(y)) - x @ bread @ x.T
    columns = []
    for rows in few.groupby("participant").indices.values():
        stretch = linalg.fractional_matrix_power(residual_maker[np.ix_(rows, rows)], -0.5)
        columns.append(residual_maker[:, rows] @ stretch @ x[rows] @ bread[:, 3])
    g = np.column_stack(columns).real
    spectrum = np.linalg.eigvalsh(g.T @ g)

    found = least_squares(few, x, y, np.ones(len(y))).robust(3)

    assert found.se == pytest.approx(np.linalg.norm(g.T @ y))
    assert found.df == pytest.approx(spectrum.sum() ** 2 / (spectrum**2).sum())


def test_constant_and_repeated_terms_are_dropped(answers):
    terms = answers[TERMS].assign(never=0, always=0.1, older=answers["age"] * 2 + 1)

    assert regress(answers, "correct", terms).dropped == ["never", "always", "older"]


def test_rows_that_lack_a_term_are_left_out(answers):
    terms = answers[TERMS].mask(answers["arm"] == "us")

    assert regress(answers, "correct", terms).fit["n"] == 40 * 9


@pytest.mark.parametrize("outcome", ["correct", "confidence"])
@pytest.mark.parametrize("ticks", [1, 5, None])
def test_separation_names_the_term(answers, outcome, ticks):
    top = answers.index[answers[outcome] == answers[outcome].max()][:ticks]
    terms = answers[TERMS].assign(giveaway=answers.index.isin(top))

    with pytest.raises(CannotFit, match="perfect separation") as failure:
        regress(answers, outcome, terms, ordinal=outcome == "confidence")

    assert failure.value.terms == ["giveaway"]


def test_a_term_that_rests_on_one_person_gets_no_corrected_interval(answers):
    terms = answers[TERMS].assign(lone=answers["participant"] == "p00000")

    table = regress(answers, "correct", terms).coefficients.set_index("term")

    assert np.isnan(table.loc["lone", "robust_p"])
    assert table.loc[TERMS, "robust_p"].notna().all()
