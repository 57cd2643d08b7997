import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import accuracy_score, balanced_accuracy_score, f1_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fosmo.estimators import FOSMOClassifier
from fosmo.studies import order_sweep
from tests.samples import make_noisy_data

ORDERS = [0.3, 0.8, 1, 1.2, 1.7]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("classes", "parameters"),
    [
        (2, {}),
        (2, {"rule": "moving", "tol": 1e-6}),
        (3, {"dps_ratio": 0.7}),
        (3, {"multiclass": "fuzzy", "class_weight": "balanced", "kernel": "poly"}),
    ],
    ids=str,
)
def test_every_row_equals_a_single_fit_on_that_fold(classes, parameters):
    X, y = make_noisy_data(91, classes=classes)
    X = X * [1, 10, 100, 0.1]
    estimator = FOSMOClassifier(max_sweeps=15, random_state=4, **parameters)
    splits = list(StratifiedKFold(4, shuffle=True, random_state=4).split(X, y))
    table = order_sweep(estimator, X, y, ORDERS, cv=4)
    assert len(table) == 20
    for row in table.itertuples():
        train, test = splits[row.fold]
        pipeline = make_pipeline(StandardScaler(), clone(estimator).set_params(mu=row.mu)).fit(
            X[train], y[train]
        )
        single, predicted = pipeline[-1], pipeline.predict(X[test])
        assert row.train_accuracy == pipeline.score(X[train], y[train])
        assert row.test_accuracy == accuracy_score(y[test], predicted)
        assert row.test_balanced_accuracy == pytest.approx(balanced_accuracy_score(y[test], predicted))
        assert row.test_f1 == pytest.approx(f1_score(y[test], predicted, average="macro"))
        assert row.stop_reason == single.stop_reason_
        if estimator.rule == "paper" and row.mu != 1:
            assert (row.dual_objective, row.duality_gap, row.steps) == (
                single.dual_objective_,
                single.duality_gap_,
                single.n_iter_,
            )
            assert row.support_vectors == len(single.support_)
        else:
            assert row.dual_objective == pytest.approx(single.dual_objective_, rel=1e-5)


def test_test_rows_do_not_affect_training():
    X, y = make_noisy_data()
    X[3, 0], split = np.nan, [(np.arange(80), np.arange(80, 120))]
    other = np.vstack([X[:80], 50 * X[80:] + 9])
    first, second = (
        order_sweep(FOSMOClassifier(dps_ratio=0.5), rows, y, [0.5, 1], split) for rows in (X, other)
    )
    assert first.dual_objective.equals(second.dual_objective) and not first.test_accuracy.equals(
        second.test_accuracy
    )


def test_refitting_the_bias_changes_only_unconverged_runs():
    table = order_sweep(FOSMOClassifier(), *make_noisy_data(), [0.1, 1]).set_index("mu")
    changed = table.refit_train_accuracy != table.train_accuracy
    assert changed[0.1].any() and not changed[1].any()


def test_class_absent_from_the_training_fold_counts_as_an_error():
    X, y = np.arange(6.0)[:, None], np.array(["b", "b", "c", "c", "a", "c"])
    assert order_sweep(FOSMOClassifier(), X, y, [1], [([0, 1, 2, 3], [4, 5])]).test_accuracy[0] == 0.5
