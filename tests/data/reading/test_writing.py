"""CSV downloads escape formulas and round-trip exactly."""

import csv
import io

import pandas as pd
import pytest

from fosmo.data.reading import read_table, write_csv

NAMES = [
    *("![x](http://localhost/x.png)", "<a href=x>y</a>", "=1+1", "a.b", "$x$", "好瓜"),
    *("@x", "'=1", "-1", "+1", "# a", 'say "a", b', "two\nlines"),
]


def test_formulas_become_text_and_numbers_stay():
    frame = pd.DataFrame({"=1+1": ["@x", "-1", "+1", "-a", None], "好瓜": [-1.0, 2, 3, 4, 5]})
    content = write_csv(frame)
    assert content.startswith(b"\xef\xbb\xbf")
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))
    assert rows[:2] == [["'=1+1", "好瓜"], ["'@x", "-1.0"]]
    assert [row[0] for row in rows[2:]] == ["-1", "+1", "'-a", ""]
    assert frame.iloc[0, 0] == "@x"


@pytest.mark.parametrize("name", NAMES)
def test_names_and_classes_round_trip(name):
    frame = pd.DataFrame({name: [0.1, 1 / 3, -2e-300], "7": [1.234, 5.0, 6.0], "kind": [name, "b", name]})
    dataset = read_table(write_csv(frame), "download.csv").dataset
    pd.testing.assert_frame_equal(dataset.features.join(dataset.labels), frame, check_exact=True)


def test_decimal_commas_are_never_separated_by_commas():
    content = write_csv(pd.DataFrame({"a": [0.5], "b": [2.25]}), ",", ",")
    assert content.decode("utf-8-sig").split() == ["a;b", "0,5;2,25"]


def test_repeated_column_names_are_numbered():
    content = write_csv(pd.DataFrame([range(5)], columns=["a", "a", "a (2)", 1, "1"]))
    assert next(csv.reader(io.StringIO(content.decode("utf-8-sig")))) == ["a", "a (3)", "a (2)", "1", "1 (2)"]
