"""A streaming text classifier with nothing to tune.

`sbfc.sklearn`, `sbfc.datatrove` and `sbfc.spark` fit it into those libraries.
"""

from ._native import VERSION, Counts, Error, Model, load
from ._tagging import sample, tag
from ._training import count, train

__all__ = ["Counts", "Error", "Model", "count", "load", "sample", "tag", "train"]
__version__ = VERSION
