"""Labels in the forms that Python's libraries give them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.ensemble import AdaBoostClassifier

import sbfc
from sbfc.sklearn import SbfcClassifier

TEXTS = ["late goal", "heavy rain", "rain stops the goal", "hello there"] * 10
MATRIX = np.array([[1, 0], [0, 1], [1, 1], [0, 0]] * 10)
ANSWERS = [["0"], ["1"], ["0", "1"], []]


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        np.ndarray.tolist,
        lambda matrix: list(matrix.astype(float)),
        lambda matrix: pa.array(matrix.astype(bool).tolist()),
        lambda matrix: pd.Series([str(row) for row in matrix]),
        lambda matrix: [np.flatnonzero(row).tolist() for row in matrix],
        pd.DataFrame,
        sparse.csr_array,
    ],
)
def test_every_form_of_an_indicator_matrix_gives_the_same_labels(form):
    model = sbfc.train(TEXTS, form(MATRIX))
    assert model.labels == ["0", "1"]
    assert [sorted(labels) for labels in model.predict(TEXTS[:4])] == ANSWERS


def test_the_estimator_learns_from_rows_of_zeros():
    estimator = SbfcClassifier().fit(TEXTS, MATRIX)
    assert estimator.predict(TEXTS).tolist() == MATRIX.tolist()
    assert estimator.predict_proba(TEXTS).shape == MATRIX.shape


@pytest.mark.parametrize("classes", [[1.0, 2.0], ["1", "1.0"], ["['a', 'b']", "[]"], ["+1", "-1"]])
def test_the_estimator_keeps_classes_that_a_reader_would_change(classes):
    assert SbfcClassifier().fit(TEXTS[:2], classes).predict(TEXTS[:2]).tolist() == classes


def test_weights_that_add_up_to_one_are_shares():
    texts, labels = [f"w{at % 7} v{at % 11}" for at in range(2000)], [0, 1, 1, 1] * 500
    shares = sbfc.train(texts, labels, sample_weight=np.full(2000, 1 / 2000))
    assert np.array_equal(shares.scores(texts), sbfc.train(texts, labels).scores(texts))
    matrix = sparse.csr_array(np.eye(7)[np.arange(2000) % 7])
    classes = (np.arange(2000) % 7 < 3) ^ (np.arange(2000) % 10 == 0)
    boosted = AdaBoostClassifier(SbfcClassifier("nb"), n_estimators=2).fit(matrix, classes)
    assert boosted.score(matrix, classes) == pytest.approx(0.9)


def test_data_that_cannot_be_meant_is_refused():
    with pytest.raises(sbfc.Error, match="one class"):
        sbfc.train(TEXTS, ["a"] * len(TEXTS))
    with pytest.raises(sbfc.Error, match="seem to be ids"):
        sbfc.train(TEXTS * 10, range(400))
    assert sbfc.count(TEXTS[:2], [["a"], []]).labels == ["a"]


def test_folders_are_labels(tmp_path):
    for folder, text in [("good", "an essay"), ("random", "click here")]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.txt").write_text(text)
    assert sbfc.train(tmp_path).predict("an essay") == "good"
