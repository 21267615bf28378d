"""The README's chart: a panel of bars for each table of rates."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape

from .report import Table

_WIDTH, _LEFT, _PANEL, _LONGEST = 800, 116, 344, 235
_TOP, _BAR, _GAP = 78, 14, 14
_COLOURS = ("#0b6bcb", "#d98324", "#8a94a0")


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def _bar(x: float, y: float, length: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{length:.0f}" height="12" fill="{colour}"/>'


def _panel(table: Table, tools: Sequence[str], left: int, scale: float) -> Iterator[str]:
    top = _TOP
    for name, row in table.rows.items():
        if left == _LEFT:
            yield _text(left - 8, top + _BAR * len(tools) / 2 + 3, name, 'text-anchor="end"')
        lead = row[list(table.columns)[-1]]
        for tool, colour in zip(tools, _COLOURS, strict=True):
            words = f"{row[tool]:,.0f}" + (f" ({lead:.1f}x)" if tool == tools[0] else "")
            yield _bar(left, top, row[tool] * scale, colour)
            yield _text(left + row[tool] * scale + 5, top + 10, words)
            top += _BAR
        top += _GAP


def svg(title: str, panels: Mapping[str, Table], tools: Sequence[str]) -> str:
    """Bars on one scale for three tools. The first is sbfc, and the last column is its lead."""
    rows = [row for table in panels.values() for row in table.rows.values()]
    scale = _LONGEST / max(row[tool] for row in rows for tool in tools)
    height = _TOP + len(rows) // len(panels) * (_BAR * len(tools) + _GAP)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" '
        'font-family="sans-serif" font-size="12" fill="#222">',
        # Its own background, so that it reads the same on a dark page.
        f'<rect width="{_WIDTH}" height="{height}" fill="#fff"/>',
        _text(_LEFT, 20, title, 'font-size="14" font-weight="bold"'),
    ]
    for at, (tool, colour) in enumerate(zip(tools, _COLOURS, strict=True)):
        parts += [_bar(_LEFT + 110 * at, 30, 12, colour), _text(_LEFT + 110 * at + 17, 40, tool)]
    for at, (heading, table) in enumerate(panels.items()):
        left = _LEFT + at * _PANEL
        parts += [_text(left, _TOP - 10, heading, 'font-weight="bold"')]
        parts += _panel(table, tools, left, scale)
    return "\n".join([*parts, "</svg>\n"])
