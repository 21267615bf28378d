"""What the speed sections need of a classifier."""

from abc import ABC, abstractmethod
from pathlib import Path

from .cache import cached, work_path
from .timing import Timer, seconds

TRAINING_THREADS = 2


class Tool(ABC):
    """A classifier, set up as the comparison prescribes."""

    name: str
    model_suffix: str

    @abstractmethod
    def version(self) -> str:
        """The installed release."""

    @abstractmethod
    def train(self, set_name: str, ngrams: int, model: Path) -> float:
        """Train on a set and write `model`. Returns the seconds that count."""

    @abstractmethod
    def predictor(self, model: Path, text: Path, labels: Path) -> Timer:
        """A timer for writing to `labels` one label for each line of `text`, on one thread."""

    def load_and_predict(self, model: Path, text: Path, labels: Path) -> float:
        """The seconds that `predictor`'s job takes, with all that it leaves out."""
        return seconds(lambda: self.predictor(model, text, labels)())

    def model(self, set_name: str, ngrams: int) -> Path:
        """A trained model, kept between runs. Tools with one file format share it."""
        return cached(
            f"models/{set_name}.{ngrams}{self.model_suffix}",
            lambda out: self.train(set_name, ngrams, out),
        )

    def scratch_model(self) -> Path:
        """The place for a model that is not kept."""
        return work_path(f"scratch/{self.name}{self.model_suffix}")
