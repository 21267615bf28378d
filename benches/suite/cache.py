"""The work folder. Files are kept by name alone, so delete it when the data or a peer changes."""

import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path


def work_path(name: str) -> Path:
    """The place for a work file, with its folder made."""
    path = Path(os.environ["SBFC_BENCH_DIR"]) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def cached(name: str, build: Callable[[Path], object]) -> Path:
    """The work file or folder `name`, which `build` writes the first time it is wanted."""
    path = work_path(name)
    if not path.exists():
        # An interrupted run must not leave half a file for the next one to trust.
        partial = path.with_name(f"partial-{os.getpid()}-{path.name}")
        try:
            build(partial)
            partial.rename(path)
        finally:
            remove(partial)
    return path


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def cached_bytes(name: str, pieces: Callable[[], Iterable[bytes]]) -> Path:
    """The work file `name`, made by joining `pieces`."""

    def write(path: Path) -> None:
        with path.open("wb") as file:
            file.writelines(pieces())

    return cached(name, write)
