"""Documents, sentences and notes as stored in a project."""

import datetime
from dataclasses import dataclass, field
from typing import NamedTuple

from annotator.domain.layers import Layer


class Sentence(NamedTuple):
    """The unit of review. `reviewed` holds the layers in which it has been reviewed.

    This is a tuple for speed: opening a long document creates tens of thousands.
    """

    id: int
    document_id: int
    start: int
    end: int
    reviewed: frozenset[Layer]


@dataclass(frozen=True, slots=True)
class Document:
    """A stored document. `date` is the reference date for relative time expressions."""

    id: int
    name: str
    text: str
    date: datetime.date | None


@dataclass(frozen=True, slots=True)
class Note:
    """One annotator's note on a range. A flag requests a review until anyone clears it."""

    document_id: int
    start: int
    end: int
    text: str = ""
    flagged: bool = False
    author: str = ""
    created_at: float = field(default=0.0, compare=False)
