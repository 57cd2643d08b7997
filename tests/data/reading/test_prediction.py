"""The columns of a prediction file are matched to the training features."""

import numpy as np
import pytest

from fosmo.data import DataError
from fosmo.data.reading import read_rows, read_table

TRAINING = read_table(b"id,mass,coat,kind\n1,2.5,Red,x\n2,3.5,blue,y\n3,4.5,Red,y\n", "train.csv").dataset


@pytest.mark.parametrize(
    "content",
    [
        b"mass,coat\n7,Red\n",
        b"id,mass,coat,kind\n9,7,Red,\n",
        b"New pets\nCOAT;extra; Mass\nred;1;7,0\n",
        b"7,Red",
        b"7,Red,x\n",
        b"y,7,Red\n",
    ],
)
def test_one_row_is_matched(content):
    rows = read_rows(content, "new.csv", TRAINING)
    assert rows.to_dict("list") == {"mass": [7.0], "coat": ["Red"]}
    assert rows.dtypes.equals(TRAINING.features.dtypes)


def test_every_row_is_kept():
    rows = read_rows(b"mass,coat,kind\n?,green,\n1,,\n,teal,\n1,,x\n,,y\n2,Red,x\n", "new.csv", TRAINING)
    np.testing.assert_array_equal(rows["mass"], [np.nan, 1, np.nan, 1, np.nan, 2])
    assert list(rows["coat"].fillna("gap")) == ["green", "gap", "teal", "gap", "gap", "Red"]


def test_headerless_pair_with_the_label_first():
    training = read_table(b"x,1.5,2.5\ny,3.5,4.5\nx,5.5,6.5\n", "train.csv").dataset
    for content in (b"7,8\n", b"?,7,8\n"):
        assert read_rows(content, "new.csv", training).to_numpy().tolist() == [[7, 8]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"mass,kind\n1,x\n2,y\n", "lacks 1 column.*“coat”"),
        (b"mass,kind\n1,x\n", "lacks 1 column.*“coat”"),
        (b"1,7,Red\n2,8,Red\n", "no header and 3 columns"),
        (b"mass,coat\ninf,Red\n", "infinite"),
        (b"mass,coat\nlow,Red\nhigh,Red\n", "“mass” holds text"),
        (b"mass,coat\n", "no rows"),
    ],
)
def test_mismatch_error_states_the_cause(content, cause):
    with pytest.raises(DataError, match=cause):
        read_rows(content, "new.csv", TRAINING)
