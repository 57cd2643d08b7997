"""Values far outside the training range are flagged by the reader, by projects and by `best_model`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fosmo.data import Dataset
from fosmo.data.reading import AUTO_DETECT, Reading, read_new_rows
from fosmo.publish import load_project
from fosmo.publish.project import deserialize_project, serialize_project
from fosmo.solvers import Settings, train_models
from fosmo.studies import best_model, holdout

FEATURES = pd.DataFrame({"height": np.linspace(15, 45, 20), "age": np.resize([1000.0, 1008, 1004], 20)})
DATASET = Dataset(FEATURES, pd.Series(["low"] * 10 + ["high"] * 10, name="class"))


@pytest.mark.parametrize(
    ("training", "value", "is_flagged"),
    [
        ((1.3, 2.8), 2829, True),
        ((40, 100), 0.95, True),
        ((-100, -40), -0.95, True),
        ((36, 41), 98.6, True),
        ((0, 50), -999, True),
        ((40, 100), 20, False),
        ((0, 263), 512, False),
        ((0.5, 100), 0, False),
        ((0, 0), 1, False),
    ],
)
def test_reader_flags_the_column_and_the_row(training, value, is_flagged):
    dataset = Dataset(pd.DataFrame({"x": training, "y": (0, 1)}, dtype=float), pd.Series(["a", "b"]))
    rows = read_new_rows(f"x,y\n{training[0]},0.5\n{value},1\n".encode(), "new.csv", dataset)
    assert [doubt.text.startswith("“x” is far outside") for doubt in rows.doubts] == (
        [True] if is_flagged else []
    )
    assert rows.notes.tolist() == ["", "“x” is far outside the training range." if is_flagged else ""]


def build_project():
    fold = holdout(DATASET)
    (model,) = train_models([(fold.train, Settings())])
    return deserialize_project(
        serialize_project("explore", {}, [], Reading(DATASET, AUTO_DETECT, ()), fold, model)
    )


def load_version_1_project():
    return load_project(Path(__file__).parents[1] / "publish" / "version_1.fosmo")


def fit_best_model():
    return best_model(FEATURES, DATASET.labels)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("build_model", [build_project, load_version_1_project, fit_best_model])
def test_prediction_warns_and_names_each_column(build_model):
    model = build_model()
    rows = FEATURES.assign(soil="sand")
    assert len(model.predict(rows)) == len(rows)
    with pytest.warns(UserWarning, match="“height” is far outside.* 20 rows.*“age”") as caught:
        model.predict(rows.assign(height=rows.height / 100, age=rows.age * 1000))
    assert [warning.filename for warning in caught] == [__file__]
