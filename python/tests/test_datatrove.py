"""The filter in datatrove's own pipelines."""

import json

import pytest
from conftest import made_up, write_jsonl
from datatrove.data import Document
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter

import sbfc
from sbfc.datatrove import SbfcFilter


def written(folder):
    return [json.loads(line) for path in folder.iterdir() for line in path.read_text().splitlines()]


def test_a_local_pipeline_scores_and_sorts_every_document(model, model_path, tmp_path):
    shards = [made_up(300, seed)[0] for seed in range(2)]
    for number, texts in enumerate(shards):
        write_jsonl(tmp_path / f"in/{number}.jsonl", texts)
    removed = JsonlWriter(str(tmp_path / "removed"), compression=None)
    steps = [
        JsonlReader(str(tmp_path / "in")),
        SbfcFilter(model_path, [("sport", 0.8), ("food", 0.6)], exclusion_writer=removed),
        JsonlWriter(str(tmp_path / "kept"), compression=None),
    ]
    LocalPipelineExecutor(steps, tasks=2, workers=2, logging_dir=str(tmp_path / "logs")).run()

    kept, removed = written(tmp_path / "kept"), written(tmp_path / "removed")
    assert kept and removed
    assert sorted(row["text"] for row in kept + removed) == sorted(shards[0] + shards[1])
    for row in kept + removed:
        scores = dict(model.predict(row["text"], k=3, scores=True))
        assert {name: row["metadata"][f"__label__{name}"] for name in scores} == scores
        assert (row in kept) == (scores["sport"] >= 0.8 or scores["food"] >= 0.6)


def test_paragraphs_are_removed_and_their_scores_averaged(model):
    paragraphs = ["goal match team\n", "soup bread cheese\n", "rain wind snow"]
    step = SbfcFilter(model, remove_labels=("food", 0.5), filter_mode="PARAGRAPH")
    (doc,) = step([Document("".join(paragraphs), "1"), Document("", "2")])
    assert doc.text == paragraphs[0] + paragraphs[2]
    assert doc.metadata["__label__food"] == pytest.approx(model.scores(paragraphs)[:, 1].mean())


def test_text_with_no_known_feature_meets_no_rule(model):
    assert not SbfcFilter(model, keep_labels=("sport", 0.1)).filter(Document("zzz", "1"))
    assert SbfcFilter(model, remove_labels=("sport", 0.1)).filter(Document("zzz", "1"))


@pytest.mark.parametrize(
    ("rule", "message"), [(("golf", 0.5), "not a label"), (("food", 50), "0 to 1")]
)
def test_a_rule_that_can_never_hold_is_refused(model, rule, message):
    with pytest.raises(sbfc.Error, match=message):
        SbfcFilter(model, keep_labels=rule).filter(Document("goal", "1"))
