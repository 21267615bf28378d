"""The axes of vector instructions and of the input's size."""

import json
import os
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .. import fasttext, workloads
from ..cache import cached_bytes
from ..options import Options
from ..report import Table
from ..sbfc import DEFAULT_NGRAMS, Sbfc
from ..timing import best_times, pinned, process_seconds
from ..vowpal import VowpalWabbit
from . import race

_LEVELS = ("avx512", "avx2", "sse4.2", "sse2", "neon", "scalar")


def _is_available(level: str, model: Path, text: Path) -> bool:
    command = Sbfc().command("profile", 1, "--repeats", "1", "--json", model, text)
    profile = subprocess.check_output(command, env=os.environ | {"SBFC_SIMD": level})
    return bool(json.loads(profile)["simd"] == level)


def vector_levels(options: Options) -> Iterator[Table]:
    """Each level that this processor has."""
    note = "Levels that the processor lacks are left out. The peers use all that it has."
    table = race.table("Vector instructions", note)
    model, text = Sbfc().model(race.BASE_SET), race.base_text(options)
    predict, labels = Sbfc().command("predict", 1, model, text), race.labels_of(Sbfc.name)
    jobs: dict[str, race.Job] = {
        level: (
            partial(process_seconds, "env", f"SBFC_SIMD={level}", *predict, output=labels),
            workloads.megabytes(text),
        )
        for level in _LEVELS
        if _is_available(level, model, workloads.test_text(race.BASE_SET))
    }
    race.add(table, jobs, race.base_peers(), options)
    yield table


def input_sizes(options: Options) -> Iterator[Table]:
    """Large inputs by their rate, and a tiny one by its time."""
    table = race.table("Input size", f"The test text of {race.BASE_SET}, repeated.")
    model, sizes = Sbfc().model(race.BASE_SET), map(options.scaled, (100, 1000))
    jobs = {
        f"{size:,} MB": race.ours(model, workloads.repeated(race.BASE_SET, size)) for size in sizes
    }
    race.add(table, jobs, race.base_peers(), options)
    yield table

    words = workloads.test_text(race.BASE_SET).read_bytes()[:999].rpartition(b" ")[0]
    tiny = cached_bytes("workloads/tiny.txt", lambda: [words, b"\n"])
    timers = {Sbfc.name: race.ours(model, tiny)[0]}
    for tool in (*fasttext.installed(), VowpalWabbit()):
        theirs = tool.model(race.BASE_SET, DEFAULT_NGRAMS)
        timers[tool.name] = partial(tool.load_and_predict, theirs, tiny, race.labels_of(tool.name))
    with pinned(1):
        times = best_times(timers, 3 * options.runs)
    note = "With opening the model. The peers' Python packages are spared starting a process."
    table = Table("An input of 1 KB", note, {"ms": "{:.1f}", "Over sbfc's": "{:.1f}x"})
    for name, seconds in times.items():
        table.add(name, 1000 * seconds, seconds / times[Sbfc.name])
    yield table
