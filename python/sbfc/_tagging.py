"""`sbfc.tag`, and what it shares with tagging on Spark."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from . import _native
from ._native import Error, Model, load
from ._signatures import with_options

StrPath: TypeAlias = str | os.PathLike[str]
Models: TypeAlias = Model | StrPath | Mapping[str, Model | StrPath]

# `Path` turns the two slashes into one.
_URL = re.compile(r"[a-z0-9]{2,}:/", re.IGNORECASE)


def loaded(model: Model | StrPath) -> Model:
    """The model itself, or the one in that file."""
    return model if isinstance(model, Model) else load(model)


def named(models: Models) -> list[tuple[str, Model]]:
    """Each model with the name of the field that it adds: its key, its file's stem, or `sbfc`."""
    if isinstance(models, Mapping):
        return [(name, loaded(model)) for name, model in models.items()]
    if isinstance(models, Model):
        return [("sbfc", models)]
    name = os.fspath(models).partition("?")[0] if _is_url(models) else models
    return [(Path(name).stem.removesuffix(".sbfc"), load(models))]


def _is_url(path: StrPath) -> bool:
    return _URL.match(os.fspath(path)) is not None


def local(path: StrPath) -> str:
    """A name that means the same in any process: a URL, or an absolute path."""
    return os.fspath(path) if _is_url(path) else str(Path(path).absolute())


def checked(summary: dict[str, Any]) -> dict[str, Any]:
    """The summary of a job whose output is whole and unmixed. Otherwise the error carries it."""
    failures, others = summary["failures"], summary["other_files"]
    strays = f"files that are not results of this job: {len(others)}"
    if failures or summary["is_mixed"]:
        heading = f"failed shards: {len(failures)}. A rerun does only what is not finished"
        lines = [heading, *failures[:10]] if failures else [strays, *others[:10]]
        error = Error("\n".join(lines))
        error.summary = summary
        raise error
    if others:
        warnings.warn(f"{strays}, such as {others[0]}", stacklevel=3)
    if summary["errors"]:
        first = f"; the first is {summary['first_error']}" if summary["first_error"] else ""
        warnings.warn(f"skipped bad records: {summary['errors']}{first}", stacklevel=3)
    return summary


def _paths(inputs: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)


@with_options("tag")
def tag(
    models: Models, inputs: StrPath | Iterable[StrPath], output: StrPath, **options: object
) -> dict[str, Any]:
    """Write files of records out again with their labels and scores, and return the summary.

    The options are those of `sbfc tag`, and so is the resuming of a folder.
    """
    return checked(_native.tag(named(models), _paths(inputs), output, **options))


@with_options("sample")
def sample(
    inputs: StrPath | Iterable[StrPath], output: StrPath, n: int, *, seed: int = 0, **options: Any
) -> int:
    """Write a uniform sample of `n` records in their own format, and return how many it has.

    It is the sample of `sbfc sample`, and the other options are that command's.
    """
    return _native.sample(_paths(inputs), output, n, seed, **options)
