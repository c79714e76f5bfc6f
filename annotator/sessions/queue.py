"""The configuration of an annotation session, and its queue of sentences."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from annotator.domain.documents import Sentence
from annotator.domain.layers import Layer
from annotator.domain.sampling import SamplingMethod
from annotator.domain.spans import Span

QUEUE_BATCH_SIZE = 10
"""The number of items that are sampled together, and so kept diverse."""

_PREFETCH_THRESHOLD = 5  # request the next batch below this many items, to hide latency


class SessionStrategy(StrEnum):
    """What a session samples: useful or random sentences, one label, spans, or links."""

    USEFUL = "useful"
    RANDOM = "random"
    LABEL = "label"
    SPANS = "spans"
    LINKS = "links"


@dataclass(frozen=True)
class SessionConfig:
    """The options of a session.

    `label` is the target of `SessionStrategy.LABEL`. The goal is `count` items or `minutes`.
    """

    strategy: SessionStrategy = SessionStrategy.USEFUL
    label: tuple[Layer, str] | None = None
    count: int | None = None
    minutes: int | None = None

    @property
    def asks_questions(self) -> bool:
        """Whether the items are yes/no questions rather than whole sentences to review."""
        return self.strategy in (SessionStrategy.SPANS, SessionStrategy.LINKS)


@dataclass(frozen=True)
class QueueItem:
    """A sentence to annotate, with its most uncertain `span`.

    For a link question, `links` holds the candidate (entity ID, name) pairs.
    """

    sentence: Sentence
    span: Span | None = None
    sampling_method: SamplingMethod = SamplingMethod.UNCERTAINTY
    links: tuple[tuple[str, str], ...] = ()


@dataclass
class AnnotationQueue:
    """The items of a session so far. `index` is past the last while waiting for more."""

    items: list[QueueItem] = field(default_factory=list)
    index: int = 0
    finished: set[QueueItem] = field(default_factory=set)
    skipped: set[QueueItem] = field(default_factory=set)

    @property
    def current(self) -> QueueItem | None:
        """The item at `index`, or `None` if the queue is exhausted."""
        return self.items[self.index] if self.index < len(self.items) else None

    @property
    def upcoming(self) -> list[QueueItem]:
        """The items after the current one."""
        return self.items[self.index + 1 :]

    @property
    def needs_refill(self) -> bool:
        """Whether the next batch should be requested."""
        return len(self.upcoming) < _PREFETCH_THRESHOLD

    def get_pending(self) -> list[QueueItem]:
        """Return the skipped and unfinished items, which a new batch must not repeat."""
        return [item for item in self.items if item not in self.finished]

    def extend(self, items: Iterable[QueueItem]) -> None:
        """Append those of `items` that are not already finished."""
        self.items += [item for item in items if item not in self.finished]

    def remove(self, item: QueueItem) -> None:
        """Remove `item`, whose sentence was merged into another or whose import was undone."""
        self.index -= self.items.index(item) < self.index
        self.items.remove(item)

    def advance(self) -> None:
        """Move to the next item that is neither finished nor skipped."""
        self.index = min(self.index + 1, len(self.items))
        while self.current in self.finished or self.current in self.skipped:
            self.index += 1
