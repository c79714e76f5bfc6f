"""How a sentence was sampled for review, and which suggestions it displayed."""

from dataclasses import dataclass
from enum import StrEnum

from annotator.domain.spans import Span


class SamplingMethod(StrEnum):
    """How a sentence was selected for review, which determines its use in quality estimates."""

    SEQUENTIAL = "reading"
    RANDOM = "chance"  # sampled uniformly from the unreviewed text
    UNCERTAINTY = "choice"  # selected by model uncertainty


@dataclass(frozen=True, slots=True)
class SuggestionSnapshot:
    """The suggestions that a sentence displayed before the user's first edit.

    `spans` is `None` if the model had not responded yet.
    """

    spans: tuple[Span, ...] | None
    sampling_method: SamplingMethod = SamplingMethod.SEQUENTIAL
