import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from analysis.vision.audit import lookalikes
from analysis.vision.catalogue import MODELS
from analysis.vision.fitting import fit, make_folds
from analysis.vision.forest import _cut_back, _grown
from analysis.vision.problem import Problem
from analysis.vision.scores import wilson


def blobs(rows, columns, classes=3, signal=1.0, seed=0):
    """Training rows, their labels, and as many test rows with the same labels."""
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    centres = signal * random.normal(size=(classes, columns))
    scale = random.uniform(0.01, 100, columns)
    train, test = (centres[labels] + random.normal(size=(2, rows, columns))) * scale
    return train, labels, test


def setting(result):
    return float(result.setting.partition("=")[2])


@pytest.mark.parametrize(("rows", "columns", "classes"), [(150, 8, 3), (60, 200, 3), (400, 9, 40)])
def test_logistic_regression_equals_scikit_learns(rows, columns, classes):
    train, labels, test = blobs(rows, columns, classes, signal=2 / columns**0.5)
    folds = make_folds(labels)
    result = fit("log", train, labels, folds, test)

    scaler = StandardScaler().fit(train)
    theirs = LogisticRegression(C=setting(result), tol=1e-8, max_iter=5000)
    held_out = cross_val_predict(theirs, scaler.transform(train), labels, cv=PredefinedSplit(folds))
    expected = theirs.fit(scaler.transform(train), labels).predict_proba(scaler.transform(test))
    assert result.probabilities == pytest.approx(expected, abs=0.01)
    assert (result.cv_labels == held_out).mean() > 0.97


@pytest.mark.parametrize("rows_at_once", [7, 2000])
def test_naive_bayes_equals_scikit_learns(monkeypatch, rows_at_once):
    monkeypatch.setattr("analysis.vision.bayes.ROWS_AT_ONCE", rows_at_once)
    train, labels, test = blobs(100, 12, signal=0.4)
    result = fit("nb", train, labels, make_folds(labels), test)

    scaler = StandardScaler().fit(train)
    theirs = GaussianNB(var_smoothing=setting(result)).fit(scaler.transform(train), labels)
    expected = theirs.predict_proba(scaler.transform(test))
    assert result.probabilities == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("size", [2, 7, 40, 1000])
def test_a_tree_cut_back_equals_one_grown_to_that_size(size):
    train, labels, test = blobs(200, 1)
    full = DecisionTreeClassifier().fit(train, labels)
    nodes = full.tree_
    cut = _cut_back(
        nodes.children_left, nodes.children_right, nodes.n_node_samples, np.array([size])
    )

    small = DecisionTreeClassifier(min_samples_split=size).fit(train, labels)
    assert nodes.value[cut[0, full.apply(test)], 0] == pytest.approx(small.predict_proba(test))


@pytest.mark.parametrize(("columns", "smallest_split"), [(1, 6), (30, 2)])
def test_a_tree_equals_scikit_learns(columns, smallest_split):
    train, labels, test = (np.float32(part) for part in blobs(200, columns, signal=0.3))
    problem = Problem(train, labels.astype(int), np.zeros(200, int), test, seed=0)
    weights = np.random.default_rng(0).integers(3, size=200)

    ours = _grown(np.asfortranarray(train), problem, weights, smallest_split, seed=7)

    options = {"max_features": "sqrt", "min_samples_split": smallest_split, "random_state": 7}
    theirs = DecisionTreeClassifier(**options).fit(train, labels, weights)
    assert np.array_equal(ours.apply(test), theirs.apply(test))
    assert ours.predict(test) == pytest.approx(theirs.predict_proba(test))


def test_the_forest_learns_what_no_line_separates():
    rows = np.random.default_rng(0).uniform(-1, 1, (600, 4))
    labels = np.where(rows[:, 0] * rows[:, 1] > 0, "same", "opposite")
    result = fit("rf", rows[:400], labels[:400], make_folds(labels[:400]), rows[400:], quick=True)
    assert (result.labels == labels[400:]).mean() > 0.9


@pytest.mark.parametrize("model", MODELS)
def test_test_rows_change_neither_the_model_nor_each_other(model):
    train, labels, test = blobs(60, 5)
    folds = make_folds(labels)
    alone = fit(model, train, labels, folds, test[:3], quick=True)
    among_others = fit(model, train, labels, folds, np.vstack([test[:3], 50 * test]), quick=True)

    assert (alone.setting, alone.cv_loss) == (among_others.setting, among_others.cv_loss)
    assert alone.probabilities == pytest.approx(among_others.probabilities[:3], abs=1e-5)


@pytest.mark.parametrize("model", MODELS)
def test_grouped_folds_give_no_credit_for_recognising_a_group(model):
    random = np.random.default_rng(0)
    groups = np.arange(240) // 4
    rows = random.normal(size=(60, 80))[groups] + 0.05 * random.normal(size=(240, 80))
    labels = groups % 3

    leaky = fit(model, rows, labels, make_folds(labels), quick=True)
    grouped = fit(model, rows, labels, make_folds(labels, groups), quick=True)
    assert grouped.cv_accuracy < 0.5 < 0.7 < leaky.cv_accuracy


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 12)), min_size=1, max_size=60))
def test_a_group_stays_in_one_fold(rows):
    labels, groups = np.array([(0, 98), (0, 99), *rows]).T
    folds = make_folds(labels, groups)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=80))
def test_each_class_is_spread_evenly_over_the_folds(labels):
    folds = make_folds(labels)
    for label in set(labels):
        assert np.ptp(np.bincount(folds[np.array(labels) == label], minlength=5)) <= 1


def test_groups_are_given_up_where_each_class_is_one_group():
    labels = np.arange(30) % 3
    assert len(set(make_folds(labels, groups=labels)[labels == 0])) == 5


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("labels", [[0], [0, 1], [0, 0, 1], [5] * 6, range(30), [0, 1] * 8])
@pytest.mark.parametrize("constant", [False, True])
def test_tiny_or_constant_tables_give_proper_probabilities(model, labels, constant):
    rows = np.random.default_rng(0).normal(size=(len(labels), 3)) * (not constant) + 0.1
    result = fit(model, rows, list(labels), make_folds(list(labels)), rows, quick=True)

    assert result.probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (result.cv_accuracy is None) == (len(set(labels)) == len(labels))


@given(st.integers(1, 500), st.floats(0, 1))
def test_the_interval_equals_scipys(n, share):
    correct = round(n * share)
    expected = binomtest(correct, n).proportion_ci(method="wilson")
    assert wilson(correct, n) == pytest.approx(tuple(expected), abs=1e-9)


def test_lookalikes_are_reported_only_across_classes():
    rows = np.random.default_rng(0).normal(size=(30, 64)).astype(np.float32)
    rows[4], rows[9] = 3 * rows[2] + 0.01, rows[6]
    assert list(lookalikes(rows, np.arange(30) % 3)) == [(4, 2)]


def test_with_one_unit_turning_an_embedding_changes_nothing():
    train, labels, test = blobs(90, 6)
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0]
    plain, turned = (
        fit("log", train @ axes, labels, make_folds(labels), test @ axes, one_unit=True)
        for axes in (np.eye(6), turn)
    )
    assert plain.probabilities == pytest.approx(turned.probabilities, abs=0.01)
