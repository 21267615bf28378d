"""Prints a spaCy model's word vectors in word2vec's text format, for `sbfc train --vectors`.

Usage: python spacy_vectors.py [SPACY_MODEL] > FILE.vec
"""

import sys

import spacy


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else "en_core_web_lg"
    vocabulary = spacy.load(name).vocab
    table = vocabulary.vectors
    # The spellings of a word share a row, and the commonest words and spellings come first.
    words: dict[int, str] = {}
    for key, row in table.key2row.items():
        words.setdefault(row, vocabulary.strings[key])
    rows = [row for row, word in words.items() if len(word.split()) == 1]
    layout = "%s" + " %.5g" * table.shape[1] + "\n"
    sys.stdout.buffer.write(f"{len(rows)} {table.shape[1]}\n".encode())
    for row in rows:
        sys.stdout.buffer.write((layout % (words[row], *table.data[row].tolist())).encode())


if __name__ == "__main__":
    main()
