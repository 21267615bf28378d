"""The Python loop that `sbfc tag` replaces: fastText over shards, in one process for each core."""

# mypy: disable-error-code="import-not-found, import-untyped"

import gc
import io
import multiprocessing
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import Any

import fasttext_new
import orjson
import zstandard

from .cache import remove
from .timing import seconds

ZSTD_LEVEL = 1

Models = Mapping[str, Path]
"""Each model, by the name of the field that it adds."""

_BATCH_BYTES = 1 << 20
_START_SECONDS = 120


@contextmanager
def tagger(
    models: Models, shards: Sequence[Path], processes: int
) -> Iterator[Callable[[Path, bool], float]]:
    """A function that tags into a folder, as sidecars or not, and returns the seconds taken."""
    # A forked worker would inherit fastText's thread pool without its threads.
    context = multiprocessing.get_context("spawn")
    ready = context.Barrier(processes + 1)
    with context.Pool(processes, _start, (models, ready)) as pool:
        ready.wait(_START_SECONDS)

        def run(output: Path, sidecar: bool) -> float:
            remove(output)
            output.mkdir()
            job = partial(_tag_shard, models, output, sidecar)
            return seconds(lambda: pool.map(job, shards, chunksize=1))

        yield run


def _start(models: Models, ready: Barrier) -> None:
    gc.disable()
    for model in models.values():
        _predictor(model)
    ready.wait()


@cache
def _predictor(model: Path) -> Callable[..., Any]:
    # The native call: the public wrapper adds a Python loop over the probabilities.
    predict_batch: Callable[..., Any] = fasttext_new.load_model(model).f.predict_batch
    return predict_batch


def _tag_shard(models: Models, output: Path, sidecar: bool, shard: Path) -> None:
    with (
        io.BufferedReader(zstandard.open(shard), _BATCH_BYTES) as source,
        zstandard.open(output / shard.name, "wb", zstandard.ZstdCompressor(ZSTD_LEVEL)) as sink,
    ):
        while lines := source.readlines(_BATCH_BYTES):
            sink.write(b"".join(_tagged(models, lines, sidecar)))


def _tagged(models: Models, lines: list[bytes], sidecar: bool) -> Iterator[bytes]:
    records = list(map(orjson.loads, lines))
    # fastText refuses newlines.
    texts = [record["text"].replace("\n", " ") for record in records]
    rows = [{"id": record["id"]} for record in records] if sidecar else records
    for name, model in models.items():
        # Top 1, no threshold, one thread.
        labels, scores, _ = _predictor(model)(texts, 1, 0.0, 1, "strict")
        for row, (label,), score in zip(rows, labels, memoryview(scores).cast("f"), strict=True):
            row[name] = {"label": label.removeprefix("__label__"), "score": round(score, 6)}
    for row in rows:
        yield orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)
