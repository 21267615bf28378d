"""Training and tagging on a Spark cluster, every machine of which has sbfc installed.

It keeps to what Spark 3.5 and Spark Connect have: data frames, and no RDD.
"""

import atexit
import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas import functions as udfs
from pyspark.sql.pandas.types import from_arrow_type

from . import _native
from ._native import Counts, Error, Model, SpreadJob
from ._tagging import Models, StrPath, checked, local, named

__all__ = ["count", "tag", "tag_files", "train"]

# A partition is counted this much at a time, so that it need not fit in a worker's memory.
_SLAB_BYTES = 256 << 20
# The most sums at each level of the tree that adds counts up.
_LEVELS = (256, 32, 4)
_TAGS = "__sbfc_tags__"
_FIT_OPTIONS = ("method", "min_count", "max_size", "multi_label", "balance", "spelling")


def _threads(spark: SparkSession) -> int:
    return int(spark.conf.get("spark.task.cpus", None) or 1)


def _sum(parts: Iterable[Counts]) -> Counts | None:
    total = None
    for part in parts:
        total = part if total is None else total + part
    return total


def _as_row(counts: Counts | None) -> Iterator[pa.RecordBatch]:
    if counts is not None:
        yield pa.RecordBatch.from_pydict({"counts": [counts.to_bytes()]})


def _add_rows(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    cells = (cell for batch in batches for cell in batch.column("counts"))
    return _as_row(_sum(Counts.from_bytes(cell.as_py()) for cell in cells))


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
    *,
    target: str | Column | None = None,
    **options: Any,
) -> Counts:
    """Count each partition, and add the counts in a tree. The options are those of `sbfc.count`."""
    if target is not None:
        label, options["target_field"] = target, "targets"
    nothing = _native.count([], [], **options)
    options = {"threads": _threads(frame.sparkSession), **options}

    def count_slab(slab: pa.Table) -> Counts:
        # Before pyarrow 16, only a single array can be handed to other libraries.
        texts, labels, *weights = (column.combine_chunks() for column in slab.columns)
        sample_weight = weights[0].to_numpy(zero_copy_only=False) if weights else None
        return _native.count(texts, labels, sample_weight=sample_weight, **options)

    def count_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return _as_row(_sum(map(count_slab, _slabs(batches))))

    columns = frame.select(text, label, *([] if weight is None else [weight]))
    columns = columns.toDF(*["text", "label", "weight"][: len(columns.columns)])
    sums = columns.mapInArrow(count_partition, "counts binary")
    for width in _LEVELS:
        sums = sums.withColumn("node", F.spark_partition_id() % width).repartition("node")
        sums = sums.mapInArrow(_add_rows, "counts binary")
    return _sum(Counts.from_bytes(bytes(row.counts)) for row in sums.collect()) or nothing


def train(
    frame: DataFrame,
    text: str | Column = "text",
    label: str | Column = "label",
    weight: str | Column | None = None,
    *,
    target: str | Column | None = None,
    **options: Any,
) -> Model:
    """Count on the cluster, and fit on the driver the model that one process would train.

    With `target` in place of `label`, the model predicts that number. The options are those of
    `sbfc.train`.
    """
    if target is not None:
        label, options["target_field"] = target, "targets"
    # A wrong option must not wait to be found until the whole corpus has been counted.
    _native.train(_native.count(["a", "b"] * 2, [0, 1] * 2, **_counting(options)), **options)
    return _native.train(count(frame, text, label, weight, **_counting(options)), **options)


def _counting(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in _FIT_OPTIONS}


@cache
def _outbox(owner: object) -> Path:
    """Spark serves added files from where they lie, for as long as the application runs."""
    folder = tempfile.mkdtemp(prefix="sbfc-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _ship(spark: SparkSession, model: Model) -> str:
    """Send a model to each executor once, and return the name that `_shipped` knows it by."""
    is_connect = type(spark).__module__.startswith("pyspark.sql.connect")
    name = f"{hashlib.sha256(model.to_bytes()).hexdigest()[:32]}.sbfc"
    path = _outbox(spark if is_connect else spark.sparkContext) / name
    if not path.exists():
        model.save(path)
        try:
            if is_connect:
                spark.addArtifacts(str(path), file=True)
            else:
                spark.sparkContext.addFile(str(path))
        except BaseException:
            path.unlink()
            raise
    return name


@lru_cache(maxsize=32)
def _shipped(name: str) -> Model:
    """Each worker process maps the file once, and those of one machine share its pages."""
    # Spark Connect's client has no such class, and needs none.
    from pyspark import SparkFiles

    return _native.load(SparkFiles.get(name))


def _udf(function: Callable[[pa.Array], pa.Array], kind: pa.DataType) -> Callable[..., Column]:
    """A UDF that gives a struct for each value, and works on batches."""

    def sbfc_tag(values: pd.Series) -> pd.DataFrame:
        return pa.RecordBatch.from_struct_array(function(pa.Array.from_pandas(values))).to_pandas()

    # Before Spark 4.1, batches reach Python only through pandas.
    has_arrow = hasattr(udfs, "arrow_udf")
    wrap: Callable[..., Callable[..., Column]] = udfs.arrow_udf if has_arrow else udfs.pandas_udf
    return wrap(function if has_arrow else sbfc_tag, from_arrow_type(kind))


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
    kind = pa.array(_native.tag_texts(pairs, [], **options)).type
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
    files = [(name, _ship(spark, model)) for name, model in pairs]

    def sbfc_tag(texts: pa.Array) -> pa.Array:
        own = [(name, _shipped(file)) for name, file in files]
        return pa.array(_native.tag_texts(own, texts, **options))

    # Spark copies a plain UDF into any later filter on its result, and so classifies twice. It does
    # not look into a generator, which still lets filters on other columns reach the source.
    rows = frame.withColumn(_TAGS, F.explode(F.array(_udf(sbfc_tag, kind)(text))))
    if keep or drop:
        rows = rows.where(found["kept"])
    return rows.withColumns(columns).drop(_TAGS)


def _cores(spark: SparkSession) -> int:
    """The default parallelism, which is how many partitions a range has."""
    return spark.range(1 << 16).select(F.spark_partition_id()).distinct().count()


def tag_files(
    spark: SparkSession,
    models: Models,
    folder: StrPath,
    output: StrPath,
    *,
    tasks: int | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Do the job of `sbfc.tag` on a folder that every machine can reach, and return the summary.

    The folders are URLs, or are mounted everywhere. Spark only hands out the shards' names, in
    `tasks` shares. The files and the markers are those of `sbfc tag`, so either can resume what the
    other began.
    """
    pairs, paths = named(models), (local(folder), local(output))
    if options.get("rejects") is not None:
        options["rejects"] = local(options["rejects"])
    options = {"threads": _threads(spark), **options}
    job = SpreadJob(pairs, *paths, **options)
    # The driver finds the cuts and writes the report.
    options |= {**dict(job.fixed_rules()), "report": None}
    shards = job.shards()
    files = [(name, _ship(spark, model)) for name, model in pairs]
    count = max(1, min(len(shards), tasks or 4 * _cores(spark)))

    def tag_shares(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        own = SpreadJob([(name, _shipped(file)) for name, file in files], *paths, **options)
        # The shards come largest first, so dealing them out in turn gives even shares.
        for first in (first for batch in batches for first in batch.column("id").to_pylist()):
            yield pa.RecordBatch.from_pydict({"part": [own.tag(shards[first::count])]})

    parts = spark.range(0, count, 1, count).mapInArrow(tag_shares, "part string").collect()
    return checked(job.summary([row.part for row in parts]))
