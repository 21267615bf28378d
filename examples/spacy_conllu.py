"""Parses each line of stdin with spaCy, and prints CoNLL-U for `sbfc wsd --parses`.

Usage: sbfc wsd contexts FILE | python spacy_conllu.py [SPACY_MODEL] > FILE.conllu
"""

import sys

import spacy


def main() -> None:
    nlp = spacy.load(sys.argv[1] if len(sys.argv) > 1 else "en_core_web_sm", exclude=["ner"])
    lines = (" ".join(line.decode().split()) for line in sys.stdin.buffer)
    for document in nlp.pipe(lines, batch_size=64):
        for sentence in document.sents:
            for word in sentence:
                number, head = word.i - sentence.start + 1, word.head.i - sentence.start + 1
                columns = [
                    *(number, word.text, word.lemma_, word.pos_, word.tag_, str(word.morph)),
                    *("0" if head == number else head, word.dep_, "", ""),
                ]
                row = "\t".join(str(column or "_") for column in columns)
                sys.stdout.buffer.write(f"{row}\n".encode())
            sys.stdout.buffer.write(b"\n")


if __name__ == "__main__":
    main()
