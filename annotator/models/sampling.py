"""Select training examples under a size limit so that every label stays represented."""

import zlib
from collections import Counter
from collections.abc import Collection, Hashable, Sequence

from annotator.domain.records import SentenceExample
from annotator.domain.spans import State

_LABEL_FRACTION = 0.5  # of the limit, divided equally among the labels
_RECENT_FRACTION = 0.25  # of the limit, reserved for the newest examples


def select_indexes(
    sizes: Sequence[int],
    label_sets: Sequence[Collection[Hashable]],
    hashes: Sequence[int],
    limit: int,
) -> list[int]:
    """Return the ascending indexes of examples whose total size is at most `limit`.

    Each label gets an equal quota, the newest examples get another, and a uniform sample fills
    the remainder. The three sequences are parallel, oldest example first.

    Args:
        sizes: The cost of each example, in the unit of `limit`.
        label_sets: The labels that occur in each example.
        hashes: A stable hash of each example. It is the sampling order, so that adding an
            example changes little of the selection.
        limit: The maximum total size.
    """
    selected: set[int] = set()
    total_size = 0

    def select(index: int) -> None:
        nonlocal total_size
        if index not in selected and total_size + sizes[index] <= limit:
            selected.add(index)
            total_size += sizes[index]

    sampling_order = sorted(range(len(sizes)), key=hashes.__getitem__)
    label_count = len({label for labels in label_sets for label in labels})
    label_quota = limit * _LABEL_FRACTION / max(label_count, 1)
    size_by_label: Counter[Hashable] = Counter()
    for index in sampling_order:
        if any(size_by_label[label] < label_quota for label in label_sets[index]):
            select(index)
            for label in label_sets[index]:
                size_by_label[label] += sizes[index]
    recent_size = 0
    for index in reversed(range(len(sizes))):
        if recent_size >= limit * _RECENT_FRACTION:
            break
        select(index)
        recent_size += sizes[index]
    for index in sampling_order:
        select(index)
    return sorted(selected)


def select_examples(
    examples: Sequence[SentenceExample], max_characters: int
) -> Sequence[SentenceExample]:
    """Return all `examples` or, if they exceed `max_characters`, a selection in the same order."""
    sizes = [len(example.text) for example in examples]
    if sum(sizes) <= max_characters:
        return examples
    label_sets = [_get_labels(example) for example in examples]
    hashes = [hash_text(example.text) for example in examples]
    return [examples[index] for index in select_indexes(sizes, label_sets, hashes, max_characters)]


def hash_text(text: str) -> int:
    """Return a 32-bit hash of `text` that is the same in every process."""
    return zlib.crc32(text.encode(errors="surrogatepass"))


def _get_labels(example: SentenceExample) -> set[str]:
    """Return the confirmed labels of `example`. An edit's replacement is text, not a class."""
    return {
        span.label for span in example.spans if span.state is State.CONFIRMED and not span.is_edit
    }
