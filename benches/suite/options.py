"""The choices that the command line hands to each section."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    """Which sets to run, how often to time each job, and how much text each tool gets."""

    sets: Sequence[str]
    runs: int
    whole: bool
    scale: float
    arguments: Namespace
    """The whole command line, for the options of one family of sections."""

    def scaled(self, full_mb: int) -> int:
        """The size to give a workload, in MB."""
        return max(1, round(full_mb * self.scale))

    def among(self, names: Sequence[str]) -> list[str]:
        """Those of a section's sets that were asked for."""
        return [name for name in names if name in self.sets]
