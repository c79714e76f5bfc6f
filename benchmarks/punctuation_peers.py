"""Punctuation baselines. Run with MODEL FILE to print FILE punctuated by the plain CRF."""

import sys
from pathlib import Path

import pycrfsuite
from peers import extract_features, train_crf
from punctuation_scores import MARK_PATTERN, extract_marks, strip_marks


def train_punctuation_crf(lines, path):
    def build_sequence(line):
        parts, tags = MARK_PATTERN.split(line), []
        for part, mark in zip(parts, [*MARK_PATTERN.findall(line), "O"], strict=True):
            tags += ["O"] * (len(part) - 1) + [mark] if part else []
        return extract_features(strip_marks(line)), tags

    train_crf(map(build_sequence, lines), path)


def restore_punctuation(lines, path):
    with pycrfsuite.Tagger().open(str(path)) as tagger:
        for line in lines:
            tagged = zip(line, tagger.tag(extract_features(line)), strict=True)
            yield "".join([c if tag == "O" else c + tag for c, tag in tagged])


def _extract_pos_features(line):
    """Return features and marks. Features are the adjacent POS tags in a window of five marks."""
    from jieba import posseg

    before, after, position = {}, {}, 0
    for word, pos in posseg.cut(MARK_PATTERN.sub("\n", line), HMM=False):
        if word.strip():
            after[position] = pos
            position += len(word)
            before[position] = pos
    marks = extract_marks(line)
    pairs = ["^", "^", *(f"{before.get(index)}-{after.get(index)}" for index in marks), "$", "$"]
    items = [
        [f"{n}:{pairs[index + n]}" for n in range(5)]
        + [f"{n}:{pairs[index + n]}/{pairs[index + n + 1]}" for n in (1, 2)]
        for index in range(len(marks))
    ]
    return items, list(marks.values())


def evaluate_paper_method(train, test, path):
    train_crf(map(_extract_pos_features, train), path)
    with pycrfsuite.Tagger().open(str(path)) as tagger:
        tagged = (
            zip(tagger.tag(items), tags, strict=True)
            for items, tags in map(_extract_pos_features, test)
        )
        correct = [predicted == expected for line in tagged for predicted, expected in line]
    return 100 * sum(correct) / len(correct)


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")
    for line in restore_punctuation(Path(sys.argv[2]).read_text("utf-8").splitlines(), sys.argv[1]):
        print(line)
