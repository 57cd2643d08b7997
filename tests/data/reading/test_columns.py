"""Inference of the label column and of column roles."""

import numpy as np
import pandas as pd
import pytest

from fosmo.data.reading import LabelError, ReadOptions, read_table

ROW_COUNT = 40
RNG = np.random.default_rng(0)
A, B = RNG.normal(size=(2, ROW_COUNT)).round(4)
KIND = ["cat", "dog"] * (ROW_COUNT // 2)
CODE = [1, 2, 3, 3] * (ROW_COUNT // 4)


def read_columns(columns, has_header=True, **overrides):
    content = pd.DataFrame(columns).to_csv(index=False, header=has_header).encode()
    return read_table(content, "data.csv", ReadOptions(**overrides))


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"a": A, "b": B, "c": CODE}, "c"),
        ({"c": CODE, "a": A, "b": B}, "c"),
        ({"a": A, "c": KIND, "b": B}, "c"),
        ({"id": range(ROW_COUNT), "c": KIND, "a": A}, "c"),
        ({"sex": KIND, "a": A, "bought": [0, 0, 1, 1] * 10}, "bought"),
        ({"Class": CODE, "a": A, "sex": KIND}, "Class"),
        ({"c": KIND, "a": CODE, "b": CODE[::-1]}, "c"),
        ({"x": A, "y": CODE, "c": KIND}, "c"),
        ({"a": A, "c": KIND, "remark": ["odd", "late"] + [""] * (ROW_COUNT - 2)}, "c"),
    ],
)
def test_label_is_inferred(columns, label):
    assert read_columns(columns).dataset.labels.name == label


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("User ID", RNG.permutation(ROW_COUNT) * 37, "an id"),
        ("n", range(1, ROW_COUNT + 1), "row numbers"),
        ("", RNG.permutation(ROW_COUNT) * 3, "row numbers"),
        ("gap", [""] * ROW_COUNT, "empty"),
        ("year", [2012] * ROW_COUNT, "the same in every row"),
        ("who", [f"Smith, {i}th of that name" for i in range(ROW_COUNT)], "free text or an id"),
        ("when", ["2020-01-02", "2020-03-04"] * 20, "dates or times"),
    ],
)
def test_uninformative_column_is_ignored(name, values, reason):
    reading = read_columns({name: values, "a": A, "kind": KIND})
    assert (reading.columns[0].role, reading.columns[0].reason) == ("ignore", reason)
    assert list(reading.dataset.features.columns) == ["a"]
    assert any(reason in note for note in reading.dataset.notes)


def test_headerless_ids_are_distinguished_from_amounts():
    ids = RNG.integers(10**6, 10**7, ROW_COUNT)
    assert read_columns({"i": ids, "a": A, "k": KIND}, has_header=False).columns[0].role == "ignore"
    assert (
        read_columns({"i": ids // 1000 * 1000, "a": A, "k": KIND}, has_header=False).columns[0].role
        == "number"
    )


@pytest.mark.parametrize("cell", ["", "?", "NA", "n/a", "-", "#DIV/0!", "broken", "14.6 9", "1_0"])
def test_cell_without_a_number_is_missing(cell):
    features = read_columns({"a": [*A[:-1], cell], "b": B, "kind": KIND}).dataset.features
    np.testing.assert_array_equal(features["a"], [*A[:-1], np.nan])


def test_categories_stay_text():
    columns = {
        "doors": ["2", "4", "5more", "4"] * 10,
        "pain": ["None", "mild", "?", "mild"] * 10,
        "kind": KIND,
    }
    features = read_columns(columns).dataset.features
    assert list(features["doors"][:3]) == ["2", "4", "5more"]
    assert list(features["pain"][:3].fillna("gap")) == ["None", "mild", "gap"]


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["Yes", " yes ", "Yes", "NO"], ["Yes", "Yes", "Yes", "NO"]),
        (["1.0", "1", "0.0", "0.000e+00"], ["1", "1", "0", "0"]),
        (["+1", "-1", "+1", "−1"], ["+1", "-1", "+1", "-1"]),
        (["+", "-", "none", "-"], ["+", "-", "none", "-"]),
    ],
)
def test_class_spellings_are_normalized(cells, classes):
    assert list(read_columns({"a": A, "kind": cells * 10}).dataset.labels) == classes * 10


def test_only_rows_with_no_label_are_dropped():
    dataset = read_columns({"a": [*A[:-1], ""], "b": B, "kind": ["", "?", *KIND[2:]]}).dataset
    assert list(dataset.features["b"]) == list(B[2:])
    assert list(dataset.labels.index) == list(dataset.features.index) == list(range(ROW_COUNT - 2))
    assert "Dropped 2 rows with no label." in dataset.notes


@pytest.mark.parametrize("has_header", [True, False])
def test_three_row_dataset_is_read(has_header):
    dataset = read_columns({"x": [1, 2, 3], "y": [0, 1, 0], "c": ["a", "a", "b"]}, has_header).dataset
    assert dataset.features.to_numpy().tolist() == [[1, 0], [2, 1], [3, 0]]
    assert list(dataset.labels) == ["a", "a", "b"]


def test_roles_can_be_overridden():
    roles = (("id", "number"), ("a", "ignore"), ("c", "category"))
    reading = read_columns({"id": range(ROW_COUNT), "a": A, "c": CODE, "kind": KIND}, roles=roles)
    assert reading.dataset.features.iloc[1].to_dict() == {"id": 1.0, "c": "2"}
    assert reading.options.roles == roles


@pytest.mark.parametrize(
    ("columns", "overrides", "cause"),
    [
        ({"a": A, "b": CODE, "kind": ["cat"] * ROW_COUNT}, {}, "only one class"),
        ({"a": A, "b": B}, {}, "continuous"),
        ({"sex": KIND, "target": B}, {}, "continuous"),
        ({"id": range(ROW_COUNT), "kind": KIND}, {}, "no usable feature"),
        ({"kind": KIND}, {}, "only one column"),
        ({"a": [*A[:-1], np.inf], "kind": KIND}, {}, "“a” holds an infinite value, first in data row 40"),
        ({"a": A, "kind": KIND}, {"label": "sort"}, "no column “sort”"),
        ({"a": KIND, "kind": KIND}, {"roles": (("a", "number"),)}, "no numbers"),
    ],
)
def test_label_error_names_the_cause_and_the_columns(columns, overrides, cause):
    with pytest.raises(LabelError, match=cause) as error_info:
        read_columns(columns, **overrides)
    assert error_info.value.columns == tuple(columns)
