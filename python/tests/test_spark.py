"""Training and tagging on a cluster of two executor processes, on loopback.

`.ci/run` runs them again through Spark Connect, and on Spark 3.5.
"""

import json
from pathlib import Path

import pytest
from conftest import made_up, tree, write_jsonl
from pyspark import TaskContext
from pyspark.sql import functions as F

import sbfc
import sbfc.spark


@pytest.fixture(scope="module")
def frame(spark, corpus):
    rows = list(zip(range(len(corpus.texts)), corpus.texts, corpus.labels, strict=True))
    return spark.createDataFrame(rows, "id long, text string, label string")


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


def as_floats(value):
    """JSON's scores, which have six decimals, to compare with Spark's."""
    if isinstance(value, dict):
        return {key: as_floats(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [as_floats(item) for item in value]
    return pytest.approx(value, abs=1e-5) if isinstance(value, float) else value


@pytest.mark.parametrize(
    "options",
    [
        {"all_scores": True, "k": 2, "logits": True},
        {"spans": "line", "drop_spans": "topic==food", "keep": "length>=0"},
    ],
    ids=["scores", "spans"],
)
def test_every_kind_of_model_gives_the_results_of_files(spark, frame, model, tmp_path, options):
    lengths = sbfc.spark.train(frame, target=F.length("text") / 10)
    assert lengths.is_numeric
    fasttext = Path(__file__).parents[2] / "fixtures/fasttext/languages.ftz"
    models = {"topic": model, "length": lengths, "language": fasttext}
    texts = ["goal match 🏆\r\nsoup bread\n\nrain", "", "cheese", *made_up(20, 3)[0]]
    rows = spark.createDataFrame([(text,) for text in texts], "text string").coalesce(1)
    tagged = sbfc.spark.tag(rows, models, **options).collect()

    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"text": it}) + "\n" for it in texts))
    sbfc.tag(models, tmp_path / "in.jsonl", tmp_path / "out.jsonl", **options)
    expected = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert expected
    assert [row.asDict(recursive=True) for row in tagged] == as_floats(expected)


def test_a_percentile_is_one_cut_for_all_tasks(spark, model, tmp_path):
    for seed in range(4):
        write_jsonl(tmp_path / f"in/{seed}.jsonl", made_up(100, seed)[0])
    models, rule = {"topic": model}, {"keep": "topic.sport>=p90"}
    ours = sbfc.spark.tag_files(spark, models, tmp_path / "in", tmp_path / "ours", **rule)
    theirs = sbfc.tag(models, tmp_path / "in", tmp_path / "theirs", **rule)
    assert ours["cuts"] == theirs["cuts"] != []
    assert 36 <= ours["kept"] <= 44
    assert tree(tmp_path / "ours") == tree(tmp_path / "theirs")
