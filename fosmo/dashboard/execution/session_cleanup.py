"""Frees a session's memory when it ends. Streamlit keeps an ended session until another one ends."""

import gc
import threading
from collections.abc import Callable
from typing import Any

import streamlit as st

from fosmo.dashboard.execution import caches
from fosmo.dashboard.streamlit_adapter import get_session_id, has_runtime, is_session_active


def get_file_container(name: str) -> dict[str, Any]:
    """A dict in the session state for file contents, which is released when the session ends."""
    return st.session_state.setdefault("files", {}).setdefault(name, {})


def discard_files_and_results() -> None:
    st.session_state.pop("files", None)
    st.session_state.pop("result_cache", None)


def register_session_cleanup() -> None:
    """Free cached results on disconnection, as they can be recomputed, and files when the session expires."""
    cache = caches.get_session_cache()
    containers = st.session_state.setdefault("files", {})
    session_id = get_session_id()

    def free_files() -> None:
        if not is_session_active(session_id):
            containers.clear()
            gc.collect()

    def handle_disconnect() -> None:
        cache.clear()
        if any(containers.values()) and has_runtime():
            timer = threading.Timer(st.get_option("server.disconnectedSessionTTL"), free_files)
            timer.daemon = True
            timer.start()

    _get_disconnect_handlers()[:] = [handle_disconnect]


@st.cache_resource(scope="session", show_spinner=False, on_release=lambda handlers: handlers[0]())
def _get_disconnect_handlers() -> list[Callable[[], None]]:
    """A list of one handler. Streamlit releases a session-scoped resource when the connection closes."""
    return [lambda: None]
