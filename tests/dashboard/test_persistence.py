"""Stored records are always restored, and a session evicts only old undo history."""

import base64
from concurrent.futures import Future

import loky
import pytest

from fosmo.dashboard.state import persistence
from fosmo.dashboard.state.url_state import UrlState
from fosmo.jobs import workers
from tests.dashboard.app_helpers import click_button, get_url_values, read_stats, select_option, upload_file

TABLE = b"size;colour;kind\n1,5;red;x\n2,5;red;y\n3,5;blue;x\n4,5;blue;y\n"
RECORDS = {
    "upload": {
        "name": "87f7e97f",
        "body": '{"label": "colour", "decimal": ",", "roles": [["kind", "ignore"]], "spellings": []}',
        "content": {"id": "any", "name": "mine.csv", "size": len(TABLE)},
        "bytes": base64.b64encode(TABLE).decode(),
    },
    "drawn": {
        "name": "0186090a",
        "body": '{"columns": ["a", "b", "class"], "points": [[0, 0], [1, 0.1], [2, 2], [3, NaN]], '
        '"labels": ["A", "A", "C", "C"], "frame": [[-4, 4], [-3, 3]], "classes": ["A", "B", "C", "D"]}',
    },
}


def open_with_record(run_page, monkeypatch, kind, record):
    monkeypatch.setattr(
        persistence, "_get_browser_response", lambda: {"found": [{"version": 1, "kind": kind} | record]}
    )
    return run_page("explore", {"data": kind, "file": record["name"], "test": "0"})


@pytest.mark.parametrize("kind", RECORDS)
def test_a_version_1_record_is_restored(run_page, views, monkeypatch, kind):
    app = open_with_record(run_page, monkeypatch, kind, RECORDS[kind])
    assert read_stats(views(app)[0])["Support vectors"].endswith("of 4")


@pytest.mark.parametrize("kind", RECORDS)
@pytest.mark.parametrize("body", ["{", "[]", '{"columns": 3}'])
def test_a_malformed_record_counts_as_missing(run_page, monkeypatch, kind, body):
    app = open_with_record(run_page, monkeypatch, kind, RECORDS[kind] | {"body": body})
    assert "which links do not carry" in app.warning[0].value


@pytest.mark.parametrize("kind", RECORDS)
def test_a_record_is_found_by_its_name_when_its_fingerprint_has_changed(run_page, views, monkeypatch, kind):
    app = open_with_record(run_page, monkeypatch, kind, RECORDS[kind] | {"name": "0123abcd"})
    assert read_stats(views(app)[0])["Support vectors"].endswith("of 4")
    select_option(app, "Data", "three")
    select_option(app, "Data", kind)
    assert get_url_values(app)["file"] == "0123abcd" and views(app)


@pytest.fixture
def failing_workers(run_page, monkeypatch):
    """Sends every file to a worker, which dies until the returned patch is undone."""

    def submit(worker, compute, timeout_seconds):
        future = Future()
        future.set_exception(loky.BrokenProcessPool())
        return future, workers.FileProgressChannel()

    monkeypatch.setattr("fosmo.dashboard.state.uploads.MAX_INLINE_BYTES", 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workers.ProcessWorker, "submit", submit)
        yield patch


def test_a_worker_crash_on_an_upload_keeps_the_page_and_offers_a_retry(run_page, views, failing_workers):
    app = run_page("explore", {"data": "three"})
    upload_file(app, TABLE)
    assert "worker process stopped" in app.error[0].value
    assert read_stats(views(app)[0])["Support vectors"].endswith("of 3")
    failing_workers.undo()
    click_button(app, "Try again")
    assert get_url_values(app)["data"] == "upload" and not app.error


def test_a_worker_crash_on_a_stored_file_is_reported(run_page, views, monkeypatch, failing_workers):
    app = open_with_record(run_page, monkeypatch, "upload", RECORDS["upload"])
    assert "worker process stopped" in app.warning[0].value and app.sidebar.file_uploader
    failing_workers.undo()
    click_button(app, "Try again")
    assert read_stats(views(app)[0])["Support vectors"].endswith("of 4")


def add_points(app, count):
    """Report strokes as the browser does."""
    state: UrlState = app.session_state["url_state"]
    state.report["strokes"] = [
        {"id": stroke_id, "tool": "add", "ink": "A", "path": [[stroke_id / 100, 1]], "reach": [0.1, 0.1]}
        for stroke_id in range(state.last_stroke_id + 1, state.last_stroke_id + 1 + count)
    ]
    app.run()


def test_the_session_evicts_only_undo_history(run_page, views):
    app = run_page("explore", {"data": "three", "draw": "true"})
    add_points(app, 1)
    first_drawing = get_url_values(app)["file"]
    click_button(app, "Blank")
    add_points(app, 110)
    assert len(app.session_state["drawings"]) <= 102
    state: UrlState = app.session_state["url_state"]
    state.add_edit({"file": first_drawing})
    assert read_stats(views(app.run())[0])["Support vectors"].endswith("of 4")


def test_your_drawing_never_opens_an_undone_version(run_page):
    app = run_page("explore", {"data": "three", "draw": "true"})
    add_points(app, 1)
    expected = get_url_values(app)["file"]
    add_points(app, 1)
    click_button(app, "Undo")
    select_option(app, "Data", "moons")
    select_option(app, "Data", "drawn")
    assert get_url_values(app)["file"] == expected
