"""The commands that the README and the docs give."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from fosmo.paths import APP_DIRECTORY


def test_make_refuses_an_old_python_and_leaves_nothing_behind(tmp_path):
    shutil.copy(APP_DIRECTORY / "Makefile", tmp_path)
    (tmp_path / "requirements.txt").touch()
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.version_info = (3, 14, 0)\n")
    old = f"PYTHON=PYTHONPATH=. {sys.executable}"
    run = subprocess.run(["make", ".venv/.run", old], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode and "needs Python 3.15" in run.stderr and not (tmp_path / ".venv").exists()


@pytest.mark.slow
def test_the_papers_tables_can_be_written_to_a_file_under_cp1252():
    script = (
        "from fosmo.studies.papers import __main__ as command, perceptron\n"
        "command.generate_reports = lambda _: [perceptron.Report('μ', '', perceptron.pd.DataFrame(), '')]\n"
        "command.main()"
    )
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=APP_DIRECTORY, env=environment, capture_output=True
    )
    assert "## μ" in run.stdout.decode("utf-8")


def test_every_linted_script_is_also_type_checked():
    exempt = json.loads((APP_DIRECTORY / ".oxlintrc.json").read_text())["ignorePatterns"]
    scripts = {
        path.relative_to(APP_DIRECTORY).as_posix(): path for path in APP_DIRECTORY.glob("fosmo/**/*.js")
    }
    unchecked = {name for name, path in scripts.items() if not path.read_text().startswith("// @ts-check")}
    assert unchecked == set(exempt)
