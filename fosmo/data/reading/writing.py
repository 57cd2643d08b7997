"""Write CSV downloads, escaped against formula injection."""

import csv
import re

import pandas as pd

from fosmo.data.reading.table import make_unique_names

# Apostrophes already in front of a formula get one more, so that `unescape_formula` can undo it.
_FORMULA = re.compile(r"'*\s*[=+@-]")
_SIGNED_NUMBER = re.compile(r"[+-]((\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?)?", re.ASCII)


def _escape_formula(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_csv(frame: pd.DataFrame, separator: str = ",", decimal: str = ".") -> bytes:
    """The frame without its index, with exact floats, and with the byte-order mark that Excel needs.

    Text gets an apostrophe in front if a spreadsheet would take it for a formula. A repeated column name
    is numbered. If `separator` equals `decimal`, a semicolon is used instead.
    """
    separator = ";" if separator == decimal else separator
    escaped = frame.copy(deep=False)
    for index, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            cells = [_escape_formula(cell) for cell in frame.iloc[:, index]]
            escaped.isetitem(index, pd.Series(cells, frame.index, dtype=object))
    header = [_escape_formula(name) for name in make_unique_names(map(str, frame.columns))]
    quoting = csv.QUOTE_NONNUMERIC if decimal == "." else csv.QUOTE_MINIMAL
    text = escaped.to_csv(
        index=False, header=header, sep=separator, decimal=decimal, quoting=quoting, lineterminator="\r\n"
    )
    return text.encode("utf-8-sig", errors="replace")
