"""The choices that the command line hands to each section."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    """Which sets to run, how often to time each job, and whether peers get whole workloads."""

    sets: Sequence[str]
    runs: int
    whole: bool

    def among(self, names: Sequence[str]) -> list[str]:
        """Those of a section's sets that were asked for."""
        return [name for name in names if name in self.sets]
