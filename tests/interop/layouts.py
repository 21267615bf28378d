"""Tags a table in every way that writes rows, so that each writer's test can read them all back."""

from collections.abc import Callable, Iterator
from pathlib import Path

Sbfc = Callable[..., str]

TEXTS = ["a goal", "soup and\nbread, café", "the team", "cheese", "a match", "bread", "goal team"]
SPORT, FOOD = [0, 2, 4, 6], [1, 3, 5]


def cycled(*values: object) -> list[object]:
    """A value for each text."""
    return [values[row % len(values)] for row in range(len(TEXTS))]


def outputs(sbfc: Sbfc, name: str, *flags: str) -> Iterator[tuple[str, list[int], list[str]]]:
    """Each output of tagging a file of `TEXTS` plain, filtered and split: its rows and labels."""
    tag = ("tag", "-m", "topic.sbfc", name, *flags, "--force")
    for folder in ("plain", "kept", "rejected"):
        Path(folder).mkdir(exist_ok=True)
    file = Path(name).name
    sbfc(*tag, "-o", f"plain/{file}")
    sbfc(*tag, "-o", f"kept/{file}", "--keep", "topic==sport", "--rejects", f"rejected/{file}")
    sbfc(*tag, "-o", f"split-{file}", "--split")
    for folder, rows in [
        ("plain", sorted(SPORT + FOOD)),
        ("kept", SPORT),
        ("rejected", FOOD),
        (f"split-{file}/sport", SPORT),
        (f"split-{file}/food", FOOD),
    ]:
        yield f"{folder}/{file}", rows, ["sport" if row in SPORT else "food" for row in rows]
