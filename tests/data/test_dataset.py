import numpy as np
import pandas as pd

from fosmo.data import Dataset


def make_dataset(zero, missing):
    features = pd.DataFrame({"x": [zero, 1.5, missing], "kind": pd.Series(["é", None, "b"], dtype="str")})
    return Dataset(features, pd.Series(["a", "b", "a"], name="class"))


def test_digest_matches_the_value_in_stored_urls():
    assert make_dataset(0.0, np.nan).digest == "c78b80ff7722c1dcd4f6"


def test_digest_does_not_rely_on_pandas_to_normalize_zeros_and_nans(monkeypatch):
    hash_object = pd.util.hash_pandas_object

    def hash_bits(data, index):
        """As pandas 3.0 hashes floats."""
        is_table = isinstance(data, pd.DataFrame)
        return hash_object(data.assign(x=data.x.to_numpy().view("u8")) if is_table else data, index=index)

    expected = make_dataset(0.0, np.nan).digest
    monkeypatch.setattr(pd.util, "hash_pandas_object", hash_bits)
    assert make_dataset(-0.0, -np.nan).digest == expected
