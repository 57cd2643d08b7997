"""Property-based tests of the reader, over arbitrary tables and bytes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fosmo.data import DataError
from fosmo.data.reading import SEPARATORS, ReadOptions, read_rows, read_table, write_csv

FAST_SETTINGS = settings(derandomize=True, database=None, deadline=None, max_examples=100)
TRAINING = read_table(b"a,x,kind\n1.5,a,x\n2,b,y\n3,a,x\n", "train.csv").dataset
TOKENS = [
    *",,,;\t| \n\n\n\"'#?-:.=",
    "1",
    "2.5",
    "3,5",
    "a",
    "x",
    "class",
    "inf",
    "1e999",
    "好",
    "sep=",
    "\0",
]


@st.composite
def generate_tables(draw):
    row_count = draw(st.integers(3, 9))
    column = st.lists(
        st.floats(allow_nan=False, allow_infinity=False), min_size=row_count, max_size=row_count, unique=True
    )
    frame = pd.DataFrame({f"f{i}": draw(column) for i in range(draw(st.integers(1, 3)))})
    return frame.assign(kind=np.resize(["cat", "dog"], row_count))


@pytest.mark.slow
@FAST_SETTINGS
@given(generate_tables())
def test_csv_round_trips_exactly(frame):
    dataset = read_table(write_csv(frame), "download.csv").dataset
    pd.testing.assert_frame_equal(dataset.features.join(dataset.labels), frame, check_exact=True)


@pytest.mark.slow
@FAST_SETTINGS
@given(generate_tables(), st.sampled_from(list(SEPARATORS.values())), st.sampled_from(".,"), st.booleans())
def test_dialect_does_not_change_the_numbers(frame, separator, decimal, has_title):
    frame.insert(0, "first", np.arange(len(frame)) + 0.5)
    text = ("Pets\n\n" if has_title else "") + frame.to_csv(index=False, sep=separator, decimal=decimal)
    dataset = read_table(text.encode(), "data.csv").dataset
    pd.testing.assert_frame_equal(dataset.features.join(dataset.labels), frame, check_exact=True)


@pytest.mark.slow
@settings(FAST_SETTINGS, max_examples=400)
@given(
    st.binary(max_size=60) | st.lists(st.sampled_from(TOKENS), max_size=50).map("".join).map(str.encode),
    st.builds(ReadOptions, header=st.none() | st.booleans(), skip_rows=st.none() | st.integers(0, 2)),
)
def test_any_bytes_are_read_or_raise_data_error(content, options):
    try:
        assert read_rows(content, "upload", TRAINING, options).dtypes.equals(TRAINING.features.dtypes)
    except DataError as error:
        assert str(error).endswith(".")
    try:
        dataset = read_table(content, "upload", options).dataset
    except DataError:
        return
    assert dataset.labels.nunique() >= 2
    assert len(dataset.features) == dataset.labels.count()
    assert dataset.features.columns.is_unique
