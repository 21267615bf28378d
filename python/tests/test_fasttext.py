"""fastText's models in Python and datatrove."""

import pickle
from pathlib import Path

import pytest
from datatrove.data import Document

import sbfc
from sbfc.datatrove import SbfcFilter

FIXTURES = Path(__file__).parents[2] / "fixtures"
TEXTS = (FIXTURES / "test.txt").read_text().splitlines()


@pytest.mark.parametrize("name", ["topics.bin", "languages.ftz"])
def test_a_loaded_saved_or_pickled_model_gives_fasttexts_scores(name, tmp_path):
    path = FIXTURES / "fasttext" / name
    printed = [line.split() for line in path.with_suffix(".expected").read_text().splitlines()]
    model = sbfc.load(path)
    model.save(tmp_path / "imported.sbfc")
    for copy in (model, sbfc.load(tmp_path / "imported.sbfc"), pickle.loads(pickle.dumps(model))):
        for text, (label, score, *_) in zip(TEXTS, printed, strict=True):
            [found] = copy.predict(text, k=1, scores=True)
            assert found == (label.removeprefix("__label__"), pytest.approx(float(score), abs=1e-4))


@pytest.mark.parametrize(("replacement", "scored"), [(None, "the go al"), ("", "the goal")])
def test_the_filter_can_delete_newlines_as_datatroves_does(replacement, scored):
    path = FIXTURES / "fasttext" / "topics.bin"
    document = Document("the go\nal", "1")
    assert SbfcFilter(path, newline_replacement=replacement).filter(document)
    expected = dict(sbfc.load(path).predict(scored, k=3, scores=True))
    assert document.metadata["__label__sport"] == pytest.approx(expected["sport"], abs=1e-6)
    assert document.text == "the go\nal"
