"""Tables of results, as Markdown and as JSON."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

Row = Mapping[str, float]


@dataclass
class Table:
    """Named rows of numbers. `columns` maps each heading to the format of its cells."""

    title: str
    note: str
    columns: Mapping[str, str]
    rows: dict[str, Row] = field(default_factory=dict)

    def add(self, name: str, *cells: float | None) -> None:
        """Add a row whose cells are in the columns' order. `None` leaves a cell blank."""
        pairs = zip(self.columns, cells, strict=True)
        self.rows[name] = {column: cell for column, cell in pairs if cell is not None}

    def summarise(
        self, name: str, mean: Callable[[list[float]], float], over: Iterable[str]
    ) -> None:
        """Add a row with each column's `mean` over the named rows, if there are any."""
        if rows := [self.rows[row] for row in over]:
            self.rows[name] = {column: mean([row[column] for row in rows]) for column in rows[0]}

    def markdown(self) -> str:
        """The table under its heading and note."""
        lines = [["", *self.columns], ["---", *("--:" for _ in self.columns)]]
        lines += [[name, *self._cells(row)] for name, row in self.rows.items()]
        body = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        return f"## {self.title}\n\n{self.note}\n\n{body}\n"

    def json(self) -> dict[str, object]:
        """The same, with numbers unrounded."""
        return {"title": self.title, "note": self.note, "rows": self.rows}

    def _cells(self, row: Row) -> list[str]:
        return [
            form.format(row[name]) if name in row else "" for name, form in self.columns.items()
        ]
