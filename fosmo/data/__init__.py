"""Reading files, preparing features, and the built-in and generated sets."""

from fosmo.data.catalog import load_builtin
from fosmo.data.dataset import Dataset
from fosmo.data.errors import DataError
from fosmo.data.presets import BUILT_IN
from fosmo.data.reading import ReadOptions, read_dataset, read_rows, read_table, write_csv

__all__ = [
    "BUILT_IN",
    "DataError",
    "Dataset",
    "ReadOptions",
    "load_builtin",
    "read_dataset",
    "read_rows",
    "read_table",
    "write_csv",
]
