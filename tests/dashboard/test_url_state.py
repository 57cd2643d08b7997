"""The server's copy of the URL, and links from earlier releases."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fosmo.dashboard.state.url_state import UrlState
from fosmo.settings.page_settings import PageSettings
from fosmo.settings.url_codec import decode_pin, decode_query, encode_pin
from tests.dashboard.app_helpers import get_url_values, read_stats, select_option

CHANGES = st.dictionaries(st.sampled_from("abc"), st.sampled_from(["1", "2", None]), min_size=1)


def apply_changes(query, changes):
    return {name: text for name, text in (query | changes).items() if text is not None}


@given(
    st.lists(
        st.tuples(st.sampled_from(["widget", "slider", "to browser", "to server"]), CHANGES), max_size=20
    )
)
def test_the_browser_and_the_server_converge_under_any_message_interleaving(events):
    server = UrlState({"id": "", "query": {}, "seen": 0})
    browser = {}
    acknowledged_id = 0
    reports = []
    for index, (kind, changes) in enumerate([*events, ("to server", {}), ("to browser", {})]):
        if kind == "widget":
            server.add_edit(changes)
        elif kind == "slider":
            browser = apply_changes(browser, changes)
            reports.append({"id": str(index), "query": browser, "seen": acknowledged_id})
        elif kind == "to server":
            while reports:
                server.receive_report(reports.pop(0))
        else:
            for edit in server.edits:
                if edit.id > acknowledged_id:
                    browser = apply_changes(browser, edit.changes)
                    acknowledged_id = edit.id
    assert server.build_query() == browser


@given(st.text(min_size=1, max_size=30))
def test_a_pin_round_trips_any_column_name(name):
    settings = {
        "data": "upload",
        "file": "0123abcd",
        "x": name,
        "C": 2.5,
        "balanced": True,
        "split": "groups",
    }
    pin = decode_query({"pin": encode_pin(PageSettings(settings | {"present": True}))})
    assert decode_pin(PageSettings(pin)).url_values == settings


@pytest.mark.slow
def test_a_version_1_pin_opens_on_its_links_data_and_is_frozen_from_then_on(run_page, views):
    query = {"data": "imbalanced", "scaling": "minmax", "balanced": "True", "C": "50"}
    stats = read_stats(views(run_page("explore", query | {"C": "0.5"}))[0])
    app = run_page("explore", query | {"pin": "kernel:rbf,degree:3,rule:paper,mu:1,C:0.5,sigma:2,dps:0"})
    expected_note = f"Training {stats['Training accuracy']}, test {stats['Test accuracy']}"
    assert expected_note in views(app)[0]["notes"][-1]
    select_option(app, "Scaling", "none")
    assert expected_note in views(app)[0]["notes"][-1] and get_url_values(app)["scaling"] == "none"
