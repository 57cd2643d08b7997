"""A download that hangs blocks only the sessions that requested it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from fosmo.dashboard.context import load_selected_dataset
from fosmo.dashboard.execution import caches, script_run
from fosmo.data import DataError
from fosmo.settings.page_settings import PageSettings
from tests.dashboard.app_helpers import click_button, read_stats
from tests.data.test_download import OpenMLHandler, openml  # noqa: F401

pytestmark = pytest.mark.filterwarnings("ignore:A network error", "ignore:Invalid cache")


@pytest.fixture
def hanging_openml(openml, monkeypatch):  # noqa: F811
    """The mock, which counts its requests in the semaphore `requests` and answers none."""
    openml.fault = "hangs"
    openml.requests = threading.Semaphore(0)
    handle_request = OpenMLHandler.do_GET
    monkeypatch.setattr(
        OpenMLHandler, "do_GET", lambda self: (openml.requests.release(), handle_request(self))
    )
    monkeypatch.setattr(caches, "SHARED_CACHE", caches.SharedCache(caches.MAX_SHARED_BYTES))
    return openml


def test_sessions_that_wait_for_a_download_hold_no_render_slot(hanging_openml, monkeypatch):
    # Outside a server, Streamlit has one global session state.
    monkeypatch.setattr("streamlit.runtime.state.session_state_proxy._mock_session_state", None)
    slots_acquired = threading.Barrier(3)

    def open_banknote():
        with script_run.start_script_run() as page_run, pytest.raises(DataError, match="could not get it"):
            page_run.acquire_slot()
            slots_acquired.wait(60)
            load_selected_dataset(PageSettings({"data": "banknote"}))

    with ThreadPoolExecutor(2) as executor:
        futures = [executor.submit(open_banknote) for _ in range(2)]
        slots_acquired.wait(60)
        assert hanging_openml.requests.acquire(timeout=60)
        has_slot = script_run._render_slots.acquire(timeout=10)
        if has_slot:
            script_run._render_slots.release()
        were_waiting = not any(future.done() for future in futures)
        hanging_openml.fault = "refuses"
        hanging_openml.finished.set()
        for future in futures:
            future.result()
    assert has_slot and were_waiting


def test_a_page_waits_for_one_timeout_and_offers_a_retry(run_page, views, hanging_openml, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("fosmo.data.catalog.DOWNLOAD_TIMEOUT_SECONDS", 0.3)
        app = run_page("explore", {"data": "banknote", "test": "0"}).run()
    assert "could not get it" in app.warning[0].value
    assert hanging_openml.requests.acquire(timeout=60) and not hanging_openml.requests.acquire(blocking=False)
    hanging_openml.fault = None
    click_button(app, "Try again")
    assert read_stats(views(app)[0])["Support vectors"].endswith("of 6")
