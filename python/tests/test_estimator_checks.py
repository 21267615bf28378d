"""The regressor, and scikit-learn's own checks of both estimators."""

import numpy as np
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import sbfc
from sbfc.sklearn import SbfcClassifier, SbfcRegressor


# The checks pass matrices of measurements, which are refused unless their values are ignored.
@parametrize_with_checks([SbfcClassifier(ignore_values=True), SbfcRegressor(ignore_values=True)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_regressor_gives_the_model_of_train(corpus):
    targets = np.array([len(label) for label in corpus.labels])
    fitted = SbfcRegressor().fit(corpus.texts, targets)
    assert fitted.model_.to_bytes() == sbfc.train(corpus.texts, targets=targets).to_bytes()
    assert fitted.predict(["rain", None]).tolist() == [
        fitted.model_.predict("rain"),
        targets.mean(),
    ]
    assert cross_val_score(SbfcRegressor(), corpus.texts, targets, cv=3).min() > 0.6


def test_an_unknown_text_gets_the_commonest_of_numbered_classes():
    fitted = SbfcClassifier().fit(["a", "b", "b c"], [0.0, 1.0, 1.0])
    assert fitted.predict(["???", "a"]).tolist() == [1, 0]
