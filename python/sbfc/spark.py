"""Training and tagging on a Spark cluster, every machine of which has sbfc installed."""

import atexit
import hashlib
import math
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark import SparkContext, SparkFiles
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.functions import arrow_udf
from pyspark.sql.pandas.types import from_arrow_type

from . import _native
from ._native import Counts, Error, Model, SpreadJob
from ._tagging import Models, StrPath, checked, local, named

__all__ = ["count", "tag", "tag_files", "train"]

# A partition is counted this much at a time, so that it need not fit in a worker's memory.
_SLAB_BYTES = 256 << 20
# About how many counts each node of the tree adds up.
_BRANCHES = 4
_TAGS = "__sbfc_tags__"
_FIT_OPTIONS = ("method", "min_count", "max_size", "multi_label", "balance")


def _threads(spark: SparkSession) -> int:
    return int(spark.sparkContext.getConf().get("spark.task.cpus", "1"))


def _add(one: Counts | None, other: Counts | None) -> Counts | None:
    return one + other if one is not None and other is not None else one or other


def _slabs(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        size += batch.nbytes
        if size >= _SLAB_BYTES:
            yield pa.Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)


def count(
    frame: DataFrame,
    text: str | Column = "text",
    label: str | Column = "label",
    weight: str | Column | None = None,
    **options: Any,
) -> Counts:
    """Count each partition, and add the counts in a tree. The options are those of `sbfc.count`."""
    nothing = _native.count([], [], **options)
    options = {"threads": _threads(frame.sparkSession), **options}

    def count_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        total = None
        for slab in _slabs(batches):
            texts, labels, *weights = slab.columns
            sample_weight = weights[0].to_numpy() if weights else None
            total = _add(
                total, _native.count(texts, labels, sample_weight=sample_weight, **options)
            )
        if total is not None:
            yield pa.record_batch({"counts": [total.to_bytes()]})

    columns = frame.select(text, label, *([] if weight is None else [weight]))
    columns = columns.toDF(*["text", "label", "weight"][: len(columns.columns)])
    files = columns.mapInArrow(count_partition, "counts binary").rdd
    depth = max(2, math.ceil(math.log(max(1, files.getNumPartitions()), _BRANCHES)))
    counts = files.map(lambda row: Counts.from_bytes(row.counts))
    return counts.treeAggregate(None, _add, _add, depth) or nothing


def train(
    frame: DataFrame,
    text: str | Column = "text",
    label: str | Column = "label",
    weight: str | Column | None = None,
    **options: Any,
) -> Model:
    """Count on the cluster, and fit on the driver the model that one process would train.

    The options are those of `sbfc.train`.
    """
    # A wrong option must not wait to be found until the whole corpus has been counted.
    _native.train(_native.count(["a", "b"] * 2, ["a", "b"] * 2, **_counting(options)), **options)
    return _native.train(count(frame, text, label, weight, **_counting(options)), **options)


def _counting(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in _FIT_OPTIONS}


@cache
def _outbox(context: SparkContext) -> Path:
    """Spark serves added files from where they lie, for as long as the application runs."""
    folder = tempfile.mkdtemp(prefix="sbfc-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _ship(context: SparkContext, model: Model) -> str:
    """Send a model to each executor once, and return the name that `_shipped` knows it by."""
    contents = model.to_bytes()
    path = _outbox(context) / f"{hashlib.sha256(contents).hexdigest()[:32]}.sbfc"
    if not path.exists():
        model.save(path)
        context.addFile(str(path))
    return path.name


@lru_cache(maxsize=32)
def _shipped(name: str) -> Model:
    """Each worker process maps the file once, and those of one machine share its pages."""
    return _native.load(SparkFiles.get(name))


def tag(
    frame: DataFrame,
    models: Models,
    text: str | Column = "text",
    *,
    score: str | Sequence[str] = (),
    all_scores: bool = False,
    k: int | None = None,
    logits: bool = False,
    spans: str | None = None,
    drop_spans: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    drop: str | Sequence[str] = (),
    replace: bool = False,
) -> DataFrame:
    """Add a struct column for each model, as `sbfc tag` does in Parquet. A null text gets a null.

    The options are those of the command. Rules test the models' results, and take no percentiles.
    `drop_spans` rewrites the column `text`, which must then be given by name.
    """
    pairs, spark = named(models), frame.sparkSession
    options: dict[str, Any] = {"score": score, "all_scores": all_scores, "k": k}
    options |= {"logits": logits, "spans": spans, "drop_spans": drop_spans}
    options |= {"keep": keep, "drop": drop, "threads": _threads(spark)}
    kind = from_arrow_type(pa.array(_native.tag_texts(pairs, [], **options)).type)
    taken = {column.lower() for column in frame.columns}
    for name, _ in pairs:
        if name.lower() in taken and not replace:
            raise Error(
                f"there is a column {name!r} already. Rename the model, or add replace=True"
            )
    found = F.col(_TAGS)
    columns = {name: found["tags"][name] for name, _ in pairs}
    if drop_spans:
        if not isinstance(text, str) or text.lower() not in taken:
            raise Error("drop_spans needs `text` to be the name of a top-level column")
        columns = {text: found["text"], **columns}
    files = [(name, _ship(spark.sparkContext, model)) for name, model in pairs]

    def sbfc_tag(texts: pa.Array) -> pa.Array:
        own = [(name, _shipped(file)) for name, file in files]
        return pa.array(_native.tag_texts(own, texts, **options))

    udf: Callable[..., Callable[[str | Column], Column]] = arrow_udf
    # Spark copies a plain UDF into any later filter on its result, and so classifies twice. It does
    # not look into a generator, which still lets filters on other columns reach the source.
    rows = frame.withColumn(_TAGS, F.explode(F.array(udf(sbfc_tag, kind)(text))))
    if keep or drop:
        rows = rows.where(found["kept"])
    return rows.withColumns(columns).drop(_TAGS)


def tag_files(
    spark: SparkSession,
    models: Models,
    folder: StrPath,
    output: StrPath,
    *,
    tasks: int | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Do the job of `sbfc.tag` on a folder that every machine has mounted, and return the summary.

    Spark only hands out the shards' paths, in `tasks` shares. The files and the markers are those
    of `sbfc tag`, so either can resume what the other began.
    """
    context, pairs, paths = spark.sparkContext, named(models), (local(folder), local(output))
    options = {"threads": _threads(spark), **options}
    if options.get("rejects") is not None:
        options["rejects"] = local(options["rejects"])
    job = SpreadJob(pairs, *paths, **options)
    # The driver finds the cuts and writes the report.
    options |= {**dict(job.fixed_rules()), "report": None}
    shards = job.shards()
    files = [(name, _ship(context, model)) for name, model in pairs]

    def tag_share(share: list[str]) -> str:
        own = [(name, _shipped(file)) for name, file in files]
        return SpreadJob(own, *paths, **options).tag(share)

    # The shards come largest first, so dealing them out in turn gives even shares.
    count = max(1, min(len(shards), tasks or 4 * context.defaultParallelism))
    shares = context.parallelize([shards[first::count] for first in range(count)], count)
    return checked(job.summary(shares.map(tag_share).collect()))
