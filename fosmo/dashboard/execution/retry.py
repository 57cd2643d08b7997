"""Transient failures: a worker that died, or a download that timed out.

One run can ask for the same data several times, and a study reruns its page after every subtask. So the
session caches such a failure until the visitor retries or `RETRY_AFTER_SECONDS` pass.
"""

import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

import streamlit as st

from fosmo.data import DataError

RETRY_AFTER_SECONDS = 60.0


class TransientError(DataError):
    """The data could not be loaded, for a cause outside the data."""


@contextmanager
def cache_failure(key: Hashable) -> Iterator[None]:
    """Skip the block and raise its `TransientError` again, if it recently raised one under `key`."""
    failures: dict[Hashable, tuple[str, float]] = st.session_state.setdefault("transient_failures", {})
    if key in failures and time.monotonic() < failures[key][1]:
        raise TransientError(failures[key][0])
    try:
        yield
    except TransientError as error:
        failures[key] = str(error), time.monotonic() + RETRY_AFTER_SECONDS
        raise


def clear_failures() -> None:
    st.session_state.pop("transient_failures", None)


def show_retry_button(error: Exception, key: str) -> None:
    """Show nothing unless `error` is transient."""
    if isinstance(error, TransientError):
        st.button("Try again", f"retry-{key}", on_click=clear_failures)
