"""Corrupt and score punctuation. Every metric excludes the final mark of a line."""

import random
import re

MARK_PATTERN = re.compile("……|[，。、？！：]")
_TOKEN_PATTERN = re.compile(r"(……|[，。、？！：])|([\s,.?!:;；…｡､])|(.)", re.DOTALL)


def extract_marks(line):
    """Return the first mark of each gap, keyed by the count of preceding text characters."""
    marks, position = {}, 0
    for mark, _, character in _TOKEN_PATTERN.findall(line):
        if mark:
            marks.setdefault(position, mark)
        position += bool(character)
    marks.pop(position, None)
    return marks


def strip_marks(line):
    return MARK_PATTERN.sub("", line)


def mask_marks(line):
    """Replace each mark with a space, which reveals only its position."""
    return MARK_PATTERN.sub(" ", line).rstrip()


def corrupt_marks(lines, fraction=0.3):
    """Corrupt `fraction` of the marks: delete, or replace with a space or a comma, uniformly."""
    rng = random.Random(0)

    def corrupt_match(match):
        is_corrupted = match.end() < len(match.string) and rng.random() < fraction
        return rng.choice(["", " ", "，"]) if is_corrupted else match[0]

    return [MARK_PATTERN.sub(corrupt_match, line) for line in lines]


def count_marks(gold, output):
    """Return the counts of correct, predicted and gold marks, and of gaps that differ."""
    correct = predicted_count = gold_count = error_count = 0
    for gold_line, output_line in zip(gold, output, strict=True):
        expected, predicted = extract_marks(gold_line), extract_marks(output_line)
        matches = len(expected.items() & predicted.items())
        correct += matches
        predicted_count += len(predicted)
        gold_count += len(expected)
        error_count += len(expected.keys() | predicted.keys()) - matches
    return correct, predicted_count, gold_count, error_count


def compute_f1(gold, output):
    correct, predicted_count, gold_count, _ = count_marks(gold, output)
    return 200 * correct / (predicted_count + gold_count)


def compute_accuracy(gold, output):
    correct, _, gold_count, _ = count_marks(gold, output)
    return 100 * correct / gold_count


def compute_error_rate(gold, output):
    """Return the number of errors per 100 gold marks."""
    *_, gold_count, error_count = count_marks(gold, output)
    return 100 * error_count / gold_count
