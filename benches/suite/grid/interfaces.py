"""The axis of interfaces: the command, the Rust library and Python."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow

from .. import workloads
from ..options import Options
from ..report import Table
from ..sbfc import Sbfc
from ..timing import Timer, process_seconds, seconds
from . import race

_SETS = (race.BASE_SET, "clinc150")


def _python(model: Path, text: Path) -> dict[str, Timer]:
    # Imported here, so that the other axes can measure any binary without a wheel.
    import sbfc

    predict: Callable[..., object] = sbfc.load(model).predict
    column = pyarrow.array(workloads.lines_of(text))
    return {
        "Python, an Arrow column": partial(seconds, partial(predict, column, threads=1)),
        "Python, a list": lambda: seconds(partial(predict, workloads.lines_of(text), threads=1)),
        "Python, a call a record": lambda: seconds(
            partial(deque, map(predict, workloads.lines_of(text)), 0)
        ),
    }


def tables(options: Options) -> Iterator[Table]:
    """Long records and short ones, through each."""
    table = race.table("Interfaces", "The peers are called once for all records.")
    example = Path(os.environ["SBFC_BIN"]).parent / "examples" / "classify_lines"
    timed = partial(partial, process_seconds, output=race.labels_of(Sbfc.name))
    for name in _SETS:
        model, text = (
            Sbfc().model(name),
            workloads.repeated(name, options.scaled(race.TEXT_MB // 2)),
        )
        timers: dict[str, Timer] = {
            "the command, a file": race.ours(model, text)[0],
            "the command, a pipe": timed(
                "sh", "-c", 'cat "$0" | "$@"', text, *Sbfc().predict_command(model, 1)
            ),
            "Rust, a call a record": timed(example, model, text),
            **_python(model, text),
        }
        jobs = {
            f"{name}: {way}": (timer, workloads.megabytes(text)) for way, timer in timers.items()
        }
        few = workloads.resized(workloads.test_text(name), race.PEER_MB // 4)
        race.add(table, jobs, race.theirs(name, few), options)
    yield table
