"""datatrove filters: a stand-in for its `FastTextClassifierFilter`, and `sbfc tag` as a step."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
from datatrove.data import Document
from datatrove.pipeline.filters.base_filter import BaseFilter
from datatrove.pipeline.writers.disk_base import DiskWriter
from datatrove.utils.text import SPLIT_TEXT_DOCUMENTS, split_into_parts

from ._native import Error, Model, tag_texts
from ._tagging import Models, StrPath, loaded, named

__all__ = ["SbfcFilter", "SbfcTagger"]

Rule: TypeAlias = tuple[str, float]


def _rules(given: Any) -> list[Rule]:
    pairs = [given] if given and isinstance(given[0], str) else given or []
    return [(str(label).removeprefix("__label__"), least) for label, least in pairs]


class SbfcFilter(BaseFilter):
    """Scores documents, and keeps or removes them by their scores.

    Args:
        model: a model, or the path of one. A path is mapped once in each worker, where a model
            is copied to each.
        keep_labels: a label and its least score, or several pairs. Text that meets any is kept.
        remove_labels: the same for text to remove. Only one of the two may be given.
        save_labels_in_metadata: whether each label's score is stored, as `__label__NAME`.
        exclusion_writer: where removed documents go.
        newline_replacement: what stands for a newline when text is scored. datatrove's own filter
            deletes newlines, which joins words; `""` does the same.
        filter_mode: `DOCUMENT`, or `PARAGRAPH` or `SENTENCE` to judge and remove such parts.
            Their mean scores are stored.
        batch_size: how many documents are classified in one call.
    """

    name = "🏷️ sbfc"

    def __init__(
        self,
        model: Model | StrPath,
        keep_labels: Rule | Sequence[Rule] | None = None,
        remove_labels: Rule | Sequence[Rule] | None = None,
        save_labels_in_metadata: bool = True,
        exclusion_writer: DiskWriter | None = None,
        *,
        newline_replacement: str | None = None,
        filter_mode: str = SPLIT_TEXT_DOCUMENTS,
        batch_size: int = 256,
    ) -> None:
        super().__init__(exclusion_writer, batch_size)
        if keep_labels and remove_labels:
            raise Error("give keep_labels or remove_labels, and not both")
        self.source = model
        self.rules = _rules(keep_labels or remove_labels)
        self.keeps_matches = bool(keep_labels)
        self.save_labels_in_metadata = save_labels_in_metadata
        self.newline_replacement = newline_replacement
        self.filter_mode = filter_mode
        self._model: Model | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_model": None}

    @property
    def model(self) -> Model:
        """The model, which is opened and checked against the rules when it is first needed."""
        if self._model is None:
            model = loaded(self.source)
            for label, least in self.rules:
                if label not in model.labels:
                    raise Error(f"{label!r} is not a label of the model, which has {model.labels}")
                # This refuses a bound, or a model's scores, that are not probabilities.
                model.predict("", threshold=least)
            self._model = model
        return self._model

    def filter(self, doc: Document) -> bool:
        """Score one document, and say whether it is kept."""
        return self.filter_batch([doc])[0]

    def filter_batch(self, batch: list[Document]) -> list[bool]:
        """Score documents in one call, and say which are kept."""
        parts = [split_into_parts(doc.text, mode=self.filter_mode) for doc in batch]
        texts = [part for own in parts for part in own]
        if self.newline_replacement is not None:
            texts = [text.strip().replace("\n", self.newline_replacement) for text in texts]
        # datatrove runs a process on each core.
        scores, known = self.model._scores(texts, threads=1)
        labels, matches = self.model.labels, np.zeros(len(scores), dtype=bool)
        for label, least in self.rules:
            matches |= scores[:, labels.index(label)] >= least
        # As in `sbfc tag`, text in which the model knows no feature meets no rule.
        keeps = ((matches & np.array(known, dtype=bool)) == self.keeps_matches).tolist()

        keys, verdicts, end = [f"__label__{label}" for label in labels], [], 0
        for doc, own in zip(batch, parts, strict=True):
            start, end = end, end + len(own)
            if self.save_labels_in_metadata and own:
                means = scores[start] if len(own) == 1 else scores[start:end].mean(axis=0)
                doc.metadata.update(zip(keys, means.tolist(), strict=True))
            for is_kept in keeps[start:end]:
                self.stat_update("kept_span" if is_kept else "removed_span")
            text = "".join(compress(own, keeps[start:end]))
            verdicts.append(bool(text.strip()))
            # A removed document goes to the exclusion writer whole.
            if verdicts[-1]:
                doc.text = text
        return verdicts


class SbfcTagger(BaseFilter):
    """Does what `sbfc tag` does, and stores each model's result in the metadata, under its name.

    Args:
        models: a model or its path, or a mapping from names to those.
        exclusion_writer: where the documents that the rules reject go.
        batch_size: how many documents are classified in one call.
        options: `score`, `all_scores`, `k`, `logits`, `spans`, `drop_spans`, `keep` and `drop`,
            as for the command. Rules test the models' results, and take no percentiles.
    """

    name = "🏷️ sbfc tag"

    def __init__(
        self,
        models: Models,
        exclusion_writer: DiskWriter | None = None,
        *,
        batch_size: int = 256,
        **options: object,
    ) -> None:
        super().__init__(exclusion_writer, batch_size)
        self.source = models
        # datatrove runs a process on each core.
        self.options = {"threads": 1, **options}
        self._models: list[tuple[str, Model]] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_models": None}

    def filter(self, doc: Document) -> bool:
        """Tag one document, and say whether it is kept."""
        return self.filter_batch([doc])[0]

    def filter_batch(self, batch: list[Document]) -> list[bool]:
        """Tag documents in one call, and say which are kept."""
        # datatrove itself does not need pyarrow, and neither does `SbfcFilter`.
        import pyarrow as pa

        self._models = self._models or named(self.source)
        found = tag_texts(self._models, [doc.text for doc in batch], **self.options)
        verdicts = []
        for doc, row in zip(batch, pa.array(found).to_pylist(), strict=True):
            doc.metadata.update(row["tags"])
            verdicts.append(row.get("kept", True))
            doc.text = row.get("text", doc.text)
        return verdicts
