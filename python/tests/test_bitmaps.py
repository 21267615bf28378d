"""Serialised roaring bitmaps are the rows of a sparse matrix."""

import polars as pl
import pyarrow as pa
import pytest
from pyroaring import BitMap
from scipy.sparse import lil_array

import sbfc

ROWS, LABELS = [[0, 7], [5, *range(70_000, 70_100)], [7]] * 20, ["a", "b", "a"] * 20
BITMAPS = [BitMap(row).serialize() for row in ROWS]


@pytest.fixture(scope="module")
def sparse_model():
    matrix = lil_array((len(ROWS), 80_000))
    for number, row in enumerate(ROWS):
        matrix[number, row] = 1
    return sbfc.train(matrix, LABELS)


@pytest.mark.parametrize(
    "container", [list, pa.array, pl.Series, lambda _: list(map(BitMap, ROWS))]
)
def test_a_column_of_bitmaps_trains_the_model_of_the_matrix(container, sparse_model):
    assert sbfc.train(container(BITMAPS), LABELS).to_bytes() == sparse_model.to_bytes()


def test_a_table_names_its_bitmaps(sparse_model):
    table = pa.table({"bits": [None, *BITMAPS[:2]], "text": ["x"] * 3})
    assert sparse_model.predict(table, bitmap_field="bits").to_pylist() == [None, "a", "b"]
    with pytest.raises(sbfc.Error, match="not a 32-bit roaring bitmap"):
        sparse_model.predict([BITMAPS[0], BITMAPS[1][:-1]])


def test_bytes_that_start_alike_are_still_text(model):
    assert model.predict([b";0 goal match"]) == ["sport"]
