"""`sbfc.tag`, and what it shares with tagging on Spark."""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from . import _native
from ._native import Error, Model, load

StrPath: TypeAlias = str | os.PathLike[str]
Models: TypeAlias = Model | StrPath | Mapping[str, Model | StrPath]


def loaded(model: Model | StrPath) -> Model:
    """The model itself, or the one in that file."""
    return model if isinstance(model, Model) else load(model)


def named(models: Models) -> list[tuple[str, Model]]:
    """Each model with the name of the field that it adds: its key, its file's stem, or `sbfc`."""
    if isinstance(models, Mapping):
        return [(name, loaded(model)) for name, model in models.items()]
    if isinstance(models, Model):
        return [("sbfc", models)]
    return [(Path(models).stem.removesuffix(".sbfc"), load(models))]


def local(path: StrPath) -> Path:
    """An absolute path. A URL is refused, since it would be taken for the name of a folder."""
    if "://" in os.fspath(path):
        raise Error(f"{path}: sbfc reads and writes files, not URLs. Mount the store as a folder")
    return Path(path).absolute()


def checked(summary: dict[str, Any]) -> dict[str, Any]:
    """The summary of a job in which no shard failed. Otherwise the error carries it."""
    if failures := summary["failures"]:
        heading = f"failed shards: {len(failures)}. A rerun does only what is not finished"
        error = Error("\n".join([heading, *failures[:10]]))
        error.summary = summary
        raise error
    if summary["errors"]:
        first = f"; the first is {summary['first_error']}" if summary["first_error"] else ""
        warnings.warn(f"skipped bad records: {summary['errors']}{first}", stacklevel=3)
    return summary


def tag(
    models: Models, inputs: StrPath | Iterable[StrPath], output: StrPath, **options: object
) -> dict[str, Any]:
    """Write files of records out again with their labels and scores, and return the summary.

    The options are those of `sbfc tag`, and so is the resuming of a folder.
    """
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    for path in (*paths, output):
        local(path)
    return checked(_native.tag(named(models), paths, output, **options))
