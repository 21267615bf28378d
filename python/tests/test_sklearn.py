"""The estimator among scikit-learn's own tools."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import dump_svmlight_file
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer

import sbfc
from sbfc.sklearn import SbfcClassifier


def test_raw_text_gives_the_model_of_train(corpus, model):
    frame = pd.DataFrame({"text": corpus.texts})
    for texts in (corpus.texts, np.array(corpus.texts), frame["text"], frame):
        fitted = SbfcClassifier().fit(texts, corpus.labels)
        assert fitted.model_.to_bytes() == model.to_bytes()
        assert fitted.predict(texts).tolist() == model.predict(corpus.texts)


@pytest.mark.parametrize("classes", [[10, 2, -1], [" a", "a", ""], ["__label__x", "x", "y"]])
def test_classes_come_back_as_they_were_given(corpus, model, classes):
    renamed = dict(zip(model.labels, classes, strict=True))
    fitted = SbfcClassifier().fit(corpus.texts, [renamed[label] for label in corpus.labels])
    fitted = pickle.loads(pickle.dumps(fitted))
    texts = ["goal match", "soup bread", "rain snow", None]
    assert fitted.predict(texts).tolist() == [*classes, classes[0]]
    assert fitted.classes_.tolist() == sorted(classes)
    likeliest = fitted.classes_[fitted.predict_proba(texts).argmax(axis=1)]
    assert likeliest.tolist() == [*classes, classes[0]]
    assert fitted.predict([None]).tolist() == classes[:1]


def test_a_sparse_matrix_gives_the_model_of_its_libsvm_file(corpus, command, tmp_path):
    matrix = CountVectorizer(binary=True).fit_transform(corpus.texts)
    classes = np.unique(corpus.labels, return_inverse=True)[1]
    dump_svmlight_file(matrix, classes, str(tmp_path / "rows.libsvm"))
    command("train", tmp_path / "rows.libsvm", "-o", tmp_path / "m")
    expected = command("predict", tmp_path / "m", tmp_path / "rows.libsvm").split()
    for rows in (matrix, matrix.tocsc(), matrix.tocoo(), matrix.toarray()):
        fitted = SbfcClassifier().fit(rows, classes)
        assert fitted.model_.to_bytes() == (tmp_path / "m").read_bytes()
        assert fitted.predict(rows).tolist() == list(map(int, expected))
    with pytest.raises(ValueError, match="features"):
        fitted.predict(matrix[:, 1:])
    with pytest.raises(sbfc.Error, match="sparse feature ids"):
        fitted.predict(corpus.texts)


def test_real_values_are_never_dropped_in_silence(corpus):
    matrix = TfidfVectorizer().fit_transform(corpus.texts)
    with pytest.warns(UserWarning, match="only whether a feature is present"):
        warned = SbfcClassifier().fit(matrix, corpus.labels)
    assert warned.model_.to_bytes() == sbfc.train(matrix > 0, corpus.labels).to_bytes()
    for estimator, rows in (
        (SbfcClassifier(ignore_values=False), matrix),
        (warned, matrix.toarray()),
    ):
        with pytest.raises(sbfc.Error, match="must be binary"):
            estimator.fit(rows, corpus.labels)


def test_pipelines_cross_validation_and_grid_search(corpus):
    pipeline = make_pipeline(TfidfVectorizer(), SbfcClassifier(ignore_values=True))
    assert cross_val_score(pipeline, corpus.texts, corpus.labels, cv=3).min() > 0.85
    losses = cross_val_score(SbfcClassifier(), corpus.texts, corpus.labels, scoring="neg_log_loss")
    assert losses.min() > -0.5
    grid = {"method": ["baseline", "tuned"], "ngrams": np.arange(1, 3)}
    search = GridSearchCV(SbfcClassifier(), grid, cv=2, n_jobs=2, error_score="raise")
    assert search.fit(corpus.texts, corpus.labels).best_params_["method"] == "tuned"


def test_weights_move_the_answer():
    texts, labels = ["same words"] * 20, ["a", "b"] * 10
    for weights, heavier in (([5, 1], "a"), ([1, 5], "b")):
        fitted = SbfcClassifier().fit(texts, labels, sample_weight=np.array(weights * 10))
        assert fitted.predict(texts[:1]).tolist() == [heavier]


def test_an_indicator_matrix_trains_a_multi_label_model(corpus):
    texts = [one + other for one, other in itertools.pairwise(corpus.texts)]
    truth = MultiLabelBinarizer().fit_transform(itertools.pairwise(corpus.labels))
    fitted = SbfcClassifier().fit(texts, truth)
    assert (fitted.predict(texts) == truth).mean() > 0.8
    assert fitted.predict_proba(texts).shape == truth.shape


def test_an_unfitted_estimator_says_so():
    estimator = clone(SbfcClassifier("sbfc", min_count=2))
    assert not hasattr(estimator, "predict_proba")
    with pytest.raises(NotFittedError):
        estimator.predict(["text"])
