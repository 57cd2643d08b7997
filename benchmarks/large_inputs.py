"""Time and peak memory on large inputs, each in a separate process."""

import multiprocessing
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.common import (
    BenchmarkOptions,
    make_scaled_clusters,
    make_scaled_moons,
    print_header,
    print_row,
)
from fosmo.data import read_table
from fosmo.estimators import FOSMOClassifier
from fosmo.formatting import format_duration
from fosmo.solvers import distance_pairs


def make_csv(row_count: int) -> bytes:
    X, y = make_scaled_clusters(row_count, 20)
    return pd.DataFrame(X.round(5)).add_prefix("x").assign(label=y).to_csv(index=False).encode()


def _make_separated_clusters(row_count: int) -> tuple[Any, Any]:
    y = np.arange(row_count) % 2
    return np.random.default_rng(0).normal(size=(row_count, 2)) + 10 * y[:, None], y


# Each factory builds its input, and returns the function to time.
_CASES: dict[str, Callable[[], Callable[[], Any]]] = {
    "Fit, 50,000 × 20, C = 1": lambda: partial(FOSMOClassifier().fit, *make_scaled_clusters(50_000, 20)),
    "Fit, 50,000 × 20, C = 10": lambda: partial(FOSMOClassifier(C=10).fit, *make_scaled_clusters(50_000, 20)),
    "Fit, 50,000 moons, C = 100": lambda: partial(FOSMOClassifier(C=100).fit, *make_scaled_moons(50_000)),
    "Fit, 50,000 × 20, moving rule, μ = 0.7": lambda: partial(
        FOSMOClassifier(0.7, rule="moving").fit, *make_scaled_clusters(50_000, 20)
    ),
    "DPS, 20,000 × 20, λ = 0.2": lambda: partial(distance_pairs, *make_scaled_clusters(20_000, 20), 0.2),
    "DPS, 20,000 × 20, λ = 1": lambda: partial(distance_pairs, *make_scaled_clusters(20_000, 20), 1),
    "DPS, 20,000 rows in two far clouds, λ = 1": lambda: partial(
        distance_pairs, *_make_separated_clusters(20_000), 1
    ),
    **{
        f"Reading a CSV, {row_count:,} × 20": partial(
            lambda row_count: partial(read_table, make_csv(row_count), "a.csv"), row_count
        )
        for row_count in (5000, 15_000, 50_000)
    },
}


def _measure_time_and_memory(case_name: str) -> tuple[float, float]:
    threadpool_limits(1)
    timed_function = _CASES[case_name]()
    start_time = time.perf_counter()
    timed_function()
    seconds = time.perf_counter() - start_time
    peak_line = next(
        line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM")
    )
    return seconds, int(peak_line.split()[1]) / 1024


def benchmark_memory(options: BenchmarkOptions) -> None:
    print_header("Large inputs", "Work | Time | Peak memory of the whole process")
    for case_name in _CASES:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            seconds, peak_mb = pool.apply(_measure_time_and_memory, (case_name,))
        print_row(case_name, format_duration(seconds), f"{peak_mb:.0f} MB")
