"""URLs in Python and on Spark, against the S3 server that SBFC_MINIO names."""

import multiprocessing
import os
import sys
from pathlib import Path

import pyarrow as pa
import pytest

import sbfc
import sbfc.spark

sys.path.append(str(Path(__file__).parents[2] / "benches"))
from suite import loopback

pytestmark = pytest.mark.skipif("SBFC_MINIO" not in os.environ, reason="SBFC_MINIO is not set")


@pytest.fixture(scope="module", autouse=True)
def settings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("minio")
    (folder / "data/corpus").mkdir(parents=True)
    with (
        loopback.minio(os.environ["SBFC_MINIO"], folder) as port,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.delenv("AWS_ENDPOINT_URL_S3", raising=False)
        for name, value in loopback.settings(port).items():
            patch.setenv(name, value)
        yield loopback.settings(port)


def labels_of(url):
    return sbfc.load(url).labels


def test_calls_take_urls(model, corpus, monkeypatch):
    model.save("s3://corpus/m.sbfc")
    summary = sbfc.tag("s3://corpus/m.sbfc", corpus.path, "s3://corpus/tagged/")
    assert list(summary["models"]) == ["m"]
    assert model.predict(Path("s3://corpus/tagged")) == model.predict(corpus.texts)
    sbfc.count("s3://corpus/tagged").save(Path("s3://corpus/0.counts"))
    assert sbfc.train(["s3://corpus/0.counts"]).to_bytes() == model.to_bytes()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(labels_of, ["s3://corpus/m.sbfc"]) == model.labels

    with pytest.raises(FileNotFoundError):
        sbfc.load("s3://corpus/absent.sbfc")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another")
    with pytest.raises(PermissionError):
        sbfc.load("s3://corpus/m.sbfc")


def test_spark_tags_a_bucket(spark, model, corpus, settings, monkeypatch):
    context = spark.sparkContext
    monkeypatch.setattr(context, "environment", context.environment | settings)
    # Without the endpoint and its keys, a task would go looking for a real store.
    seen = spark.range(0, 2, 1, 2).mapInArrow(
        lambda _: [pa.record_batch({"url": [os.environ["AWS_ENDPOINT_URL"]]})], "url string"
    )
    assert {row.url for row in seen.collect()} == {settings["AWS_ENDPOINT_URL"]}
    for number in range(3):
        sbfc.tag({"old": model}, corpus.path, f"s3://corpus/in/{number}.jsonl")

    summary = sbfc.spark.tag_files(spark, model, "s3://corpus/in", "s3://corpus/out")
    assert (summary["shards_done"], summary["records"]) == (3, 3 * len(corpus.texts))
    assert sbfc.tag(model, "s3://corpus/in", "s3://corpus/out")["shards_skipped"] == 3
