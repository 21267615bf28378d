import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Protocol, Self, TypeAlias, TypedDict, Unpack, final, overload

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "VERSION",
    "Counts",
    "Error",
    "Model",
    "Predictions",
    "SpreadJob",
    "count",
    "keywords",
    "load",
    "run_command",
    "sample",
    "tag",
    "tag_texts",
    "train",
]

class _ArrowArray(Protocol):
    def __arrow_c_array__(self, requested_schema: Any = None) -> tuple[Any, Any]: ...

class _ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...

class _SparseMatrix(Protocol):
    def tocsr(self) -> Any: ...

_Path: TypeAlias = str | os.PathLike[str]
_Column: TypeAlias = Iterable[Any] | _ArrowArray | _ArrowStream | _SparseMatrix
_Records: TypeAlias = _Column | _Path | Counts

class _RunOptions(TypedDict, total=False):
    threads: int | None
    on_error: str | None
    format: str | None
    text_field: str | int | Sequence[str | int] | None
    encoding: str | None
    delimiter: str | None
    header: bool | None
    quoting: bool | None
    ignore_values: bool | None
    bitmap_field: str | None

class _LabelOptions(_RunOptions, total=False):
    label_field: str | int | Sequence[str | int] | None
    target_field: str | int | None
    label_separator: str | None
    label_folders: str | Sequence[str] | None
    negatives: bool | None

class _CountOptions(_LabelOptions, total=False):
    weight_field: str | int | None
    max_memory: int | str | None
    ngrams: int | None
    chars: int | None

class _TrainOptions(_CountOptions, total=False):
    method: str | None
    min_count: int | None
    max_size: int | str | None
    multi_label: bool | None
    balance: bool | None
    vectors: _Path | None
    spelling: bool | None

VERSION: str

class Error(ValueError):
    summary: dict[str, Any]

@final
class Model:
    @property
    def labels(self) -> list[str]: ...
    @property
    def is_numeric(self) -> bool: ...
    # What each record gets depends on the model, which may have several labels to a record.
    @overload
    def predict(
        self,
        data: list[Any] | tuple[Any, ...] | os.PathLike[str],
        k: int | None = None,
        *,
        threshold: float | None = None,
        scores: bool = False,
        **options: Unpack[_RunOptions],
    ) -> list[Any]: ...
    @overload
    def predict(
        self,
        data: str | _Column | None,
        k: int | None = None,
        *,
        threshold: float | None = None,
        scores: bool = False,
        **options: Unpack[_RunOptions],
    ) -> Any: ...
    @overload
    def scores(
        self,
        data: _Column | _Path | None,
        *,
        named: Literal[False] = False,
        **options: Unpack[_RunOptions],
    ) -> NDArray[np.float64]: ...
    @overload
    def scores(
        self, data: _Column | _Path | None, *, named: bool, **options: Unpack[_RunOptions]
    ) -> Any: ...
    def explain(self, data: _Column | _Path | None, **options: Unpack[_RunOptions]) -> Any: ...
    def evaluate(
        self, data: _Column | _Path, labels: _Column | None = None, **options: Unpack[_LabelOptions]
    ) -> dict[str, Any]: ...
    def mistakes(
        self,
        data: _Column | _Path,
        labels: _Column | None = None,
        *,
        id_field: str | None = None,
        held_out: bool | None = None,
        **options: Unpack[_LabelOptions],
    ) -> list[dict[str, Any]]: ...
    def describe(self) -> dict[str, Any]: ...
    def save(self, path: _Path) -> None: ...
    def to_bytes(self) -> bytes: ...
    @classmethod
    def from_bytes(cls, data: bytes | bytearray) -> Self: ...
    def _scores(
        self, data: _Column, priors: bool = True, **options: Unpack[_RunOptions]
    ) -> tuple[NDArray[np.float64], list[bool]]: ...

@final
class Counts:
    @property
    def records(self) -> int: ...
    @property
    def labels(self) -> list[str]: ...
    @classmethod
    def load(cls, path: _Path) -> Self: ...
    def save(self, path: _Path) -> None: ...
    def to_bytes(self) -> bytes: ...
    @classmethod
    def from_bytes(cls, data: bytes | bytearray) -> Self: ...
    def __add__(self, other: Counts, /) -> Counts: ...
    def __radd__(self, other: int, /) -> Counts: ...

@final
class Predictions:
    @property
    def is_flat(self) -> bool: ...
    @property
    def is_numeric(self) -> bool: ...
    def to_list(self) -> list[Any]: ...
    def __arrow_c_array__(self, requested_schema: Any = None) -> tuple[Any, Any]: ...

@final
class SpreadJob:
    def __new__(
        cls, models: Sequence[tuple[str, Model]], folder: _Path, output: _Path, **options: object
    ) -> Self: ...
    def fixed_rules(self) -> list[tuple[str, list[str]]]: ...
    def shards(self) -> list[str]: ...
    def tag(self, shards: Sequence[_Path]) -> str: ...
    def summary(self, parts: Sequence[str]) -> dict[str, Any]: ...

def load(path: _Path) -> Model: ...
def train(
    data: _Records,
    labels: _Column | None = None,
    *,
    sample_weight: Iterable[float] | None = None,
    **options: Unpack[_TrainOptions],
) -> Model: ...
def count(
    data: _Records,
    labels: _Column | None = None,
    *,
    sample_weight: Iterable[float] | None = None,
    **options: Unpack[_CountOptions],
) -> Counts: ...
def tag(
    models: Sequence[tuple[str, Model]], inputs: Sequence[_Path], output: _Path, **options: object
) -> dict[str, Any]: ...
def tag_texts(models: Sequence[tuple[str, Model]], texts: _Column, **options: object) -> Any: ...
def sample(
    inputs: Sequence[_Path], output: _Path, n: int, seed: int, **options: Unpack[_RunOptions]
) -> int: ...
def keywords(command: str) -> list[tuple[str, str | None, str]]: ...
def run_command(arguments: Sequence[str]) -> int: ...
