"""The driver's waits fail when their condition is never met."""

import sys

import pytest

from tests.browser.driver import serve_app, wait_until_idle


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ('<p data-test-script-state="running">', "the script has not finished"),
        ('<p data-test-script-state="notRunning"><p class="chart behind">', "chart behind"),
    ],
)
def test_settle_raises_on_a_busy_page_and_returns_on_an_idle_one(browser, html, reason):
    with browser.new_page() as page:
        page.set_content(html)
        with pytest.raises(TimeoutError, match=reason):
            wait_until_idle(page, 10, timeout_seconds=0.1)
        page.set_content('<p data-test-script-state="notRunning">')
        wait_until_idle(page, 10, timeout_seconds=0.1)


@pytest.mark.parametrize(
    ("script", "timeout_seconds", "error", "message"),
    [
        ("import time; time.sleep(600)", 0.2, TimeoutError, "did not answer"),
        ("raise SystemExit(3)", 60, RuntimeError, "exited with status 3"),
    ],
)
def test_serve_raises_if_the_server_does_not_start(script, timeout_seconds, error, message):
    with pytest.raises(error, match=message), serve_app((sys.executable, "-c", script), timeout_seconds):
        pass
