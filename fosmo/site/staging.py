"""Writes files to a staging directory, then moves all or none of them into the output directory."""

import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

_STAGING_PREFIX = ".fosmo-build-"


def is_empty(directory: Path) -> bool:
    """Whether `directory` is missing, or contains only what a killed build left."""
    if not directory.is_dir():
        return not directory.exists()
    return all(path.name.startswith(_STAGING_PREFIX) for path in directory.iterdir())


@contextmanager
def stage_directory(output_directory: Path, replaced_directories: Collection[str]) -> Iterator[Path]:
    """Yields an empty directory, whose content is merged into `output_directory` if the block succeeds.

    The top-level directories named in `replaced_directories` are replaced instead of merged. The staging
    directory is inside `output_directory`, so that every move is a rename within one file system.
    """
    with ExitStack() as rollback:
        if not output_directory.exists():
            output_directory.mkdir(parents=True)
            rollback.callback(output_directory.rmdir)
        for leftover in output_directory.glob(f"{_STAGING_PREFIX}*"):
            shutil.rmtree(leftover)
        temporary = Path(tempfile.mkdtemp(prefix=_STAGING_PREFIX, dir=output_directory))
        rollback.callback(shutil.rmtree, temporary)
        staging = temporary / "new"
        staging.mkdir()
        yield staging
        _merge_directories(staging, output_directory, temporary / "old", replaced_directories, rollback)
        rollback.pop_all()
    shutil.rmtree(temporary)


def _merge_directories(
    source: Path, target: Path, backup: Path, replaced_directories: Collection[str], rollback: ExitStack
) -> None:
    """Moves the entries of `source` into `target`, and those that they replace into `backup`."""
    backup.mkdir()
    for entry in sorted(source.iterdir()):
        destination = target / entry.name
        if entry.is_dir() and entry.name not in replaced_directories:
            if not destination.is_dir():
                destination.mkdir()
                rollback.callback(destination.rmdir)
            _merge_directories(entry, destination, backup / entry.name, (), rollback)
            continue
        if destination.exists(follow_symlinks=False):
            _move_with_rollback(destination, backup / entry.name, rollback)
        _move_with_rollback(entry, destination, rollback)


def _move_with_rollback(source: Path, target: Path, rollback: ExitStack) -> None:
    source.rename(target)
    rollback.callback(target.rename, source)
