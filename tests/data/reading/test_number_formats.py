"""A file to predict gives the same numbers whatever its decimal mark and percent format."""

import io
import zipfile
from functools import partial

import openpyxl
import pandas as pd
import pytest
import xlwt

from fosmo.data.reading import ReadOptions, read_new_frame, read_new_rows, read_rows, read_table

DECIMAL_COMMA = b"x;n;class\n1,35;1;a\n2,811;2;b\n2,02;3;a\n"
DECIMAL_POINT = b"x,n,class\n1.35,1,a\n2.811,2,b\n2.02,3,a\n"
GROUPED_WITH_POINTS = b"x;n;class\n24.500;1,5;a\n61.000;2;b\n40.100;3;a\n"
WIDE_RANGE = b"x;n;class\n0;1,5;a\n61.000;2;b\n40.100;3;a\n"


@pytest.mark.parametrize(
    ("training", "content", "expected", "doubt_count"),
    [
        (DECIMAL_COMMA, b"x,n\n2.829,1\n", 2.829, 0),
        (DECIMAL_COMMA, b'x,n\n"2,829",1\n', 2.829, 0),
        (DECIMAL_COMMA, b"x;n\n2,829;1\n", 2.829, 0),
        (DECIMAL_COMMA, b"x;n\n2.829;1\n", 2.829, 1),
        (DECIMAL_COMMA, b"x\tn\n2.829\t1\n", 2.829, 1),
        (DECIMAL_COMMA, b"x;n\n2.829;1,5\n", 2829, 1),
        (DECIMAL_POINT, b"x;n\n2,829;1\n", 2.829, 0),
        (DECIMAL_POINT, b"x\tn\n2,829\t1\n", 2.829, 1),
        (GROUPED_WITH_POINTS, b"x;n\n31.250;1\n", 31250, 0),
        (GROUPED_WITH_POINTS, b'x,n\n"31,250",1\n', 31250, 1),
        (WIDE_RANGE, b"x;n\n31.250;1\n", 31250, 0),
        (WIDE_RANGE, b"x,n\n31.250,1\n", 31.25, 1),
        (b"x;class\n1,35;a\n2,811;b\n2,02;a\n", b"x\n2,829\n1,359\n", 2.829, 0),
    ],
)
def test_ambiguous_decimal_mark_is_resolved(training, content, expected, doubt_count):
    reading = read_table(training, "training.csv", ReadOptions(roles=(("x", "number"),)))
    rows = read_new_rows(content, "new.csv", reading)
    assert rows.features["x"][0] == expected
    assert len(rows.doubts) == doubt_count
    assert read_rows(content, "new.csv", reading.dataset.take([0, 1, 2])).equals(rows.features)


def test_decimal_override_is_obeyed_and_its_outliers_are_flagged():
    reading = read_table(DECIMAL_COMMA, "training.csv")
    (doubt,) = read_new_rows(b"x;n\n2.829;1\n", "new.csv", reading).doubts
    rows = read_new_rows(b"x;n\n2.829;1\n", "new.csv", reading, ReadOptions(**dict(doubt.changes)))
    assert rows.features["x"][0] == 2829
    assert "“x” is far outside" in rows.doubts[0].text


@pytest.mark.parametrize("cells", [[2.829, 1.5], ["2,829", "1,359"], ["2.829", "1.359"], [2.829, "?"]])
def test_frame_gives_the_same_number_as_float_or_text(cells):
    rows = read_new_frame(pd.DataFrame({"x": cells, "n": 1}), read_table(DECIMAL_COMMA, "training.csv"))
    assert rows.features["x"][0] == 2.829


def build_xlsx(fractions, number_format="0%"):
    """The table starts at B3 of the second sheet, so that cell addresses differ from table indices."""
    book = openpyxl.Workbook()
    sheet = book.create_sheet("data")
    book.active.sheet_state = "hidden"
    book.active = sheet
    sheet["B3"], sheet["C3"] = "class", "rate"
    for index, fraction in enumerate(fractions):
        sheet.cell(index + 4, 2, "ab"[index % 2])
        sheet.cell(index + 4, 3, fraction).number_format = number_format
    sheet["F40"].number_format = number_format
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def build_xls(fractions):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    sheet.write(0, 0, "class")
    sheet.write(0, 1, "rate")
    for index, fraction in enumerate(fractions):
        sheet.write(index + 1, 0, "ab"[index % 2])
        sheet.write(index + 1, 1, fraction, xlwt.easyxf(num_format_str="0.0%"))
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def build_ods(fractions):
    text_cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    percent_cell = '<table:table-cell office:value-type="percentage" office:value="{}"/>'
    rows = [text_cell.format("class") + text_cell.format("rate")]
    rows += [text_cell.format("ab"[i % 2]) + percent_cell.format(value) for i, value in enumerate(fractions)]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<a><table:table table:name="data">{body}</table:table></a>')
    return buffer.getvalue()


def build_csv(fractions, template="{:.1%}"):
    lines = [f"{'ab'[index % 2]},{template.format(value)}" for index, value in enumerate(fractions)]
    return "\n".join(["class,rate", *lines]).encode()


def build_plain_percentages(fractions):
    return build_csv([100 * fraction for fraction in fractions], "{:.1f}")


def build_plain_fractions(fractions):
    return build_csv(fractions, "{}")


@pytest.mark.parametrize("build_new", [build_xlsx, build_xls, build_ods, build_csv])
@pytest.mark.parametrize(
    ("build_training", "expected", "is_guess"),
    [
        (build_csv, [95, 57, 100, 0.5], False),
        (build_xlsx, [0.95, 0.57, 1, 0.005], False),
        (build_xls, [0.95, 0.57, 1, 0.005], False),
        (build_ods, [0.95, 0.57, 1, 0.005], False),
        (build_plain_percentages, [95, 57, 100, 0.5], True),
        (build_plain_fractions, [0.95, 0.57, 1, 0.005], True),
    ],
)
def test_percentages_take_the_training_scale(build_new, build_training, expected, is_guess):
    reading = read_table(build_training([0.01, 0.5, 0.755, 1.2]), "training")
    content = build_new([0.95, 0.57, 1, 0.005])
    rows = read_new_rows(content, "new", reading)
    assert rows.features["rate"].tolist() == expected
    assert rows.original["rate"][3] == "0.5%"
    assert any("95% is read as" in doubt.text for doubt in rows.doubts) == is_guess
    assert read_rows(content, "new", reading.dataset).equals(rows.features)


@pytest.mark.parametrize(
    ("value", "number_format"), [(0.95, "0.000%;[Red]-0.000%"), (95, '0"%"'), (95, r"0\%"), (95, "0_%")]
)
def test_only_an_unescaped_percent_sign_multiplies(value, number_format):
    dataset = read_table(build_csv([0.1, 0.5, 0.9]), "training").dataset
    assert read_rows(build_xlsx([value], number_format), "new", dataset)["rate"].tolist() == [95]


def test_training_column_that_mixes_percent_cells_and_percent_text_has_one_scale():
    dataset = read_table(build_xlsx([0.95, "90%", "85%", "40%"]), "training").dataset
    assert dataset.features["rate"].tolist() == [95, 90, 85, 40]


@pytest.mark.parametrize(
    ("build_training", "expected"), [(build_xlsx, "0.5"), (partial(build_csv, template="{:.0%}"), "50%")]
)
def test_percent_cell_matches_a_category(build_training, expected):
    reading = read_table(
        build_training([0.1, 0.5, 0.1]), "training", ReadOptions(roles=(("rate", "category"),))
    )
    assert read_new_rows(build_xlsx([0.5]), "new", reading).features["rate"].tolist() == [expected]
