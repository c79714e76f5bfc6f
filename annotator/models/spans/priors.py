"""Features and prior scores from the base model, the gazetteer and user dictionaries."""

import numpy as np

from annotator.models.arrays import Array
from annotator.models.crf.model import OUTSIDE_BIAS
from annotator.models.features.columns import FeatureColumns
from annotator.models.features.matching import (
    SpanArray,
    encode_bioes,
    select_best,
    select_reverse_maximum,
)
from annotator.models.spans.candidates import SpanCandidates
from annotator.models.spans.gazetteer import GRADE_COUNT

_CONFIDENCE_BINS = (0.2, 0.5, 0.8, 0.97)
_GRADE_LOG_ODDS = np.array([-4, -4, -2, -2, 0, 0, 1, 2, 2, 3], np.float32)
_BASE_MODEL_SCALE = 0.5  # on its log odds; blending, not this prior, preserves its suggestions
_DICTIONARY_LOG_ODDS = 3.0


class PriorBuilder:
    """Add feature columns to `text` and build `prior_scores`. Later priors override earlier."""

    def __init__(self, text: FeatureColumns) -> None:
        self.text = text
        self.prior_scores = np.zeros(text.size, np.int32), np.zeros(text.size, np.float32)

    def add_base_predictions(self, candidates: SpanCandidates, label_map: Array) -> None:
        """Add the base model's `candidates`. `label_map` maps its labels to project labels or 0."""
        candidates = candidates.select(select_best(candidates.spans, candidates.probabilities))
        spans, size = candidates.spans, self.text.size
        grades = np.searchsorted(_CONFIDENCE_BINS, candidates.probabilities)
        self.text["starter"] = encode_bioes(spans.select(candidates.probabilities > 0.3), size) + 1
        graded = spans.values * (len(_CONFIDENCE_BINS) + 1) + grades
        self.text["starter_grade"] = encode_bioes(spans.with_values(graded), size) + 1
        probs = candidates.probabilities.clip(0.01, 0.99)
        self._set_prior_scores(
            spans.with_values(label_map[spans.values]),
            _BASE_MODEL_SCALE * np.log(probs / (1 - probs)),
        )
        # A span's last character and word indicate its type in any label set.
        self.text["starter_suffix"] = encode_bioes(
            spans.with_values(self.text.codes[spans.ends - 1]), size
        )
        self.text["starter_head"] = encode_bioes(
            spans.with_values(self.text["word"][spans.ends - 1]), size
        )

    def add_gazetteer_matches(self, matches: SpanArray, labels: Array, grades: Array) -> None:
        """Add gazetteer `matches`, with their majority `labels` and `grades`."""
        size, lengths = self.text.size, np.minimum(matches.ends - matches.starts, 3)
        numbered = matches.with_values(np.arange(len(labels)))
        selected = select_reverse_maximum(numbered.select((labels > 0) & (grades >= 2))).values
        graded = (labels * GRADE_COUNT + grades) * 4 + lengths
        self.text["memory"] = encode_bioes(matches.with_values(labels).select(selected), size)
        self.text["memory_grade"] = encode_bioes(matches.with_values(graded).select(selected), size)
        # Matches displaced by a longer one still indicate where a name starts or ends.
        for name, positions in (
            ("memory_opens", matches.starts),
            ("memory_closes", matches.ends - 1),
        ):
            self.text[name] = np.zeros(size, np.int32)
            np.maximum.at(self.text[name], positions, (labels > 0) * ((grades // 2 << 10) + labels))
        confident = selected[(lengths[selected] > 1) & (_GRADE_LOG_ODDS[grades[selected]] > 0)]
        self._set_prior_scores(
            matches.with_values(labels).select(confident), _GRADE_LOG_ODDS[grades[confident]]
        )

    def add_dictionary_matches(self, matches: SpanArray) -> None:
        """Add the `matches` of user dictionaries."""
        self.text["listed"] = encode_bioes(matches, self.text.size)
        self._set_prior_scores(matches, np.full(len(matches.starts), _DICTIONARY_LOG_ODDS))

    def _set_prior_scores(self, spans: SpanArray, log_odds: Array) -> None:
        """Favour the tags of `spans` over the outside tag by `log_odds`."""
        spans, log_odds = spans.select(spans.values > 0), log_odds[spans.values > 0]
        tags, amounts = self.prior_scores
        column = encode_bioes(spans, self.text.size)
        covered = column > 0
        tags[covered] = column[covered]
        amounts[covered] = OUTSIDE_BIAS + np.repeat(log_odds, spans.ends - spans.starts)
