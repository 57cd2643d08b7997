"""The studies, beside the loops that they replace."""

from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler, scale
from sklearn.svm import SVC

from benchmarks.common import (
    BenchmarkOptions,
    check_result,
    format_ratio,
    load_scaled_builtin,
    make_scaled_clusters,
    make_scaled_moons,
    print_header,
    print_row,
    time_interleaved,
)
from fosmo.data import load_builtin, read_dataset
from fosmo.estimators import DPSPSOClassifier, FOSMOClassifier
from fosmo.formatting import format_duration
from fosmo.solvers import distance_pairs
from fosmo.solvers.arrays import Floats
from fosmo.studies import grid_scores, order_sweep

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def benchmark_grid_scores(options: BenchmarkOptions) -> None:
    _compare_with_grid_search("on scaled input", None, SVC())
    _compare_with_grid_search("when both refit a scaler", "standard", make_pipeline(StandardScaler(), SVC()))


def _compare_with_grid_search(title: str, scaling: str | None, peer: Any) -> None:
    print_header(
        f"`grid_scores`, 8 × 8 × 5 folds, {title}",
        "Data | fosmo | `GridSearchCV` | Ratio | With `n_jobs=2` | Most rows apart",
    )
    C, sigma = np.logspace(-1, 2, 8), np.logspace(-0.5, 1.5, 8)
    datasets = {
        "Moons": make_scaled_moons(300),
        "Sonar": load_scaled_builtin("sonar"),
        "Breast Cancer": load_scaled_builtin("cancer"),
        "Clusters": make_scaled_clusters(1000, 20),
    }
    prefix = "svc__" if scaling else ""
    grid = {f"{prefix}C": C, f"{prefix}gamma": 0.5 / sigma**2}
    GridSearchCV(SVC(), {"C": [1, 2]}, n_jobs=2).fit(*make_scaled_moons(100))  # starts the workers
    ratios = []
    for name, (X, y) in datasets.items():
        searches = [
            partial(GridSearchCV(peer, grid, cv=FOLDS, n_jobs=job_count, refit=False).fit, X, y)
            for job_count in (1, 2)
        ]
        seconds, (scores, search, _) = time_interleaved(
            partial(grid_scores, FOSMOClassifier(), X, y, C, sigma, FOLDS, scaling), *searches, min_seconds=5
        )
        expected = np.array([search.cv_results_[f"split{k}_test_score"] for k in range(5)]).T.ravel()
        max_row_difference = round(
            np.abs(scores.sort_values(["C", "sigma", "fold"]).test_accuracy - expected).max() * len(y) / 5
        )
        check_result(max_row_difference <= 2, name)
        ratios.append(np.divide(seconds[1:], seconds[0]))
        cells = *map(format_duration, seconds[:2]), *map(format_ratio, ratios[-1]), max_row_difference
        print_row(f"{name}, {X.shape[0]:,} × {X.shape[1]}", *cells)
    mean_ratios = map(geometric_mean, np.transpose(ratios))
    print_row("Geometric mean", "", "", *map(format_ratio, mean_ratios), "")


def benchmark_order_sweep(options: BenchmarkOptions) -> None:
    print_header("`order_sweep`, 19 orders × 5 folds", "Data | Rule | Sweep | Loop of our own fits | Ratio")
    mus = np.linspace(0.1, 1.9, 19)

    def score_in_loop(make_estimator: Callable[[float], Any], scaler: type, X: Any, y: Any) -> Floats:
        pipelines = (make_pipeline(scaler(), make_estimator(mu)) for mu in mus)
        return np.concatenate([cross_val_score(pipeline, X, y, cv=FOLDS) for pipeline in pipelines])

    for name, C, sigma, scaling, scaler in (
        ("sonar", 2, 1.5, "minmax", MinMaxScaler),
        ("moons", 1, 0.8, "standard", StandardScaler),
    ):
        dataset = load_builtin(name)
        X, y = dataset.features.to_numpy(), dataset.labels.to_numpy(str)
        for rule in ("paper", "moving"):
            make_estimator = partial(FOSMOClassifier, C=C, sigma=sigma, rule=rule)
            seconds, (sweep, loop_scores) = time_interleaved(
                partial(order_sweep, make_estimator(), X, y, mus, FOLDS, scaling),
                partial(score_in_loop, make_estimator, scaler, X, y),
                min_seconds=8,
            )
            tolerance = 0.03 if rule == "moving" else 0
            check_result(np.allclose(sweep.test_accuracy, loop_scores, atol=tolerance), f"{name}, {rule}")
            print_row(
                name.title(), rule, *map(format_duration, seconds), format_ratio(seconds[1] / seconds[0])
            )


def benchmark_pso(options: BenchmarkOptions) -> None:
    """SVC is fitted at each (C, sigma) in the PSO history, so both sides do the same evaluations."""
    if not options.banknote_path:
        print("\nThe swarm section needs --banknote.")
        return
    banknote = read_dataset(options.banknote_path)
    X, _, y, _ = train_test_split(
        scale(banknote.features), banknote.labels.to_numpy(str), test_size=0.2, random_state=0
    )
    print_header(
        "DPS + PSO on Banknote's 1,097 training rows",
        "Swarm | Evaluations | fosmo | SVC on all rows | Ratio | SVC on the candidates | Ratio",
    )
    runs = {f"The default run, seed {seed}": DPSPSOClassifier(0.2, random_state=seed) for seed in range(3)}
    runs |= {
        f"{count} iterations, forced": DPSPSOClassifier(0.2, max_iter=count, target_error=-1, patience=count)
        for count in (10, 30)
    }
    for name, classifier in runs.items():
        history = classifier.fit(X, y).history_
        svcs = [SVC(C=C, gamma=0.5 / sigma**2) for C, sigma in zip(history.C, history.sigma, strict=True)]

        def evaluate_on_all_rows(svcs: list[SVC] = svcs) -> None:
            splits = list(FOLDS.split(X, y))
            for svc in svcs:
                for train_rows, test_rows in splits:
                    svc.fit(X[train_rows], y[train_rows]).decision_function(X[test_rows])

        def evaluate_on_candidates(svcs: list[SVC] = svcs) -> Floats:
            mask = np.isin(np.arange(len(y)), distance_pairs(X, y, 0.2))
            predictions = (svc.fit(X[mask], y[mask]).predict(X[~mask]) for svc in svcs)
            return np.array([np.mean(predicted != y[~mask]) for predicted in predictions])

        seconds, (_, _, errors) = time_interleaved(
            partial(classifier.fit, X, y), evaluate_on_all_rows, evaluate_on_candidates, min_seconds=5
        )
        check_result(np.median(np.abs(errors - history.error)) < 0.002, "the particles' errors")
        peer_cells = [*(format_duration(peer), format_ratio(peer / seconds[0])) for peer in seconds[1:]]
        print_row(name, len(history), format_duration(seconds[0]), *peer_cells)

    def compute_cv_accuracy(seed: int) -> float:
        pipeline = make_pipeline(StandardScaler(), DPSPSOClassifier(0.2, random_state=seed))
        folds = StratifiedKFold(5, shuffle=True, random_state=seed)
        return cross_val_score(pipeline, banknote.features, banknote.labels, cv=folds).mean()

    print(
        "\nHeld-out accuracy at the defaults with λ = 0.2, over three seeds: "
        f"{np.mean([compute_cv_accuracy(seed) for seed in range(3)]):.2%}."
    )
