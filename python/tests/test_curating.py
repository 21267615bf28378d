"""Spans, percentiles, reports and samples, from Python, Spark and datatrove."""

import json

import pyarrow as pa
import pytest
from conftest import made_up, tree, write_jsonl
from datatrove.data import Document

import sbfc
import sbfc.spark
from sbfc.datatrove import SbfcTagger

CLEANING = {"spans": "line", "drop_spans": "topic==food", "k": 2, "logits": True}


@pytest.fixture
def shards(tmp_path):
    for seed in range(3):
        write_jsonl(tmp_path / f"in/{seed}.jsonl", made_up(100, seed)[0])
    return tmp_path / "in"


def rounded(value):
    """Files have six decimals, and columns all of them."""
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 6))


def tagged_by_files(model_path, shards, **options):
    output = shards.parent / "one.jsonl"
    sbfc.tag(model_path, shards / "0.jsonl", output, **options)
    return [json.loads(line) for line in output.read_text().splitlines()]


def test_python_and_spark_write_what_the_command_does(spark, model_path, command, shards):
    here, rule = shards.parent, "topic.sport>=p75"
    words = ["--spans=line", "--drop-spans=topic==food", "-k2", "--logits", f"--keep={rule}"]
    words += ["-o", here / "command", "--report", here / "command.html", "--json"]
    expected = json.loads(command("tag", "-m", model_path, shards, *words))
    assert abs(expected["kept"] - expected["cuts"][0]["sample_size"] / 4) < 2

    def on_spark(*arguments, **options):
        return sbfc.spark.tag_files(spark, *arguments, **options)

    for name, tag in {"python": sbfc.tag, "spark": on_spark}.items():
        report = here / f"{name}.html"
        summary = tag(model_path, shards, here / name, keep=rule, report=report, **CLEANING)
        assert summary["cuts"] == expected["cuts"]
        assert tree(here / name) == tree(here / "command")
        assert report.read_text() == (here / "command.html").read_text()
        with pytest.raises(sbfc.Error, match="inside the input tree"):
            tag(model_path, shards, here / name, report=shards / "page.html")
        with pytest.raises(sbfc.Error, match="also an input"):
            tag(model_path, shards, here / name, report=model_path)


def test_a_data_frame_is_cleaned_and_filtered_as_a_file_is(spark, model_path, shards):
    options = {**CLEANING, "drop": "topic==weather"}
    expected = tagged_by_files(model_path, shards, **options)
    texts = [*made_up(100, 0)[0], None]
    frame = spark.createDataFrame(pa.table({"id": list(map(str, range(101))), "text": texts}))
    rows = sbfc.spark.tag(frame, model_path, **options).collect()
    *found, null = sorted(
        (row.asDict(recursive=True) for row in rows), key=lambda it: int(it["id"])
    )
    assert rounded(found) == expected
    assert null == {"id": "100", "text": None, "topic": None}
    with pytest.raises(sbfc.Error, match="whole corpus"):
        sbfc.spark.tag(frame, model_path, keep="topic.sport>=p90")


def test_a_datatrove_step_does_the_same(model_path, shards):
    options = {**CLEANING, "keep": "logit(topic.sport)>0"}
    documents = [Document(text, str(n)) for n, text in enumerate(made_up(100, 0)[0])]
    kept = SbfcTagger(model_path, batch_size=30, **options).run(documents)
    found = [{"id": it.id, "text": it.text, **it.metadata} for it in kept]
    assert found and rounded(found) == tagged_by_files(model_path, shards, **options)


def test_a_sample_is_the_commands(command, shards, tmp_path):
    assert sbfc.sample(shards, tmp_path / "few.jsonl", 20, seed=3) == 20
    command("sample", shards, "-n", "20", "--seed", "3", "-o", tmp_path / "same.jsonl")
    assert (tmp_path / "few.jsonl").read_bytes() == (tmp_path / "same.jsonl").read_bytes()
    assert sbfc.sample(shards, tmp_path / "all.jsonl", 1000) == 300
