import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fosmo.data import DataError, read_table
from fosmo.publish import archive, load_project
from fosmo.publish.project import deserialize_project, serialize_project
from fosmo.solvers import Kernel, Method, Predictor, Settings, train_models
from fosmo.studies import holdout

VERSION_1_PATH = Path(__file__).with_name("version_1.fosmo")


def make_plants_csv(row_count=45):
    """A CSV file with units, decimal commas, missing values, spellings, an id and three classes."""
    rng = np.random.default_rng(0)
    lines = ["id;height;age;soil;kind"]
    for row_index in range(row_count):
        height = (
            "" if row_index == 7 else f"{10 * (row_index % 3) + rng.normal(20, 4):.1f} cm".replace(".", ",")
        )
        soil = ["clay", "Clay", "sand", "loam", ""][rng.integers(5)]
        lines.append(
            f"P{row_index};{height};{1000 + rng.integers(9)};{soil};{['fern', 'oak', 'pine'][row_index % 3]}"
        )
    return "\n".join(lines).encode()


@pytest.mark.parametrize("scaling", ["standard", "minmax", None])
@pytest.mark.parametrize(
    "settings",
    [Settings(3, Kernel("linear")), Settings(3, Kernel(sigma=2), Method(0.6, "gradient"), dps_ratio=0.7)],
)
def test_round_trip_preserves_predictions_for_every_input_type(tmp_path, scaling, settings):
    (tmp_path / "plants.csv").write_bytes(make_plants_csv())
    reading = read_table(make_plants_csv(), "plants.csv")
    (model,) = train_models([((fold := holdout(reading.dataset, scaling=scaling)).train, settings)])
    (tmp_path / "p.fosmo").write_bytes(serialize_project("explore", {}, [], reading, fold, model))
    project = load_project(tmp_path / "p.fosmo")
    features = reading.dataset.features
    scores = Predictor(model).compute_scores(fold.preprocessor.transform(features))[:, 0]
    raw_rows = pd.read_csv(tmp_path / "plants.csv", sep=";").assign(height=features.height)
    for rows in tmp_path / "plants.csv", raw_rows, raw_rows.iloc[:, ::-1], features.to_numpy().tolist():
        assert project.decision_function(rows) == pytest.approx(scores, abs=1e-9)
    assert project.predict(raw_rows[7:8]).tolist() == [fold.classes[scores[7].argmax()]]
    assert not len(project.predict(raw_rows[:0]))
    with pytest.raises(DataError, match="lacks 1 column"):
        project.predict(raw_rows.drop(columns="soil"))


def test_version_1_file_loads_and_predicts():
    project = load_project(VERSION_1_PATH)
    rows = pd.DataFrame({"height": [18, 31, 44], "age": [1003, 1004, None], "soil": ["CLAY", "sand", None]})
    assert project.predict(rows).tolist() == ["fern", "oak", "pine"] and project.settings["C"] == "3"
    assert project.decision_function(rows)[1] == pytest.approx([-0.1963288, 2.1693885, 1.0952048], abs=1e-6)
    assert project.records[0]["bytes"].startswith(b"id;height") and "pin" in project.settings


def test_predict_accepts_a_single_row_and_warns_of_an_unseen_category():
    project = load_project(VERSION_1_PATH)
    row = {"height": 31, "age": 1004, "soil": "sand"}
    for row_input in (row, pd.Series(row), list(row.values())):
        assert project.predict(row_input).tolist() == ["oak"]
    with pytest.warns(UserWarning, match="1 row rest on less.*“soil” is “peat”"):
        project.predict(row | {"soil": "peat"})


def test_warning_counts_invalid_values_but_not_missing_values():
    rows = pd.DataFrame(
        {"height": [None, "tall", 31, 30], "age": 1004, "soil": [None, "sand", "peat", "sand"]}
    )
    with pytest.warns(UserWarning, match="2 rows rest on less.*“height” is “tall”"):
        load_project(VERSION_1_PATH).predict(rows)


def replace_members(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(VERSION_1_PATH) as old, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | members).items():
            new.writestr(name, content)
    return buffer.getvalue()


def test_newer_oversized_pickled_and_inconsistent_projects_are_rejected():
    manifest = json.loads(zipfile.ZipFile(VERSION_1_PATH).read(archive.MANIFEST_NAME))
    np.save(pickled := io.BytesIO(), np.array([print], object))
    for members, expected_message in (
        (
            {archive.MANIFEST_NAME: json.dumps(manifest | {"version": archive.VERSION + 1})},
            "from a newer fosmo",
        ),
        ({"data/0": bytes(51 << 20)}, "unpacks to more than"),
        ({"model/beta.npy": pickled.getvalue()}, "damaged"),
        ({archive.MANIFEST_NAME: json.dumps(manifest | {"classes": ["a", "b"]})}, "classes do not match"),
    ):
        with pytest.raises(DataError, match=expected_message):
            deserialize_project(replace_members(**members))


@given(st.data())
def test_corrupted_bytes_raise_data_error_or_leave_the_model_unchanged(data):
    content = bytearray(VERSION_1_PATH.read_bytes())
    offset = data.draw(st.integers(0, len(content) - 1))
    content[offset:] = data.draw(
        st.sampled_from([b"", bytes([content[offset] ^ 0xFF]) + content[offset + 1 :]])
    )
    try:
        project = deserialize_project(bytes(content))
    except DataError as error:
        assert "project" in str(error)
    else:
        assert project.model.dual == load_project(VERSION_1_PATH).model.dual
