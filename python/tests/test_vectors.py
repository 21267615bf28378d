"""Word vectors, as an option of training."""

import pytest

import sbfc
from sbfc.sklearn import SbfcClassifier

ANIMALS = ["cat", "dog", "cow", "hen", "pig", "fox", "owl", "bee", "elk", "yak", "ram", "eel"]
TOOLS = ["saw", "axe", "awl", "hoe", "vice", "file", "rake", "adze", "pick", "jig", "bit", "nut"]
TEXTS = [f"the {word}" for word in ANIMALS[1:] + TOOLS[1:]]
TEXTS += [f"a {word} there" for word in ANIMALS[1:] + TOOLS[1:]]
LABELS = (["animal"] * 11 + ["tool"] * 11) * 2


@pytest.fixture
def vectors(tmp_path):
    path = tmp_path / "words.vec"
    lines = [
        f"{word} {side} {place / 20} {place % 3 / 5}\n"
        for side, words in ((1, ANIMALS), (-1, TOOLS))
        for place, word in enumerate(words)
    ]
    path.write_text("".join(lines))
    return path


def test_unseen_words_get_the_labels_of_their_neighbours(vectors):
    model = sbfc.train(TEXTS, LABELS, vectors=vectors)
    assert list(model.predict(["cat", "saw"])) == ["animal", "tool"]
    estimator = SbfcClassifier(vectors=vectors).fit(TEXTS, LABELS)
    assert list(estimator.predict(["saw", "cat"])) == ["tool", "animal"]


def test_useless_and_bad_vectors_are_reported(vectors):
    vectors.write_text("chat 1 0\nscie 0 1\n")
    with pytest.warns(UserWarning, match="did not help"):
        sbfc.train(TEXTS, LABELS, vectors=vectors)
    vectors.write_text("chat 1 0\nscie 0\n")
    with pytest.raises(sbfc.Error, match=r"words\.vec:2"):
        sbfc.train(TEXTS, LABELS, vectors=vectors)
