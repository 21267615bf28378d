"""Data frames, named scores, numbers, and what `help()` shows."""

import inspect
import json

import datasets
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sbfc
from sbfc import _native


def shuffled_dataset(columns):
    """One whose rows are in another order than its table's."""
    backwards = datasets.Dataset.from_dict({name: it[::-1] for name, it in columns.items()})
    return backwards.select(range(len(backwards) - 1, -1, -1))


TABLES = {
    "dict": dict,
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "batch": pa.record_batch,
    "duckdb": lambda columns: duckdb.from_arrow(pa.table(columns)),
    "datasets": shuffled_dataset,
}
each_table = pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)


def as_list(column):
    return column.to_pylist() if isinstance(column, pa.Array) else list(column)


@pytest.fixture(scope="module")
def targets(corpus):
    return [text.count("goal") / 3 + text.count("rain") for text in corpus.texts]


@each_table
def test_a_table_gives_what_its_columns_give(corpus, model, make):
    table = make({"Body": corpus.texts, "topic": corpus.labels})
    fields = {"text_field": "body", "label_field": "topic"}
    assert sbfc.train(table, **fields).to_bytes() == model.to_bytes()
    assert model.evaluate(table, **fields) == model.evaluate(corpus.texts, corpus.labels)
    assert as_list(model.predict(table, text_field=1)) == model.predict(corpus.texts)
    with pytest.raises(sbfc.Error, match=r"text_field; the columns are \['Body', 'topic'\]"):
        model.predict(table)


@each_table
def test_weights_targets_and_soft_labels_are_read_as_from_a_file(corpus, targets, make, tmp_path):
    columns = {
        "title": [label[:2] for label in corpus.labels],
        "text": corpus.texts,
        "score": targets,
        "weight": [1 + row % 3 for row in range(len(targets))],
        "label": [{"a": 1 / (1 + it), "b": it / (1 + it)} for it in targets],
    }
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    for options in (
        {},
        {"target_field": "score", "weight_field": "weight", "text_field": ["title", "text"]},
    ):
        expected = sbfc.train(tmp_path / "rows.jsonl", **options)
        assert sbfc.train(make(columns), **options).to_bytes() == expected.to_bytes()


def test_scores_can_be_named_columns(model):
    texts = ["goal", None, "soup"]
    expected = dict(zip(model.labels, model.scores(texts).T, strict=True))
    frame = model.scores(pd.Series(texts, index=[5, 3, 1]), named=True)
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected, index=[5, 3, 1]))
    np.testing.assert_equal(model.scores(texts, named=True), expected)
    for table in (
        model.scores(make({"text": texts}), named=True) for make in (pl.DataFrame, pa.table)
    ):
        assert pa.table(table)["food"].to_pylist() == [
            expected["food"][0],
            None,
            expected["food"][2],
        ]
    assert model.scores("goal", named=True) == {name: it[0] for name, it in expected.items()}


@pytest.mark.parametrize("make", [list, pd.Series, pl.Series, pa.array])
def test_a_column_of_lists_is_not_joined(model, make):
    with pytest.raises(TypeError, match="explode"):
        model.predict(make([["goal", "soup"], ["rain"]]))


def test_a_numeric_model_gives_numbers(corpus, targets, command, tmp_path):
    model = sbfc.train(corpus.texts, targets=np.array(targets))
    model.save(tmp_path / "m")
    printed = [float(line) for line in command("predict", tmp_path / "m", corpus.path).split()]
    assert model.is_numeric and model.labels == []
    assert model.predict(corpus.texts) == pytest.approx(printed, abs=1e-6)
    assert model.evaluate(corpus.texts, targets)["spearman"] > 0.7
    number = model.predict("rain")
    for make in (pd.Series, pl.Series, pa.array):
        assert pa.array(model.predict(make(["rain", None, "???"]))).to_pylist() == [
            number,
            None,
            None,
        ]
    halves = [sbfc.count(corpus.texts[at::2], targets=targets[at::2]) for at in range(2)]
    assert sbfc.train(sum(halves)).to_bytes() == model.to_bytes()
    with pytest.raises(sbfc.Error, match="no labels to score"):
        model.scores(["rain"])
    with pytest.raises(sbfc.Error, match="targets="):
        sbfc.train(corpus.texts, np.linspace(0, 1, len(targets)))


def test_an_expected_value_can_be_taken_over_numbered_labels(corpus):
    stars = {"weather": 0, "sport": 1, "food": 2}
    model = sbfc.train(corpus.texts, [stars[label] for label in corpus.labels])
    expected = model.scores(["rain snow", "goal match", "soup bread"]) @ np.arange(3)
    assert expected.round().tolist() == [0, 1, 2]


def test_mistakes_name_their_rows(corpus):
    frame = pd.DataFrame({"text": corpus.texts, "label": corpus.labels}).rename(lambda at: f"r{at}")
    frame.loc["extra"] = ["goal match team referee league striker keeper cup", "food"]
    model = sbfc.train(frame)
    first = model.mistakes(frame)[0]
    assert (first["id"], first["label"], first["predicted"]) == ("extra", "food", "sport")
    assert model.mistakes(list(frame["text"]), frame["label"])[0]["id"] == len(frame) - 1


def test_help_spells_the_options_out(model):
    def names(function):
        parameters = inspect.signature(function).parameters.values()
        assert all(it.kind is not it.VAR_KEYWORD for it in parameters)
        return {it.name for it in parameters}

    assert {"targets", "method", "min_count", "text_field"} <= names(sbfc.train)
    assert "keep" in names(sbfc.tag) and "label_field" not in names(sbfc.tag)
    assert "min_count: Leave out" in sbfc.train.__doc__
    for method, command, own in [
        (model.predict, "predict", {"k", "threshold", "scores"}),
        (model.scores, "predict", {"named"}),
        (model.explain, "explain", set()),
        (model.evaluate, "eval", {"labels"}),
        (model.mistakes, "eval", {"labels", "id_field", "held_out"}),
    ]:
        assert names(method) == {"data", *own, *(it[0] for it in _native.keywords(command))}


@pytest.mark.parametrize("function", [sbfc.train, sbfc.count])
def test_the_defaults_in_a_signature_are_the_real_ones(corpus, function):
    bound = inspect.signature(function).bind(corpus.texts, corpus.labels)
    bound.apply_defaults()
    expected = function(corpus.texts, corpus.labels).to_bytes()
    assert function(*bound.args, **bound.kwargs).to_bytes() == expected


def test_soft_labels_in_a_struct_or_in_columns_are_those_of_an_object(corpus, targets, tmp_path):
    shares = [{"a": 1 / (1 + it), "b": it / (1 + it)} for it in targets]
    expected = sbfc.train(corpus.texts, shares).to_bytes()
    pl.DataFrame({"text": corpus.texts, "label": shares}).write_parquet(tmp_path / "rows.parquet")
    assert sbfc.train(tmp_path / "rows.parquet").to_bytes() == expected
    frame = pd.DataFrame(shares).assign(text=corpus.texts)
    frame.to_csv(tmp_path / "rows.csv", sep=";", decimal=",", index=False)
    for data in (frame, tmp_path / "rows.csv"):
        assert sbfc.train(data, label_field="a,b").to_bytes() == expected
