"""The interface of everything that suggests spans. `predictor.SOURCE_FACTORIES` lists them."""

from collections.abc import Mapping
from typing import Protocol

from annotator.domain.records import SentenceExample
from annotator.domain.spans import Span
from annotator.project import Project


class SuggestionSource(Protocol):
    """Suggests spans in one layer of one project, which it only reads.

    It must not keep the `Project` that it was created with: another thread may have opened it.
    """

    def suggest_spans(
        self, project: Project, examples: Mapping[int, SentenceExample]
    ) -> list[list[Span]]:
        """Return the suggestions for each of `examples`, with offsets relative to its text.

        `examples` are unreviewed sentences of `project` by ID. There is at least one.
        """

    def apply_changes(
        self, project: Project, examples: Mapping[int, SentenceExample], *, is_structural: bool
    ) -> None:
        """Update the source after actions or undos in `project`.

        `examples` has the current decisions of each changed sentence, by ID. `is_structural` is
        true if a label or dictionary was added, or sentences were merged. After a larger change,
        such as an import or a renamed label, the source is created again instead.
        """
