"""A streaming text classifier with nothing to tune.

`sbfc.sklearn`, `sbfc.datatrove` and `sbfc.spark` fit it into those libraries.
"""

from ._native import VERSION, Counts, Error, Model, count, load, train
from ._tagging import sample, tag

__all__ = ["Counts", "Error", "Model", "count", "load", "sample", "tag", "train"]
__version__ = VERSION
