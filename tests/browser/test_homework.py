"""What the homework report records, and how the browser stores it."""

import json
import re
from html import unescape

from playwright.sync_api import expect

from tests.browser.driver import (
    NAVIGATE_SCRIPT,
    download_file,
    drag_mouse,
    read_stats,
    select_option,
    to_screen_position,
    wait_until_idle,
)

# Safari cannot encode WebP, and its canvas gives PNG instead.
WITHOUT_WEBP = """
const { toDataURL } = HTMLCanvasElement.prototype;
HTMLCanvasElement.prototype.toDataURL = function () { return toDataURL.call(this); };
"""
FILL_LOCAL_STORAGE = """freeLength => {
  let index = 0;
  localStorage.reserved = "x".repeat(freeLength);
  for (let length = 1 << 22; length; length >>= 1) {
    try { for (;;) localStorage[`filler${index++}`] = "x".repeat(length); } catch {}
  }
  delete localStorage.reserved;
}"""
VERSION_1 = {
    "version": 1,
    "student": "Ada",
    "lessons": {
        "03-width": {
            "title": "Old title",
            "question": "Old question",
            "goal": "Old goal",
            "prediction": "One in between",
            "after": "Old finding",
            "met": {
                "figures": "Old figures",
                "link": "http://127.0.0.1/?sigma=0.8",
                "numbers": ["Test accuracy: 93.3%"],
                "picture": "data:image/webp;base64,bWV0",
            },
            "revealed": {
                "link": "http://127.0.0.1/?reveal=true",
                "numbers": ["Test accuracy: 51.1%"],
                "picture": "data:image/png;base64,cmV2ZWFsZWQ=",
            },
        }
    },
}


def get_card(page):
    return page.locator(".lesson-card:visible")


def download_report(page):
    card = get_card(page)
    if not card.get_by_role("button", name="Download my report").is_visible():
        card.get_by_text("My report", exact=True).click()
    return download_file(card, "Download my report").read_text("utf-8")


def parse_moments(report):
    """Each recorded moment that has numbers, a picture and a link, in the report's order."""
    pattern = r'<p>On screen: ([^<]*)\.</p><img src="([^"]*)"[^>]*><p><a href="([^"]*)"'
    return [
        (dict(pair.partition(": ")[::2] for pair in unescape(numbers).split("; ")), picture, unescape(link))
        for numbers, picture, link in re.findall(pattern, report)
    ]


def forget_answers(page):
    page.once("dialog", lambda dialog: dialog.accept())
    get_card(page).get_by_role("button", name="Forget my answers").click()


def predict_in_words(page):
    get_card(page).get_by_role("textbox", name="Predict first").fill("The units differ")
    get_card(page).get_by_role("button", name="Keep my prediction").click()


def test_moments_have_their_links_numbers_and_figure_and_fit_a_nearly_full_local_storage(visit):
    page = visit("/?data=wine&scaling=none&guide=04-scaling")
    page.evaluate(WITHOUT_WEBP + "0")
    page.evaluate(FILL_LOCAL_STORAGE, 10_000)
    card = get_card(page)
    predict_in_words(page)
    wait_until_idle(page)
    failing_numbers = read_stats(page)
    card.get_by_role("button", name="Show the answer").click()
    expect(card).to_contain_text("Proline is measured")
    select_option(page, "Scaling", "Standard")
    expect(card).to_contain_text("Goal met:")
    wait_until_idle(page)
    passing_numbers = read_stats(page)
    revealed, met = moments = parse_moments(download_report(page))
    assert revealed[0] == failing_numbers and "scaling=none" in revealed[2]
    assert met[0] == passing_numbers != failing_numbers and "scaling=standard" in met[2]
    assert revealed[1] != met[1] and met[1].startswith("data:image/png") and len(met[1]) > 10_000
    page.reload()
    assert parse_moments(download_report(page)) == moments


def test_a_goal_is_recorded_during_a_drag_but_not_after_a_snap(visit):
    page = visit("/basics?guide=00a-street&line=3.5,5.4,4,0.6")
    card, handle = get_card(page), page.get_by_role("button", name="End of the line 2")
    card.get_by_role("button", name="Two or three").click()
    wait_until_idle(page)
    page.mouse.move(*to_screen_position(page, 4, 0.6, "scene"))
    page.mouse.down()
    page.mouse.move(*to_screen_position(page, 6.5, 0.6, "scene"))
    expect(card).to_contain_text("Goal met:")
    page.mouse.move(*to_screen_position(page, 1, 0.6, "scene"))
    page.mouse.up()
    expect(card).to_contain_text("Goal met earlier:")
    (moment,) = parse_moments(download_report(page))

    forget_answers(page)
    page.evaluate(NAVIGATE_SCRIPT, moment[2])
    expect(card.get_by_role("button", name="Two or three")).to_be_visible()
    wait_until_idle(page)
    card.get_by_role("button", name="Two or three").click()
    expect(card).to_contain_text("Goal met:")
    assert parse_moments(download_report(page)) == [moment] and read_stats(page, "scene") == moment[0]

    page.get_by_role("button", name="Snap to the best").click()
    wait_until_idle(page)
    box = handle.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for offset in (2, 0):
        drag_mouse(page, (x, y), (x + offset, y + 1))
        wait_until_idle(page)
        assert float(read_stats(page, "scene")["The street's width, 2/‖w‖"]) > 2.2
        expect(card.locator(".goal")).to_contain_text(re.compile("met earlier:.*none after a snap"))


def test_version_1_answers_open_whole_and_a_dashboard_only_page_is_recorded(visit):
    page = visit("/?data=three")
    page.evaluate("text => localStorage['fosmo-homework'] = text", json.dumps(VERSION_1))
    page.evaluate(NAVIGATE_SCRIPT, "/multiclass?rows=40&guide=09-memberships&reveal=true")
    expect(get_card(page)).to_contain_text("What I found")
    page.wait_for_function(
        "(text => text?.includes('09-memberships') && !text.includes('lacksPicture'))"
        "(localStorage['fosmo-homework /'])"
    )
    wait_until_idle(page)
    numbers = read_stats(page, "schemes")
    page.evaluate("delete localStorage['fosmo-homework']")  # Another site on this host may remove it.
    page.reload()
    report = download_report(page)
    entry = VERSION_1["lessons"]["03-width"]
    *migrated, recorded = parse_moments(report)
    assert migrated == [
        (dict([moment["numbers"][0].split(": ")]), moment["picture"], moment["link"])
        for moment in (entry["revealed"], entry["met"])
    ]
    texts = ["Ada", "Old figures", *(value for value in entry.values() if isinstance(value, str))]
    assert [text for text in texts if text not in report] == []
    assert recorded[0] == numbers and "/multiclass?" in recorded[2]
