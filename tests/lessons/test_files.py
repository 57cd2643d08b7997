"""The lesson loader returns a usable lesson, or raises a DataError that names the file and the cause."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fosmo.data import DataError
from fosmo.lessons.files import find_lesson_files, read_lesson, read_lesson_content
from fosmo.lessons.schema import parse_lesson
from fosmo.paths import APP_DIRECTORY

ENTRIES = {
    "title": '"t"',
    "question": '"q"',
    "try": '"t"',
    "answer": '"a"',
    "page": '"explore"',
    "choices": '["x", "y"]',
    "scene.data": '"three"',
    "scene.C": "2",
    "goal.text": '"g"',
    "goal.claims": '[{ measure = "steps", is = "above", than = 1 }]',
}
CLAIM = {"measure": '"steps"', "is": '"near"', "than": "1", "by": "1", "with": "{ C = 3 }"}


def format_entries(entries, separator="\n"):
    return separator.join(f"{key} = {value}" for key, value in entries.items() if value is not None)


def format_claims(changes):
    return {"claims": f"[{{ {format_entries(CLAIM | changes, ', ')} }}]"}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("lessons") / "mine.toml"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"extra": "[" * 5000 + "]" * 5000}, "nested more than 20 levels"),
        ({"extra": "{ a = " * 5000 + "1" + " }" * 5000}, "nested more than 20 levels"),
        ({"extra" + ".a" * 5000: "1"}, "nested more than 20 levels"),
        ({"extra" + ".a" * 30: "1"}, "nested more than 20 levels"),
        ({"extra": "0x" + "f" * 5000}, "does not fit in 64 bits"),
        (format_claims({"than": "9" * 400}), "does not fit in 64 bits"),
        (format_claims({"than": "nan"}), "than must be a number; got nan"),
        (format_claims({"by": "[1]"}), r"by must be a number; got \[1\]"),
        (format_claims({"with": "3"}), "with must be a table; got 3"),
        ({"claims": "[1]"}, "each claim must be a table; got 1"),
        ({"claims": "{ a = 1 }"}, "claims must be a list"),
        ({"question": "{ a = 1 }"}, "question must be text"),
        ({"page": "[]"}, "page must be text"),
        ({"page": '"basics"', "scene.data": '"upload"'}, "data must be one of"),
        ({"scene.data": None, "scene.C": None, "scene": '"moons"'}, "scene must be a table"),
    ],
)
def test_an_invalid_lesson_is_refused_with_its_cause(path, changes, message):
    path.write_text(format_entries(ENTRIES | changes))
    with pytest.raises(DataError, match=rf"mine\.toml.*{message}"):
        read_lesson(path)


VALUES = st.recursive(
    st.sampled_from(["nan", "-inf", "true", "2026-01-01", "07:00:00", "9" * 400, '"basics"', '"steps"'])
    | st.integers().map(str)
    | st.floats().map(repr)
    | st.text(max_size=20).map(json.dumps),
    lambda values: (
        st.lists(values, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(st.sampled_from([*CLAIM, "data", "C", "text"]), values, max_size=3).map(
            lambda entries: f"{{ {format_entries(entries, ', ')} }}"
        )
    ),
    max_leaves=5,
)


def assert_loads_or_is_refused(path):
    try:
        lesson = read_lesson(path)
    except DataError as error:
        assert path.name in str(error) and "object" not in str(error)  # Python's own wording is no cause.
    else:  # The static site receives the content as JSON.
        assert (
            parse_lesson(json.loads(json.dumps(read_lesson_content(path), default=str)), path.name) == lesson
        )


@settings(max_examples=200)
@given(
    st.dictionaries(st.sampled_from([*ENTRIES, "claims", "extra"]), st.none() | VALUES, max_size=1),
    st.dictionaries(st.sampled_from(list(CLAIM)), st.none() | VALUES, max_size=1),
)
def test_fuzzed_values_load_or_are_refused(path, changes, claim_changes):
    path.write_text(format_entries(ENTRIES | format_claims(claim_changes) | changes))
    assert_loads_or_is_refused(path)


@settings(max_examples=100)
@given(st.sampled_from(sorted((APP_DIRECTORY / "lessons").glob("*.toml"))), st.data())
def test_corrupted_files_load_or_are_refused(path, source, data):
    content = source.read_bytes()
    start = data.draw(st.integers(0, len(content)))
    end = start + data.draw(st.integers(0, 30))
    path.write_bytes(content[:start] + data.draw(st.binary(max_size=4)) + content[end:])
    assert_loads_or_is_refused(path)


def test_lessons_with_the_same_file_name_are_all_kept(tmp_path, monkeypatch):
    built_in = find_lesson_files()
    directories = [tmp_path / "first", tmp_path / "second"]
    for directory in directories:
        directory.mkdir()
        (directory / "03-width.toml").write_text(format_entries(ENTRIES))
    first, second = (directory / "03-width.toml" for directory in directories)
    monkeypatch.setenv("FOSMO_LESSONS", str(directories[0]))
    paths = find_lesson_files(directories)  # The first directory is given twice.
    assert list(paths.values()) == [*built_in.values(), first, second]
    assert paths["03-width"] == second and paths["03-width-2"] == first
    assert paths["03-width-3"] == built_in["03-width"]
