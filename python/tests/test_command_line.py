"""Python and the command line give the same models and the same answers."""

import json
import signal
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import made_up, tree, write_jsonl

import sbfc


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, []),
        ({"ngrams": 1, "chars": 4, "min_count": 2}, ["--ngrams=1", "--chars=4", "--min-count=2"]),
        ({"max_size": "20KB", "balance": True}, ["--max-size=20KB", "--balance"]),
        ({"multi_label": True, "balance": False, "threads": 3}, ["--multi-label"]),
        ({"max_memory": "256MiB", "ngrams": None}, []),
        *(({"method": name}, ["--method", name]) for name in ("svm", "nb", "knn", "sbfc")),
    ],
)
def test_models_have_the_same_bytes(corpus, command, tmp_path, options, flags):
    command("train", corpus.path, "-o", tmp_path / "model", *flags)
    expected = (tmp_path / "model").read_bytes()
    arrow = pa.chunked_array([corpus.texts[:7], [], corpus.texts[7:]]), pa.array(corpus.labels)
    for data in ((corpus.texts, corpus.labels), arrow, (corpus.path,), (str(corpus.path),)):
        assert sbfc.train(*data, **options).to_bytes() == expected


@pytest.mark.parametrize(
    "labels", [[1, 0], [True, False], [2.0, 0.5], [["a", "b"], ["__label__b"]]]
)
def test_labels_of_any_type_are_spelled_as_in_a_file(corpus, command, tmp_path, labels):
    labels = [labels[label == "sport"] for label in corpus.labels]
    command("train", write_jsonl(tmp_path / "a.jsonl", corpus.texts, labels), "-o", tmp_path / "m")
    for column in (labels, pa.array(labels)):
        assert sbfc.train(corpus.texts, column).to_bytes() == (tmp_path / "m").read_bytes()


def test_weights_are_those_of_a_file(corpus, model, command, tmp_path):
    weights = [(0, 0.25, 1, 3)[row % 4] for row in range(len(corpus.texts))]
    rows = zip(corpus.texts, corpus.labels, weights, strict=True)
    lines = (json.dumps({"text": text, "label": label, "w": w}) + "\n" for text, label, w in rows)
    (tmp_path / "a.jsonl").write_text("".join(lines))
    command("train", tmp_path / "a.jsonl", "--weight-field=w", "-o", tmp_path / "m")
    weighted = sbfc.train(corpus.texts, corpus.labels, sample_weight=weights)
    assert weighted.to_bytes() == (tmp_path / "m").read_bytes() != model.to_bytes()

    columns = {"text": corpus.texts, "label": corpus.labels, "w": weights}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert sbfc.train(tmp_path / "a.parquet", weight_field="w").to_bytes() == weighted.to_bytes()
    pq.write_table(pa.table(columns | {"w": [1, None, *weights[2:]]}), tmp_path / "a.parquet")
    with pytest.raises(sbfc.Error, match="parquet:2: the weight is missing"):
        sbfc.train(tmp_path / "a.parquet", weight_field="w")


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("k", [None, 2])
@pytest.mark.parametrize("threshold", [None, 0.3, 0.9])
def test_predictions_are_the_same(corpus, command, tmp_path, multi_label, k, threshold):
    model = sbfc.train(corpus.texts, corpus.labels, multi_label=multi_label)
    model.save(tmp_path / "m")
    texts = [*made_up(300, seed=2)[0], "", "unheard-of", "__label__food goal"]
    path = write_jsonl(tmp_path / "texts.jsonl", texts)
    flags = [f"-k{k}"] * bool(k) + [f"--threshold={threshold}"] * bool(threshold)
    expected = command("predict", tmp_path / "m", path, "--scores", *flags).split("\n")[:-1]

    options = {"k": k, "threshold": threshold, "scores": True}
    found = model.predict(texts, **options)
    assert found == model.predict(path, **options) == [model.predict(t, **options) for t in texts]
    lists = found if k or multi_label else [[pair] if pair else [] for pair in found]
    for pairs, line in zip(lists, expected, strict=True):
        cells = line.split("\t") if line else []
        assert [label for label, _ in pairs] == cells[::2]
        assert [score for _, score in pairs] == pytest.approx(
            list(map(float, cells[1::2])), abs=1e-6
        )


def test_reports_are_the_same(corpus, model, model_path, command):
    def as_json(value):
        return json.loads(json.dumps(value))

    metrics = json.loads(command("eval", model_path, corpus.path, "--json"))
    assert as_json(model.evaluate(corpus.texts, corpus.labels)) == metrics
    assert as_json(model.evaluate(corpus.path)) == metrics
    explained = command("explain", model_path, corpus.path, "--json").splitlines()
    assert model.explain(corpus.texts) == list(map(json.loads, explained))
    assert model.explain(corpus.texts[0]) == json.loads(explained[0])


def test_counts_are_the_same(corpus, command, tmp_path):
    command("count", corpus.path, "-o", tmp_path / "counts")
    assert sbfc.count(corpus.texts, corpus.labels).to_bytes() == (tmp_path / "counts").read_bytes()


def test_tagging_is_the_same_and_resumes_the_commands_work(model_path, command, tmp_path):
    for seed in range(3):
        write_jsonl(tmp_path / f"in/{seed}.jsonl", made_up(50, seed)[0])
    flags = ["--keep=topic.sport>=0.5", "--score=food", "--sidecar"]
    command("tag", "-m", model_path, tmp_path / "in", "-o", tmp_path / "theirs", *flags)
    options = {"keep": "topic.sport>=0.5", "score": ["food"], "sidecar": True, "split": False}
    assert sbfc.tag(model_path, tmp_path / "in", tmp_path / "ours", **options)["shards_done"] == 3
    assert tree(tmp_path / "ours") == tree(tmp_path / "theirs")
    again = sbfc.tag(model_path, tmp_path / "in", tmp_path / "theirs", **options)
    assert (again["shards_skipped"], again["records"]) == (3, 150)


def test_errors_have_the_commands_words(installed_command, tmp_path):
    (tmp_path / "bad.txt").write_text("__label__a one\nno label here\n")
    words = [installed_command, "train", tmp_path / "bad.txt", "-o", tmp_path / "m"]
    failed = subprocess.run(words, capture_output=True, text=True)
    with pytest.raises(sbfc.Error, match=r"bad\.txt:2: the record has no label") as caught:
        sbfc.train(tmp_path / "bad.txt")
    assert (failed.returncode, failed.stderr) == (1, f"sbfc: {caught.value}\n")


def test_the_wheels_command_streams_and_dies_of_ctrl_c(installed_command, model_path):
    version = subprocess.check_output([installed_command, "--version"], text=True)
    assert version == f"sbfc {sbfc.__version__}\n"
    assert subprocess.run([installed_command, "nonsense"], capture_output=True).returncode == 2
    with subprocess.Popen(
        [installed_command, "predict", model_path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"rain and snow\n")
        assert process.stdout.readline() == b"weather\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == -signal.SIGINT
