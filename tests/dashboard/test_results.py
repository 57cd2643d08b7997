"""Which results sessions share, and which they do not."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from fosmo.dashboard.execution import caches, script_run
from fosmo.dashboard.execution.results import get_result


def test_concurrent_sessions_compute_an_inline_result_once():
    cache = caches.DashboardCache(1 << 20)
    calls = []

    def request_result(session_token):
        script_run.current_run.set(script_run.ScriptRun(session_token, None, None))
        return get_result(cache, "key", "", lambda progress: (calls.append(session_token), time.sleep(0.3)))

    with ThreadPoolExecutor(5) as executor:
        assert len(list(executor.map(request_result, range(5)))) == 5
    assert len(calls) == 1


@pytest.mark.slow
def test_a_timed_out_fit_is_cached_only_for_its_session(run_page, views, monkeypatch):
    def shows_timeout(app):
        return "time limit" in str(views(app)[0]["stats"])

    query = {"mu": "1.35", "seed": "41"}
    with monkeypatch.context() as patch:
        patch.setattr("fosmo.dashboard.context.SHORT_TIMEOUT_SECONDS", -1)
        patch.setattr("fosmo.dashboard.execution.results.INLINE_PROBE_SECONDS", -1)
        patch.setattr("fosmo.dashboard.execution.results.INLINE_TIMEOUT_SECONDS", -1)
        first_app = run_page("explore", query)
    assert shows_timeout(first_app) and shows_timeout(first_app.run())
    assert not shows_timeout(run_page("explore", query))
