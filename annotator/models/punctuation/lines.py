"""Join examples into lines for prediction, and map edits back to the examples."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from annotator.domain.layers import Layer
from annotator.domain.records import SentenceExample
from annotator.domain.spans import Span, State
from annotator.edits import CorrectedText, blocks_edit
from annotator.models.arrays import Array
from annotator.models.crf.forward_backward import ANY_TAG
from annotator.models.punctuation.decoding import ProposedEdit
from annotator.models.punctuation.gaps import Gaps
from annotator.models.punctuation.marks import FILLERS, MARKS, exclude_tag

_MAX_LINE_LENGTH = 2000  # a training step processes a whole line


@dataclass
class JoinedLine:
    """Consecutive `examples` with their context. Each starts at its entry in `offsets`."""

    examples: list[SentenceExample] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)
    text: str = ""

    def get_spans(self) -> list[Span]:
        """Return the spans of all examples, with offsets relative to `text`."""
        pairs = zip(self.examples, self.offsets, strict=True)
        return [span.with_offset(offset) for example, offset in pairs for span in example.spans]


def join_examples(examples: Sequence[SentenceExample]) -> list[JoinedLine]:
    """Join the `examples` that are consecutive in the same line of a document."""
    lines: list[JoinedLine] = []
    for example in examples:
        if not (lines and _is_continuation(lines[-1], example)):
            lines.append(JoinedLine(text=example.before))
        line = lines[-1]
        line.examples.append(example)
        line.offsets.append(len(line.text))
        line.text += example.text
    for line in lines:
        line.text += line.examples[-1].after
    return lines


def _is_continuation(line: JoinedLine, example: SentenceExample) -> bool:
    last = line.examples[-1]
    return (
        bool(last.after and example.before)
        and last.document_id == example.document_id
        and len(line.text) < _MAX_LINE_LENGTH
        and line.text.endswith(example.before)
        and (example.text + example.after).startswith(last.after)
    )


def build_gold_gaps(lines: Sequence[JoinedLine]) -> tuple[Gaps, Array]:
    """Return the gaps of `lines` after confirmed edits, and a tag constraint for each gap."""
    texts = [CorrectedText(line.text, line.get_spans()) for line in lines]
    gaps = Gaps([text.text for text in texts])
    constraints = np.full(gaps.size, ANY_TAG, np.int32)
    for line, text, origin in zip(lines, texts, gaps.columns.starts.tolist(), strict=True):
        for edit in line.get_spans():
            if edit.state is State.REJECTED and edit.label in MARKS:
                start, end = text.map_range(edit.start, edit.end)
                indexes = gaps.find_adjacent_gaps(origin + start, origin + end)
                tag = MARKS.index(edit.label)  # if already typed, only its form was rejected
                constraints[indexes] = np.where(
                    gaps.typed[indexes] == tag, ANY_TAG, exclude_tag(tag)
                )
        for edit, (start, end) in zip(text.edits, text.edit_ranges, strict=True):
            if not (line.text[edit.start : edit.end] + edit.label).strip(FILLERS):  # not a typo
                indexes = gaps.find_adjacent_gaps(origin + start, origin + end)
                constraints[indexes] = gaps.typed[indexes]
        for example, offset in zip(line.examples, line.offsets, strict=True):
            if example.reviewed:
                start, end = text.map_sentence(offset, offset + len(example.text))
                indexes = gaps.find_gaps_after_words(origin + start, origin + end)
                constraints[indexes] = gaps.typed[indexes]
    return gaps, constraints


def assign_edits(
    lines: Sequence[JoinedLine], gaps: Gaps, proposals: Iterable[ProposedEdit]
) -> list[list[Span]]:
    """Return `proposals` as suggested edits by example, without those that a decision forbids.

    `gaps` are those of `lines`, whose examples determine the order of the result.
    """
    examples = [example for line in lines for example in line.examples]
    origins = zip(lines, gaps.columns.starts.tolist(), strict=True)
    starts = [origin + offset for line, origin in origins for offset in line.offsets]
    ends = [start + len(example.text) for start, example in zip(starts, examples, strict=True)]
    edits: list[list[Span]] = [[] for _ in examples]
    for start, end, mark, confidence in proposals:
        index = bisect_left(ends, end)
        if index == len(ends) or start < starts[index] or end == starts[index]:
            continue  # it is in the context
        start, end, spans = start - starts[index], end - starts[index], examples[index].spans
        if not (spans and any(blocks_edit(span, start, end) for span in spans)):
            edit = Span(start, end, mark, Layer.PUNCTUATION, State.SUGGESTED, confidence)
            edits[index].append(edit)
    return edits
