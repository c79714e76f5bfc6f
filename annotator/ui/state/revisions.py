"""Detect what other windows and commands have written to the project."""

from dataclasses import replace

from annotator.domain.changes import Change
from annotator.project import Project

FULL_REFRESH_SENTENCE_COUNT = 200
"""From this many changed sentences, views reload everything instead of each sentence."""

EXTERNAL_ACTION = "elsewhere"
"""The `action` of a `Change` made by another process."""


class RevisionTracker:
    """Holds the `revision` of `project` that the window displays."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.revision, _ = project.get_revisions()

    def is_outdated(self) -> bool:
        """Return whether the project has changed since `revision`."""
        return self._project.get_revisions()[0] != self.revision

    def advance_revision(self, change: Change) -> Change:
        """Move to the newest revision, and return `change` extended with all other changes."""
        old_revision = self.revision
        with self._project.database.begin_read():
            self.revision, structure_revision = self._project.get_revisions()
            changed_ids = self._project.list_changed_sentence_ids(
                old_revision, FULL_REFRESH_SENTENCE_COUNT
            )
        external_ids = frozenset(changed_ids) - change.sentence_ids
        if external_ids:  # the union would otherwise copy a large set
            change = replace(change, sentence_ids=change.sentence_ids | external_ids)
        is_truncated = len(external_ids) == FULL_REFRESH_SENTENCE_COUNT
        return replace(
            change,
            is_structural=change.is_structural or structure_revision > old_revision or is_truncated,
            notes_changed=change.notes_changed or self.revision > old_revision + 1,
        )
