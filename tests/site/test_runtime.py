"""What the site computes, on this Python. tests/browser/test_site.py runs it in the browser."""

import json

import numpy as np
import pytest

from fosmo.data import BUILT_IN, DataError, read_dataset, read_table
from fosmo.data.sampling import split_rows
from fosmo.settings.page_settings import PageSettings
from fosmo.settings.url_codec import decode_query
from fosmo.site import build
from fosmo.site.context import ArrayDataset, SiteContext
from fosmo.site.runtime import Site
from fosmo.studies import holdout
from fosmo.studies.fold import make_numeric_fold
from tests.leaky_tables import make_daily_series, make_oversampled_noise, make_patient_table
from tests.publish.test_project import make_plants_csv


@pytest.mark.parametrize("scaling", ["standard", "minmax", None])
def test_the_sites_rows_are_prepared_as_scikit_learn_prepares_them(scaling):
    dataset = read_table(make_plants_csv(), "plants.csv").dataset
    dataset.features["same"] = 3.0
    arrays = build._convert_to_arrays(dataset)
    expected = holdout(dataset, 0.3, scaling, 4, "balanced")
    split = split_rows(arrays.labels, 0.3, 4)
    fold = make_numeric_fold(
        arrays.X, arrays.labels, arrays.columns, split, scaling, True, arrays.encoded_count
    )
    assert pytest.approx(expected.X) == fold.X
    assert fold.train.weights == pytest.approx(expected.train.weights)
    assert np.array_equal(fold.labels, expected.labels) and np.isnan(arrays.X).any()


def send_request(site: Site, query, **entries):
    return json.loads(site.handle_request(json.dumps({"page": "explore", "query": query, **entries})))


@pytest.mark.parametrize("make_table", [make_patient_table, make_oversampled_noise, make_daily_series])
def test_a_lecturers_file_is_split_as_an_upload_is(tmp_path, make_table):
    path = tmp_path / "mine.csv"
    make_table().to_csv(path, index=False)
    dataset = read_dataset(path)
    site = Site(build._build_bundle([path], [])[0])
    assert np.array_equal(
        SiteContext(site.registry, PageSettings({"data": "mine"})).fold.rows, holdout(dataset).rows
    )
    for unique in ("false", "true"):
        assert (
            dataset.groupings[0].description
            in send_request(site, {"data": "mine", "unique": unique})["remarks"]
        )


def test_a_lecturers_dataset_works_in_pins_and_lessons_of_that_site_only(tmp_path):
    (tmp_path / "Mine.csv").write_bytes(make_plants_csv())
    (tmp_path / "ours.toml").write_text(
        'title = "t"\nquestion = "q"\ntry = "t"\nanswer = "a"\nscene = { data = "mine" }\n'
        'claims = [{ measure = "rows_used", is = "near", than = { data = "mine" } }]'
    )
    site = Site(build._build_bundle([tmp_path / "Mine.csv"], [tmp_path])[0])
    pin = send_request(site, {"data": "mine"}, strokes=[{"tool": "pin"}])["edit"]["pin"]
    response = send_request(site, {"data": "mine", "pin": pin, "guide": "ours", "reveal": "true"})
    assert pin == "data:mine" and response["above"][0]["label"] == "Unpin"
    assert response["about"]["data"] == "Mine" and not response["about"]["own"]
    [(is_satisfied, evidence)] = response["lesson"]["answer"]["evidence"]
    assert is_satisfied and evidence.endswith("(data = Mine)")
    assert "mine" not in BUILT_IN and decode_query({"data": "mine"}) == {}


def test_a_version_1_drawing_is_written_as_it_was_read():
    text = (
        '{"X": [[0.5, 1.0]], "labels": ["A"], "columns": ["x", "y"], "label": "class", "encoded": 0, '
        '"frame": [[0.0, 2.0], [0.0, 3.0]], "classes": ["A", "B"], "groups": null, "split_description": ""}'
    )
    assert ArrayDataset.from_json(text).to_json() == text


def test_a_build_refuses_to_overwrite_a_directory_and_names_each_error(tmp_path, monkeypatch):
    (tmp_path / "iris.csv").write_bytes(make_plants_csv())
    with pytest.raises(DataError, match="holds something else"):
        build.build_site(tmp_path)
    with pytest.raises(DataError, match="already called “iris”"):
        build.build_site(tmp_path / "site", [tmp_path / "iris.csv"])
    (tmp_path / "bad.toml").write_text("title = 1")
    with pytest.raises(DataError, match=r"bad\.toml lacks"):
        build.build_site(tmp_path / "site", lesson_directories=[tmp_path])
    assert not (tmp_path / "site").exists()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", "")
    with pytest.raises(DataError, match="needs npm"):
        build.build_site(tmp_path / "site")
