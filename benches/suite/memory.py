"""The `memory` section: training from a pipe on more features than memory has room for."""

import json
import subprocess
import time
from collections.abc import Iterator
from tempfile import NamedTemporaryFile

import numpy as np

from .options import Options
from .report import Table
from .sbfc import Sbfc
from .workloads import MB

_CORPUS_MB = 3000
_CAP = "1GB"
_LABELS = 20
_WORDS = 8000
_WORDS_A_LINE = 14
_LINES_AT_ONCE = 20_000


def _spelled(numbers: np.ndarray) -> np.ndarray:
    """Each number below 2²⁸ as seven letters and a space, in one 64-bit word."""
    letters = sum(((numbers >> (4 * at)) & 15) << (8 * at) for at in range(7))
    return np.asarray(letters + int.from_bytes(b"aaaaaaa ", "little"), dtype="<u8")


def _corpus(megabytes: int) -> Iterator[bytes]:
    """Lines of words by Zipf's law. The first depends on the label, and one in 28 is new."""
    random = np.random.default_rng(1)
    words = _spelled(np.arange(_WORDS + _LABELS, dtype=np.uint64))
    by_zipf = (_WORDS ** random.random(1 << 20)).astype(np.uint16)
    prefixes = np.frombuffer(b"".join(b"\n__label__c%-4d " % at for at in range(_LABELS)), "<u8")
    shape = (_LINES_AT_ONCE, _WORDS_A_LINE)
    for _ in range(max(1, megabytes * MB // (_LINES_AT_ONCE * (_WORDS_A_LINE + 2) * 8))):
        labels = random.integers(_LABELS, size=_LINES_AT_ONCE)
        ranks = by_zipf[random.integers(len(by_zipf), size=shape)]
        ranks[:, 0] += labels.astype(np.uint16)
        text = words[ranks]
        new = random.integers(text.size, size=text.size // 28)
        text.flat[new] = _spelled(random.integers(1 << 28, size=len(new), dtype=np.uint64))
        yield np.hstack([prefixes.reshape(-1, 2)[labels], text]).tobytes()


def tables(options: Options) -> Iterator[Table]:
    """One run under the cap."""
    sbfc, megabytes = Sbfc(), options.scaled(_CORPUS_MB)
    model = sbfc.scratch_model()
    with NamedTemporaryFile("r") as report:
        command = ["time", "--format=%M", f"--output={report.name}", *sbfc.train_command()]
        start = time.perf_counter()
        with subprocess.Popen(
            [*command, "--max-memory", _CAP, "-o", str(model)], stdin=subprocess.PIPE
        ) as process:
            assert process.stdin
            process.stdin.writelines(_corpus(megabytes))
        seconds = time.perf_counter() - start
        if process.returncode:
            raise SystemExit("benches: sbfc failed to train under the cap")
        peak = int(report.read()) * 1024
    table = Table(
        "Training beyond memory",
        f"Made-up text with {_LABELS} labels from a pipe, on two cores that also make the text.",
        {"features": "{:,.0f}", "model, MB": "{:,.0f}", "peak, MB": "{:,.0f}", "s": "{:.0f}"},
    )
    described = json.loads(sbfc.inspect(model))
    name = f"{megabytes:,} MB with --max-memory {_CAP}"
    table.add(name, described["features"], described["bytes"] / MB, peak / MB, seconds)
    model.unlink()
    yield table
