"""Training and tagging on a cluster of two executor processes, on loopback."""

import json

import pyarrow as pa
import pytest
from conftest import made_up, tree, write_jsonl
from pyspark import TaskContext
from pyspark.sql import functions as F

import sbfc
import sbfc.spark


@pytest.fixture(scope="module")
def frame(spark, corpus):
    table = pa.table({"id": range(len(corpus.texts)), "text": corpus.texts, "label": corpus.labels})
    return spark.createDataFrame(table)


def failing_once(frame, witness):
    """The same rows, from a source whose second partition fails on its first try, part-way."""

    def rows(batches):
        task = TaskContext.get()
        for batch in batches:
            yield batch
            if (task.partitionId(), task.attemptNumber()) == (1, 0):
                witness.touch()
                raise RuntimeError("this task is meant to fail once")

    return frame.mapInArrow(rows, frame.schema)


@pytest.mark.parametrize(
    "divide",
    [lambda rows: rows.coalesce(1), lambda rows: rows.repartition(9, "label", F.col("id") % 3)],
    ids=["whole", "uneven and partly empty"],
)
def test_any_partitioning_trains_the_model_of_one_process(frame, model, divide):
    assert sbfc.spark.train(divide(frame)).to_bytes() == model.to_bytes()


def test_a_failed_task_changes_nothing(frame, corpus, tmp_path):
    rows = failing_once(frame.repartition(3), tmp_path / "failed")
    options = {"ngrams": 1, "min_count": 2}
    trained = sbfc.spark.train(rows, weight=F.col("id") % 3, **options)
    weights = [row % 3 for row in range(len(corpus.texts))]
    expected = sbfc.train(corpus.texts, corpus.labels, sample_weight=weights, **options)
    assert (tmp_path / "failed").exists()
    assert trained.to_bytes() == expected.to_bytes()


def test_tagging_loses_and_repeats_no_row(frame, corpus, model, tmp_path):
    gaps = frame.withColumn("text", F.when(F.col("id") % 50 != 0, F.col("text")))
    rows = failing_once(gaps.repartition(3), tmp_path / "failed")
    tagged = sorted(sbfc.spark.tag(rows, {"topic": model}, score="topic.food").collect())
    assert (tmp_path / "failed").exists()
    assert [row.id for row in tagged] == list(range(len(corpus.texts)))
    for row in tagged:
        if row.id % 50 == 0:
            assert row.topic is None
        else:
            assert row.topic[:2] == model.predict(corpus.texts[row.id], scores=True)
            assert row.topic.scores.asDict() == {"food": model.scores(row.text)[1]}


def test_a_filter_on_tags_classifies_once_and_others_go_first(frame, model, capsys):
    tagged = sbfc.spark.tag(frame.repartition(2), {"label": model, "a.b": model}, replace=True)
    assert tagged.columns == ["id", "text", "label", "a.b"]
    tagged.where("label.score > 0.5 and id = 7").explain()
    (_, below) = capsys.readouterr().out.split("ArrowEvalPython")
    assert "Filter" in below or "LocalTableScan" in below


def test_mistakes_are_refused_before_any_job_runs(frame, model):
    with pytest.raises(sbfc.Error, match="counts do not hold them"):
        sbfc.spark.train(frame, method="svm")
    with pytest.raises(sbfc.Error, match="column 'Label' already"):
        sbfc.spark.tag(frame, {"Label": model})
    with pytest.raises(sbfc.Error, match="not a label"):
        sbfc.spark.tag(frame, model, score="golf")


def test_a_folder_is_tagged_and_resumed_as_by_the_command(spark, model_path, command, tmp_path):
    source, ours, theirs = tmp_path / "in", tmp_path / "ours", tmp_path / "theirs"
    for seed in range(5):
        write_jsonl(source / f"{seed % 2}/{seed}.jsonl", made_up(20 * (seed + 1), seed)[0])
    (source / "README.md").write_text("Not a shard")
    (source / "broken.jsonl").write_text('{"text": "goal"}\n{"text": \n')
    words = ["tag", "-m", model_path, source, "--drop=topic==food", "-o"]

    def tag_files():
        return sbfc.spark.tag_files(spark, model_path, source, ours, drop="topic==food", tasks=3)

    with pytest.raises(sbfc.Error, match=r"broken\.jsonl:2") as caught:
        tag_files()
    assert caught.value.summary["shards_done"] == 5
    write_jsonl(source / "broken.jsonl", ["goal"])
    resumed = tag_files()
    assert (resumed["shards_done"], resumed["shards_skipped"], resumed["records"]) == (1, 5, 301)

    expected = json.loads(command(*words, theirs, "--json"))
    assert tree(ours) == tree(theirs)
    for key in ("kept", "ignored_files", "models"):
        assert json.loads(json.dumps(resumed[key])) == expected[key]
