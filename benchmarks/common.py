"""Timing, datasets and Markdown table output."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from sklearn.datasets import make_classification, make_moons
from sklearn.preprocessing import scale

from fosmo.data import Dataset, load_builtin, read_dataset

LabeledArrays = tuple[Any, Any]


@dataclass(frozen=True)
class BenchmarkOptions:
    data_directory: Path | None
    banknote_path: Path | None
    baseline_app: Path | None
    minutes: float
    previous_app: Path | None
    upload_directory: Path | None

    def load_real_datasets(self) -> dict[str, LabeledArrays]:
        files = sorted(self.data_directory.iterdir()) if self.data_directory else []
        datasets = {path.stem: read_dataset(path) for path in files if path.suffix != ".tsv"}
        return {name: _scale_dataset(dataset) for name, dataset in datasets.items()}


def make_scaled_moons(row_count: int) -> LabeledArrays:
    X, y = make_moons(row_count, noise=0.3, random_state=1)
    return scale(X), y


def make_scaled_clusters(row_count: int, feature_count: int, class_count: int = 2) -> LabeledArrays:
    options = {"n_informative": max(feature_count // 2, 2), "n_classes": class_count, "flip_y": 0.03}
    X, y = make_classification(row_count, feature_count, random_state=1, **options)
    return scale(X), y


def load_scaled_builtin(name: str) -> LabeledArrays:
    return _scale_dataset(load_builtin(name))


def _scale_dataset(dataset: Dataset) -> LabeledArrays:
    return scale(dataset.features), dataset.labels.to_numpy(str)


def binarize_labels(X: Any, y: Any) -> LabeledArrays:
    """Label the first half of the classes 1, and the second half 0."""
    classes = np.unique(y)
    return X, np.isin(y, classes[: len(classes) // 2]).astype(int)


def time_interleaved(
    *functions: Callable[[], Any], min_seconds: float = 0.5
) -> tuple[list[float], list[Any]]:
    """Each function's median duration and last result. The calls alternate for at least `min_seconds`."""
    durations: list[list[float]] = [[] for _ in functions]
    results: list[Any] = [None] * len(functions)
    deadline = time.perf_counter() + min_seconds
    while not durations[0] or time.perf_counter() < deadline:
        for index, function in enumerate(functions):
            start_time = time.perf_counter()
            results[index] = function()
            durations[index].append(time.perf_counter() - start_time)
    return [float(np.median(samples)) for samples in durations], results


def print_header(title: str, columns: str) -> None:
    """`columns` holds the column names, separated by " | "."""
    print(f"\n### {title}\n")
    print_row(columns)
    print_row(*["---"] * len(columns.split(" | ")))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def format_ratio(ratio: float) -> str:
    return f"{ratio:.0f}×" if ratio >= 20 else f"{ratio:.1f}×" if ratio >= 1.05 else f"{ratio:.2f}×"


def check_result(condition: Any, description: object) -> None:
    if not condition:
        raise SystemExit(f"The answers disagree: {description}")


def list_server_processes(server: Any) -> list[psutil.Process]:
    """The server's process, followed by its descendants."""
    process = psutil.Process(server.pid)
    return [process, *process.children(recursive=True)]


def measure_memory_mb(server: Any) -> float:
    total_bytes = 0
    for process in list_server_processes(server):
        with suppress(psutil.NoSuchProcess):
            total_bytes += process.memory_info().rss
    return total_bytes / 2**20
