"""The pages split an upload safely by default, say so, and offer the other splits."""

import pytest

from fosmo.data import write_csv
from fosmo.settings.page_settings import PageSettings
from fosmo.settings.url_codec import decode_pin, encode_pin
from tests.dashboard.app_helpers import click_button, get_url_values, read_stats, select_option, upload_file
from tests.leaky_tables import make_daily_series, make_oversampled_noise, make_patient_table


def get_page_text(app):
    return " ".join(part.value for part in app.markdown).replace("\\", "")


def get_test_accuracy(view):
    return float(read_stats(view)["Test accuracy"].rstrip("%"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "sentence"),
    [
        (make_patient_table(60), "same “patient_id” stay on one side"),
        (make_oversampled_noise(), "Copies of a row stay on one side"),
        (make_daily_series(), "periods of “date”"),
    ],
    ids=["groups", "copies", "periods"],
)
def test_explore_splits_safely_and_offers_random_rows(run_page, views, table, sentence):
    app = run_page("explore", {"data": "three"})
    upload_file(app, write_csv(table))
    app.session_state["url_state"].add_edit({"C": "10", "sigma": "1"})  # This model can memorise rows.
    click_button(app, "Got it")
    safe_accuracy = get_test_accuracy(views(app)[0])
    assert sentence in get_page_text(app) and safe_accuracy < 72
    select_option(app, "Split", "rows")
    assert get_url_values(app)["split"] == "rows" and "scores may be too high" in get_page_text(app)
    assert get_test_accuracy(views(app)[0]) > safe_accuracy + 15


@pytest.mark.slow
def test_the_model_page_finds_nothing_in_noise_with_repeated_patients(run_page, views):
    app = run_page("model", {"data": "three"})
    upload_file(app, write_csv(make_patient_table(140)))
    assert "same “patient_id” stay on one side" in get_page_text(app)
    (test_scores,) = (trace["text"] for trace in views(app)[0]["data"] if trace.get("mode") == "markers+text")
    assert max(float(score.rstrip("%")) for score in test_scores) < 75


def test_a_pin_keeps_the_split_that_it_was_made_with():
    assert decode_pin(PageSettings({"pin": "data:upload,file:12345678"}))["split"] == "rows"
    assert (
        decode_pin(PageSettings({"pin": encode_pin(PageSettings({"data": "upload", "file": "12345678"}))}))[
            "split"
        ]
        == "auto"
    )
