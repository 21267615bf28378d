"""The `headroom` section, for sbfc alone: what would limit many cores, and whether the profile
can be trusted to say so."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from . import layouts, varied
from .cache import remove, work_path
from .options import Options
from .report import Table
from .sbfc import ProfileRun, Sbfc
from .tag import CORPUS_SET, corpus_text
from .timing import Timer, best_times, pinned, process_seconds
from .workloads import MB, megabytes

_CORES = 2
_MANY_THREADS = 64
_TRAINING_MB = 1_000
# The timers' cost is small beside the noise of a few runs.
_TIMER_RUNS_FACTOR = 3


def tables(options: Options) -> Iterator[Table]:
    """Three tables for classifying, and one for training."""
    with pinned(_CORES):
        if CORPUS_SET in options.sets:
            model, text = Sbfc().model(CORPUS_SET), corpus_text(options)
            yield from _classifying(model, text, options)
            yield _timer_cost(model, text, options)
        yield _training(options)


def _classifying(model: Path, text: Path, options: Options) -> Iterator[Table]:
    size = megabytes(layouts.as_jsonl(text))
    scaling = Table(
        "Serial share and many threads",
        f"{size:,.0f} MB of {CORPUS_SET} as JSONL on {_CORES} cores: one plain file, zstd frames "
        f"of {layouts.FRAME_BYTES >> 20} MiB, or {layouts.SHARDS} zstd shards. The serial share is "
        f"from `sbfc profile`. MB/s are timed from outside, best of {options.runs}; `predict` "
        "drops its output and `tag` writes files like its input.",
        {"Serial share": "{:.2%}"}
        | {f"MB/s, {threads} threads": "{:,.0f}" for threads in (_CORES, _MANY_THREADS)}
        | {"Change": "{:+.0%}"},
    )
    trust = Table(
        "The profile against other clocks",
        "The same jobs. Only `predict` is compared with the outside timing, since the profile of "
        "`tag` writes no files. The working stages are all but waiting.",
        {"Profile's MB/s": "{:,.0f}", "Against outside": "{:+.1%}"}
        | {"Working stages against processor time": "{:+.1%}"}
        | {"All stages against thread time": "{:+.1%}", "Peak MB": "{:.0f}"},
    )
    sources = {
        "plain file": layouts.as_jsonl(text),
        "multi-frame zstd": layouts.as_frames(text),
        "folder": layouts.as_shards(text),
    }
    sbfc = Sbfc()
    for job in ("predict", "tag"):
        for kind, source in sources.items():
            run = sbfc.profile(model, source, _CORES, *(["--tag"] if job == "tag" else []))
            output = work_path(f"scratch/tagged-{source.name}")
            timers: Mapping[int, Timer] = {
                threads: sbfc.tagger(model, source, output, threads)
                if job == "tag"
                else _predictor(model, source, threads)
                for threads in (_CORES, _MANY_THREADS)
            }
            few, many = (size / took for took in best_times(timers, options.runs).values())
            remove(output)
            scaling.add(f"{job}, {kind}", run["serial_share"], few, many, many / few - 1)
            trust.add(f"{job}, {kind}", *_agreement(run, few if job == "predict" else None))
    yield scaling
    yield trust


def _agreement(run: ProfileRun, outside_rate: float | None) -> tuple[float | None, ...]:
    rate, stages = run["bytes_per_second"] / MB, sum(run["stages"].values())
    return (
        rate,
        None if outside_rate is None else rate / outside_rate - 1,
        (stages - run["stages"]["waiting"]) / run["processor_seconds"] - 1,
        stages / run["thread_seconds"] - 1,
        run["peak_memory_bytes"] / MB,
    )


def _timer_cost(model: Path, text: Path, options: Options) -> Table:
    runs = _TIMER_RUNS_FACTOR * options.runs
    table = Table(
        "The cost of the timers",
        f"Seconds for `predict` on {megabytes(text):,.0f} MB of plain text and {_CORES} cores, "
        f"best of {runs}.",
        {"Plain": "{:.3f}", "--stats": "{:.3f}", "Cost": "{:+.1%}"},
    )
    timers = {flags: _predictor(model, text, _CORES, *flags) for flags in ((), ("--stats",))}
    plain, timed = best_times(timers, runs).values()
    table.add(CORPUS_SET, plain, timed, timed / plain - 1)
    return table


def _training(options: Options) -> Table:
    table = Table(
        "Serial share of training",
        f"One run of `train --stats` on {_CORES} cores. The text is made from "
        f"{', '.join(varied.SETS)}: each record joins halves of two with the same label, and each "
        "pass over the sets swaps two letters to make new words.",
        {"MB": "{:,.0f}", "Seconds": "{:.1f}", "Serial share": "{:.1%}"},
    )
    text = varied.labelled_text(options.scaled(_TRAINING_MB))
    table.add("train", megabytes(text), *Sbfc().training_serial_share(text))
    return table


def _predictor(model: Path, source: Path, threads: int, *flags: str) -> Timer:
    command = Sbfc().predict_command(model, threads)
    return partial(process_seconds, *command, *flags, source, quiet=True)
