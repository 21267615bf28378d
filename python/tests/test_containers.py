"""Lists and columns of every kind, with their nulls and their mistakes."""

import itertools
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import made_up

import sbfc

TEXTS = ["goal\nmatch", None, "crème and soup", "", "雨 snow"]
LABELS = ["sport", None, "food", None, "weather"]

COLUMNS = {
    "tuple": tuple,
    "generator": iter,
    "numpy": lambda values: np.array(values, dtype=object),
    "arrow": pa.array,
    "large": lambda values: pa.array(values, pa.large_string()),
    "view": lambda values: pa.array(values, pa.string_view()),
    "binary": lambda values: pa.array(values, pa.binary()),
    "dictionary": lambda values: pa.array(values).dictionary_encode(),
    "slice": lambda values: pa.array([None, "rain", *values])[2:],
    "chunks": lambda values: pa.chunked_array([values[:2], [], values[2:]], pa.string()),
    "polars": pl.Series,
    "polars categories": lambda values: pl.Series(values, dtype=pl.Categorical),
    **{
        f"pandas {dtype}": lambda values, dtype=dtype: pd.Series(values, dtype=dtype)
        for dtype in ("object", "str", "string[python]", "string[pyarrow]", "category")
    },
}


def as_list(column):
    if isinstance(column, pd.Series):
        return [None if gap else value for value, gap in zip(column, column.isna(), strict=True)]
    if isinstance(column, pa.Array):
        return column.to_pylist()
    return list(column)


@pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS)
def test_every_column_trains_and_predicts_as_a_list_does(corpus, model, make):
    assert as_list(model.predict(make(TEXTS))) == LABELS
    assert [it and it["label"] for it in model.explain(make(TEXTS))] == LABELS
    assert np.isnan(model.scores(make(TEXTS))).all(axis=1).tolist() == [it is None for it in LABELS]
    assert sbfc.train(make(corpus.texts), make(corpus.labels)).to_bytes() == model.to_bytes()


def test_a_column_gets_a_column_of_its_kind(model):
    assert isinstance(model.predict(pa.array(TEXTS)), pa.Array)
    assert isinstance(model.predict(pl.Series(TEXTS)), pl.Series)
    for dtype in ("object", "str"):
        frame = pd.DataFrame({"text": pd.Series(TEXTS, [9, 7, 7, 3, 1], dtype)})
        frame["label"] = model.predict(frame["text"])
        assert as_list(frame["label"]) == LABELS


@pytest.mark.parametrize("options", [{}, {"k": 2}, {"threshold": 0.9}, {"k": 3, "threshold": 0.2}])
@pytest.mark.parametrize("scores", [False, True])
def test_many_records_on_many_threads_keep_their_places(model, options, scores):
    chance = random.Random(5)
    pool = [None, "", *made_up(200, seed=3)[0]]
    alone = {text: model.predict(text, scores=scores, **options) for text in pool}
    texts = chance.choices(pool, k=20_000)
    expected = [alone[text] for text in texts]
    assert model.predict(texts, scores=scores, threads=3, **options) == expected

    def plain(value):
        if isinstance(value, list):
            return list(map(plain, value))
        return (value["label"], value["score"]) if isinstance(value, dict) else value

    cuts = [0, *sorted(chance.sample(range(len(texts)), 4)), len(texts)]
    column = pa.chunked_array([texts[a:b] for a, b in itertools.pairwise(cuts)], pa.string())
    found = model.predict(column, scores=scores, threads=3, **options)
    found.validate(full=True)
    assert plain(found.to_pylist()) == expected


def test_nothing_gives_nothing(model):
    assert model.predict([]) == model.explain([]) == []
    assert len(model.predict(pa.chunked_array([], pa.string()))) == 0
    assert model.scores([]).shape == (0, 3)
    assert model.predict(None) is None
    assert model.predict([float("nan"), b"rain", np.str_("soup")]) == [None, "weather", "food"]
    assert model.predict([pd.NA]) == model.predict(pl.Series([None])).to_list() == [None]
    assert model.predict(pa.nulls(2)).to_pylist() == [None, None]


def test_scores_follow_the_labels(model):
    assert model.labels == ["sport", "food", "weather"]
    by_label = dict(model.predict("rain and soup", k=3, scores=True))
    assert model.scores("rain and soup").tolist() == [by_label[name] for name in model.labels]


def test_a_bad_record_stops_the_call_or_keeps_its_place(model):
    texts = ["goal", "half a pair \ud83d", "soup"]
    with pytest.raises(sbfc.Error, match="records:2: the text is not valid UTF-8"):
        model.predict(texts)
    with pytest.warns(UserWarning, match="skipped bad records: 1; the first is records:2"):
        assert model.predict(texts, on_error="skip") == ["sport", None, "food"]
    with pytest.raises(sbfc.Error, match="longer than the limit"):
        model.predict("x" * (65 << 20))


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda m: sbfc.train(["a", "b"], ["x"]), sbfc.Error, "2 of them and 1 labels"),
        (lambda m: sbfc.train(["a", "b"], ["x", None]), sbfc.Error, "records:2: .* no label"),
        (lambda m: sbfc.train(["a"], ["x"], sample_weight=[-1]), sbfc.Error, "weight -1"),
        (lambda m: sbfc.train(["a"], ["x"], sample_weight=[]), sbfc.Error, "0 weights"),
        (lambda m: sbfc.train([], []), sbfc.Error, "no labelled record"),
        (lambda m: sbfc.train("ab", "xy"), TypeError, "a list or a column"),
        (lambda m: sbfc.train(["a"], ["x"], epochs=5), TypeError, "'epochs'.* min_count"),
        (lambda m: sbfc.train(["a"], ["x"], method="best"), sbfc.Error, "possible values: tuned"),
        (lambda m: sbfc.train(["a"], ["x"], ngrams=9), sbfc.Error, "from 1 to 8"),
        (lambda m: sbfc.train(["a"], ["x"], balance="no"), TypeError, "bool"),
        (lambda m: sbfc.train(["some text"]), FileNotFoundError, "Without labels"),
        (lambda m: sbfc.load("absent.sbfc"), FileNotFoundError, "absent.sbfc"),
        (lambda m: sbfc.Model.from_bytes(m.to_bytes()[:-1]), sbfc.Error, "damaged"),
        (lambda m: sbfc.Counts.from_bytes(m.to_bytes()), sbfc.Error, "a model, not a counts"),
        (lambda m: sbfc.tag(m, "hdfs://host/in", "out"), sbfc.Error, "knows the URLs"),
        (lambda m: m.predict([1]), TypeError, "a text is a string, not int"),
        (lambda m: m.predict(pa.array([1])), TypeError, "a column of text"),
        (lambda m: m.predict(pl.LazyFrame({"text": ["a"]})), TypeError, "Collect it first"),
        (lambda m: m.predict({"a", "b"}), TypeError, "a list or a column"),
        (lambda m: m.predict("a", k=0), sbfc.Error, "at least 1"),
        (lambda m: m.predict("a", threshold=2), sbfc.Error, "from 0 to 1"),
    ],
)
def test_a_mistake_is_named(model, call, kind, message):
    with pytest.raises(kind, match=message):
        call(model)


def test_labels_that_differ_in_letter_case_are_pointed_out():
    with pytest.warns(UserWarning, match='"Spam" and "spam" are separate classes'):
        model = sbfc.train(["buy now", "cheap pills", "see you"], ["Spam", "spam", "ham"])
    assert len(model.labels) == 3
