"""A build replaces an earlier site completely or not at all, and keeps the user's own files."""

import sys
from pathlib import Path

import pytest

from fosmo.data import DataError
from fosmo.site import build

USER_FILES = ("CNAME", ".git/HEAD", "lessons/mine.toml", "scripts/deploy.sh", "site/notes.txt")
GENERATED_FILES = ("index.html", "basics/index.html", "site/site.js", "site/.nojekyll", "scripts/main.js")
OBSOLETE_FILES = ("first/999.json", "pyodide/old.whl")


def read_tree(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() if path.is_file() else None
        for path in directory.rglob("*")
    }


@pytest.fixture
def site_directory(tmp_path, monkeypatch):
    """An earlier site. Builds skip the precomputed responses, which take most of the time."""

    def write_no_responses(directory, site):
        (directory / "first").mkdir()
        return {}

    monkeypatch.setattr(build, "_write_precomputed_responses", write_no_responses)
    for name in (*USER_FILES, *GENERATED_FILES, *OBSOLETE_FILES):
        path = tmp_path / "site" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("old")
    return tmp_path / "site"


@pytest.fixture
def without_packages(monkeypatch):
    def write_no_packages(directory):
        for name in ("pyodide", "katex"):
            (directory / name).mkdir()
        return []

    monkeypatch.setattr(build, "copy_packages", write_no_packages)


@pytest.mark.skipif(sys.platform == "win32", reason="The mock npm is a shell script.")
@pytest.mark.parametrize(
    ("npm_script", "message"),
    [
        (None, "needs npm"),
        ("echo network is unreachable >&2; exit 1", "could not be downloaded.*network is unreachable"),
        ("echo truncated > package.tgz", "is damaged"),
    ],
)
def test_a_failed_download_leaves_the_site_unchanged(
    site_directory, tmp_path, monkeypatch, npm_script, message
):
    if npm_script:
        (tmp_path / "npm").write_text(f"#!/bin/sh\n{npm_script}\n")
        (tmp_path / "npm").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    expected = read_tree(site_directory)
    with pytest.raises(DataError, match=message):
        build.build_site(site_directory)
    assert read_tree(site_directory) == expected


@pytest.mark.usefixtures("without_packages")
@pytest.mark.parametrize("error", [PermissionError, KeyboardInterrupt])
def test_a_failed_swap_is_rolled_back(site_directory, monkeypatch, error):
    rename = Path.rename

    def fail_on_a_late_file(source, target):
        if target == site_directory / "tuning" / "index.html":
            raise error
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", fail_on_a_late_file)
    expected = read_tree(site_directory)
    with pytest.raises(error):
        build.build_site(site_directory)
    assert read_tree(site_directory) == expected


@pytest.mark.usefixtures("without_packages")
def test_a_rebuild_replaces_generated_files_and_keeps_the_users(site_directory, tmp_path):
    (tmp_path / "03-width.toml").write_text(
        'title = "t"\nquestion = "q"\ntry = "t"\nanswer = "a"\nscene = { data = "three" }'
    )
    (site_directory / ".fosmo-build-killed").mkdir()
    notes = build.build_site(site_directory, lesson_directories=[tmp_path])
    tree = read_tree(site_directory)
    assert {name for name, content in tree.items() if content == b"old"} == set(USER_FILES)
    assert tree.keys() >= set(GENERATED_FILES) and not any(name.startswith(".fosmo") for name in tree)
    assert any("lesson=03-width-2" in note for note in notes)
