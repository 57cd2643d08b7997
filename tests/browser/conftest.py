import os

import pytest
from playwright.sync_api import expect

from tests.browser import driver
from tests.browser.firefox import FIREFOX, open_firefox
from tests.browser.nginx import NGINX, serve_with_nginx
from tests.browser.proxy import run_proxy

TIMEOUT = 1000 * int(os.environ.get("FOSMO_TEST_SECONDS", 60))
expect.set_options(timeout=TIMEOUT)


def require_program(name, path):
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs `{name}` on PATH.")


@pytest.fixture(scope="session")
def browser():
    require_program("chromium", driver.CHROMIUM)
    with driver.launch_chromium() as browser:
        yield browser


@pytest.fixture
def firefox():
    require_program("firefox-esr", FIREFOX)
    with open_firefox(TIMEOUT / 1000) as tab:
        yield tab


@pytest.fixture
def nginx_url(site_root):
    """Serves the `site_root` fixture of the test's module."""
    require_program("nginx", NGINX)
    with serve_with_nginx(site_root) as url:
        yield url


@pytest.fixture(scope="session")
def server(browser):
    """It solves nothing ahead, which would double the tests' time. A long run of walks does."""
    ahead = {} if "FOSMO_WALKS" in os.environ else {"FOSMO_AHEAD_SECONDS": "0"}
    with driver.serve_app(env=os.environ | ahead) as server:
        yield server


@pytest.fixture
def hosted(server):
    with run_proxy(server.url) as running:
        yield running


@pytest.fixture
def visit(browser, server):
    """Opens a path as a new visitor. An exception, script error or request to another host fails the test."""
    pages, faults = [], []

    def open_page(path, url=server.url, ready=".chart .main-svg", width=1366, height=768, **options):
        page = browser.new_context(viewport={"width": width, "height": height}, **options).new_page()
        page.set_default_timeout(TIMEOUT)
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request",
            lambda request: request.url.startswith((url, "blob:", "data:")) or faults.append(request.url),
        )
        pages.append(page)
        page.goto(url + path)
        page.wait_for_selector(ready)
        return page

    yield open_page
    for page in pages:
        faults += page.get_by_test_id("stException").all_inner_texts()
        page.context.close()
    assert faults == []
