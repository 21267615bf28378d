"""Compare sbfc with fastText and Vowpal Wabbit, and print Markdown tables."""

from . import accuracy, headroom, learners, memory, predict, scaling, sections, tag, train

_SECTIONS: sections.Sections = {
    "predict": predict.tables,
    "train": train.tables,
    "accuracy": accuracy.tables,
    "learners": learners.tables,
    "svm": learners.svm_tables,
    "labels": learners.many_label_tables,
    "scaling": scaling.tables,
    "tag": tag.tables,
    "headroom": headroom.tables,
    "memory": memory.tables,
}

if __name__ == "__main__":
    sections.main("benches/compare", __doc__, _SECTIONS)
