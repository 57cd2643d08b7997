"""Loads a built-in dataset from the network, without blocking other sessions' pages."""

import threading
from concurrent.futures import Future, wait

from fosmo.dashboard.execution.retry import TransientError, cache_failure
from fosmo.dashboard.execution.script_run import current_run
from fosmo.dashboard.streamlit_adapter import stop_if_superseded
from fosmo.data import BUILT_IN, DataError, Dataset, load_builtin

POLL_INTERVAL_SECONDS = 0.1

_downloads: dict[str, Future[Dataset]] = {}
_lock = threading.Lock()


def download_builtin(name: str) -> Dataset:
    """Wait without a render slot for the download, which all sessions share. Raises `TransientError`."""
    if (run := current_run.get()) is None:
        return load_builtin(name)
    with cache_failure(("download", name)):
        download = _get_or_start_download(name)
        run.progress_bar.progress(0.0, f"Downloading {BUILT_IN[name].title}")
        with run.yield_slot():
            while wait([download], POLL_INTERVAL_SECONDS).not_done:
                stop_if_superseded()
        run.progress_bar.empty()
        try:
            return download.result()
        except DataError as error:
            raise TransientError(str(error)) from error


def _get_or_start_download(name: str) -> Future[Dataset]:
    with _lock:
        if name not in _downloads or _downloads[name].done():
            _downloads[name] = Future()
            threading.Thread(target=_run_download, args=(name, _downloads[name]), daemon=True).start()
        return _downloads[name]


def _run_download(name: str, download: Future[Dataset]) -> None:
    try:
        download.set_result(load_builtin(name))
    except Exception as error:
        download.set_exception(error)
