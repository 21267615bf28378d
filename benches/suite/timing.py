"""Pinning and clocks."""

import os
import subprocess
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TypeVar

Timer = Callable[[], float]
"""Does a job once and returns the seconds that count."""

_Key = TypeVar("_Key", bound=Hashable)


@contextmanager
def pinned(count: int) -> Iterator[None]:
    """Confine this thread, and the threads and processes it starts, to `count` cores."""
    allowed = os.sched_getaffinity(0)
    if len(allowed) < count:
        raise SystemExit(f"benches: this section needs {count} cores and has {len(allowed)}")
    # The last cores, because the first takes most interrupts.
    os.sched_setaffinity(0, sorted(allowed)[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def seconds(job: Callable[[], object]) -> float:
    """The wall time of one call."""
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def process_seconds(
    *command: str | Path, output: Path = Path(os.devnull), quiet: bool = False
) -> float:
    """The wall time of a whole process, whose stdout goes to `output`. `quiet` drops its stderr."""
    stderr = subprocess.DEVNULL if quiet else None
    with output.open("wb") as file:
        return seconds(lambda: subprocess.run(command, stdout=file, stderr=stderr, check=True))


def peak_bytes(*command: str | Path) -> int:
    """A process's peak resident memory."""
    # Through GNU time, because the peak that `wait4` reports here includes this process's.
    with NamedTemporaryFile("r") as report:
        process_seconds("time", "--format=%M", f"--output={report.name}", *command)
        return int(report.read()) * 1024


def best_times(timers: Mapping[_Key, Timer], runs: int) -> dict[_Key, float]:
    """Each timer's shortest time. They take turns, so a noisy spell falls on all alike."""
    rounds = [{key: timer() for key, timer in timers.items()} for _ in range(runs)]
    return {key: min(times[key] for times in rounds) for key in timers}
