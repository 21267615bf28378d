"""Tagging a DataFrame on a local cluster, against a fastText pandas UDF."""

import os
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import fasttext_new
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.functions import arrow_udf, pandas_udf

import sbfc.spark

from .. import workloads
from ..cache import cached
from ..fasttext import FastTextNew
from ..options import Options
from ..report import Table
from ..sbfc import DEFAULT_NGRAMS, Sbfc
from ..timing import best_times, seconds

_SETS = ("imdb", "20news")
_WORKERS = 2
_FILES, _FILE_MB = 8, 100
# A new JVM spends its first seconds compiling, which a long job would not notice.
_WARM_UPS = 2
_TAGS = "label string, score double"


def _session() -> SparkSession:
    os.environ.update(
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_HOME=str(Path(pyspark.__file__).parent),
        SPARK_SCALA_VERSION="2.13",
        PYSPARK_PYTHON=sys.executable,
    )
    settings: dict[str, Any] = {
        "spark.master": f"local-cluster[{_WORKERS},1,2048]",
        "spark.executor.memory": "2g",
        "spark.executorEnv.PYTHONPATH": str(Path(__file__).parents[2]),
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.config(map=settings).getOrCreate()


def _documents(name: str) -> Path:
    """Parquet files of a set's test texts that have a kilobyte or more."""

    def write(folder: Path) -> None:
        texts = [
            text for text in workloads.lines_of(workloads.test_text(name)) if len(text) >= 1000
        ]
        table = pa.table({"text": texts * round(_FILE_MB * workloads.MB / sum(map(len, texts)))})
        folder.mkdir()
        for number in range(_FILES):
            pq.write_table(table, folder / f"{number}.parquet", use_dictionary=False)

    return cached(f"workloads/{name}.documents", write)


@cache
def _fasttext(path: Path) -> Any:
    return fasttext_new.load_model(path).f


def _with_fasttext(frame: DataFrame, path: Path) -> DataFrame:
    """The quickest way that it has: a model kept in each worker, and one native call a batch."""

    def tags(texts: pd.Series) -> pd.DataFrame:
        lines = [text.replace("\n", " ") for text in texts.tolist()]
        labels, scores, _ = _fasttext(path).predict_batch(lines, 1, 0.0, 1, "strict")
        scores = memoryview(scores).cast("f").tolist()
        return pd.DataFrame({"label": [label for (label,) in labels], "score": scores})

    udf: Callable[..., Any] = pandas_udf
    return frame.withColumn("sbfc", udf(tags, _TAGS)("text"))


def _with_nothing(frame: DataFrame) -> DataFrame:
    """What Spark itself takes to read the texts and send them to Python."""

    def tags(texts: pa.Array) -> pa.Array:
        columns = pa.repeat("x", len(texts)), pa.repeat(1.0, len(texts))
        return pa.StructArray.from_arrays(columns, ["label", "score"])

    udf: Callable[..., Any] = arrow_udf
    return frame.withColumn("sbfc", udf(tags, _TAGS)("text"))


def _count_labels(tagged: DataFrame, expected: int) -> None:
    # A new query each time, or Spark would reuse the last one's results.
    if tagged.agg(F.count("sbfc.label")).collect()[0][0] != expected:
        raise SystemExit("some rows got no label")


def tagging(options: Options) -> Table:
    """Both tools on the same documents, and Spark with no classifier at all."""
    runs = options.runs
    rate = "{:,.0f}"
    table = Table(
        "Tagging a DataFrame",
        f"MB/s of {_FILES * _FILE_MB} MB of text from Parquet, with {_WORKERS} executors of one "
        f"core, best of {runs}.",
        {"sbfc": rate, "fasttext-new": rate, "no classifier": rate, "sbfc / fastText": "{:.1f}x"},
    )
    spark = _session()
    for name in _SETS:
        frame = spark.read.parquet(str(_documents(name)))
        rows, size = frame.agg(F.count("text"), F.sum(F.octet_length("text"))).collect()[0]
        ways = [
            sbfc.spark.tag(frame, sbfc.load(Sbfc().model(name))),
            _with_fasttext(frame, FastTextNew().model(name, DEFAULT_NGRAMS)),
            _with_nothing(frame),
        ]
        timers = {
            way: partial(seconds, partial(_count_labels, tagged, rows))
            for way, tagged in enumerate(ways)
        }
        for _ in range(_WARM_UPS):
            _count_labels(ways[-1], rows)
        ours, theirs, floor = (size / workloads.MB / it for it in best_times(timers, runs).values())
        table.add(name, ours, theirs, floor, ours / theirs)
    spark.stop()
    return table
