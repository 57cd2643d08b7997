"""However a visitor reached an address, a fresh browser on that address shows the same."""

import io
import os
from urllib.parse import urlencode, urlsplit

import pandas as pd
import pytest

from fosmo.settings.registry import PAGES as ALL_PAGES
from tests.browser.driver import NAVIGATE_SCRIPT, get_query, upload_file, wait_until_idle
from tests.browser.walker import SMALL_STUDY_QUERY, Walker, read_screen

PAGES = [
    name.removeprefix("explore")
    for name in dict.fromkeys(["explore", "basics", "order", "model", "tuning", *ALL_PAGES])
]
# FOSMO_WALKS=200 takes more, and longer, walks.
WALKS = int(os.environ.get("FOSMO_WALKS", 3))
ACTIONS = 8 if len(PAGES) >= WALKS else 12
READY = "text=Presentation"


@pytest.mark.parametrize("seed", range(WALKS))
def test_a_random_walk_ends_on_what_its_url_says(visit, seed):
    # Explore has the most to do, so it gets every second turn beyond the first round.
    start = "" if seed >= len(PAGES) and seed % 2 else PAGES[seed % len(PAGES)]
    page = visit(f"/{start}?{SMALL_STUDY_QUERY}", ready=READY)
    wait_until_idle(page)
    walker = Walker(page, seed)
    walker.perform_actions(ACTIONS)
    # A drawing with fewer than two classes is no file that a fresh browser would take.
    while any(
        not content or pd.read_csv(io.BytesIO(content)).iloc[:, -1].nunique() < 2
        for _, content in walker.list_required_uploads(get_query(page))
    ):
        assert walker.go_back()
        wait_until_idle(page)

    address, files = urlsplit(page.url), walker.list_required_uploads(get_query(page))
    fresh = visit(f"{address.path}?{urlencode(files[0][0]) if files else address.query}", ready=READY)
    for done, (link, content) in enumerate(files):
        if done:
            fresh.evaluate(NAVIGATE_SCRIPT, f"?{urlencode(link)}")
        wait_until_idle(fresh)
        upload_file(fresh, "mine.csv", content)
        fresh.wait_for_timeout(500)
    if files and files[-1][0] != get_query(page):
        fresh.evaluate(NAVIGATE_SCRIPT, f"?{address.query}")
    wait_until_idle(fresh)
    for title in page.locator("details[open] > summary p").all_inner_texts():
        if not fresh.locator("details[open] > summary", has_text=title).count():
            fresh.get_by_text(title, exact=True).click()
            wait_until_idle(fresh, 200)

    include_marks = (
        get_query(page).get("data") != "drawn"
    )  # a drawing's CSV file does not hold the region on show
    assert read_screen(page, include_marks) == read_screen(fresh, include_marks), (page.url, walker.log)
    assert get_query(page) == get_query(fresh)
