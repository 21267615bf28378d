"""The `scaling` section, for sbfc alone: threads, compressed streams, start-up and memory."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from . import workloads
from .cache import cached, work_path
from .corpora import LANGUAGE_SET
from .options import Options
from .report import Table
from .sbfc import Sbfc
from .timing import Timer, best_times, pinned, process_seconds
from .workloads import MB, WORKLOAD_SETS, megabytes

_CORES = 2
_LARGE_MB = 500
_STREAM_MB = 5_000
_START_RUNS = 20


def tables(options: Options) -> Iterator[Table]:
    """Four tables, all with default features."""
    with pinned(_CORES):
        yield _threads(options)
        yield _zstd_stream(options)
        if LANGUAGE_SET in options.sets:
            yield _first_answer()
            yield _memory()


def _threads(options: Options) -> Table:
    table = Table(
        "Threads",
        f"MB/s on {_CORES} cores, test text repeated to {_LARGE_MB} MB, best of {options.runs}.",
        {"1 thread": "{:,.0f}", f"{_CORES} threads": "{:,.0f}", "Speed-up": "{:.2f}x"},
    )
    sbfc = Sbfc()
    for name in options.among(WORKLOAD_SETS):
        text = workloads.repeated(name, _LARGE_MB)
        predictor = partial(sbfc.predictor, sbfc.model(name), text, _labels())
        took = best_times({count: predictor(count) for count in (1, _CORES)}, options.runs)
        one, many = (megabytes(text) / took[count] for count in (1, _CORES))
        table.add(name, one, many, many / one)
    return table


def _zstd_stream(options: Options) -> Table:
    table = Table(
        "A zstd stream on stdin",
        f"Seconds for `cat x.zst | sbfc predict` on {_CORES} cores, best of {options.runs}; the "
        f"text that does not repeat, copied to {_LARGE_MB} MB or more. The cores allow the sum of "
        "the one-core times shared between them, and never less than the time to decode.",
        {"MB": "{:,.0f}"}
        | dict.fromkeys(("Decode", "Classify", "The cores allow", "Stream"), "{:.2f}")
        | {"Over": "{:+.0%}"},
    )
    sbfc = Sbfc()
    for name in options.among(WORKLOAD_SETS):
        model, text = sbfc.model(name), workloads.enlarged(workloads.unrepeated(name), _LARGE_MB)
        compressed = _compressed(text)
        cat_into = ["sh", "-c", 'cat "$0" | "$@"', str(compressed)]
        pipeline = cat_into + sbfc.predict_command(model, _CORES)
        timers: dict[str, Timer] = {
            "decode": pinned(1)(partial(process_seconds, "zstd", "-tq", compressed)),
            "classify": pinned(1)(sbfc.predictor(model, text, _labels())),
            "stream": partial(process_seconds, *pipeline, output=_labels()),
        }
        decode, classify, stream = best_times(timers, options.runs).values()
        allowed = max(decode, (decode + classify) / _CORES)
        table.add(name, megabytes(text), decode, classify, allowed, stream, stream / allowed - 1)
    return table


def _first_answer() -> Table:
    table = Table(
        "One line",
        f"From starting the process to its answer, model in the page cache, best of {_START_RUNS}.",
        {"ms": "{:.1f}"},
    )
    sbfc = Sbfc()
    command = sbfc.predict_command(sbfc.model(LANGUAGE_SET), _CORES)

    def answer() -> float:
        start = time.perf_counter()
        with _piped(command, subprocess.PIPE) as process:
            assert process.stdin and process.stdout
            process.stdin.write(b"Which language is this line written in?\n")
            process.stdin.close()
            process.stdout.readline()
            return time.perf_counter() - start

    table.add(LANGUAGE_SET, 1000 * min(answer() for _ in range(_START_RUNS)))
    return table


def _memory() -> Table:
    table = Table(
        "Memory",
        f"MB, while {_STREAM_MB:,} MB of text streams through stdin on {_CORES} threads.",
        dict.fromkeys(("Peak resident", "Model", "Beyond the model"), "{:.1f}"),
    )
    sbfc = Sbfc()
    model, text = sbfc.model(LANGUAGE_SET), workloads.test_text(LANGUAGE_SET)
    with _piped(sbfc.predict_command(model, _CORES), subprocess.DEVNULL) as process:
        assert process.stdin
        process.stdin.writelines(workloads.copies(text, _STREAM_MB))
        # Asked of the live process: the peak that `wait4` reports includes this one's.
        status = Path(f"/proc/{process.pid}/status").read_text()
    peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / MB
    table.add(LANGUAGE_SET, peak, megabytes(model), peak - megabytes(model))
    return table


@contextmanager
def _piped(command: list[str], stdout: int) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=stdout) as process:
        yield process
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)


def _compressed(text: Path) -> Path:
    return cached(
        f"workloads/{text.name}.zst",
        lambda out: subprocess.run(["zstd", "-q", text, "-o", out], check=True),
    )


def _labels() -> Path:
    return work_path("scratch/scaling.labels")
