"""A real project file, with short methods that populate and inspect it."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from annotator import exporting, importing
from annotator.collaboration import conflicts, merge
from annotator.domain.spans import Span, State
from annotator.operations import annotations
from annotator.project import Project


class ProjectBuilder:
    """The project at `path`, opened by the annotator `name`.

    Methods apply to the document `document_id`, or to all documents while it is None. The builder
    appends itself to `open_builders`, whose projects the fixtures close.
    """

    def __init__(self, path, name, open_builders, document_id=None):
        self.path, self.directory, self.document_id = path, path.parent, document_id
        self.project = Project(path, create=True, annotator=name)
        self._open_builders = open_builders
        open_builders.append(self)

    def write_file(self, name, content):
        """Write `content` (bytes, text or a list of JSON records) and return the path."""
        if isinstance(content, list):
            content = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in content)
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def import_file(self, name, content=None, **options):
        path = self.directory / name if content is None else self.write_file(name, content)
        return importing.import_files(self.project, [path], **options)

    def export_file(self, name, **options):
        self.export_counts = exporting.export(self.project, self.directory / name, **options)
        return self.directory / name

    def export_jsonl(self, **options):
        lines = self.export_file("out.jsonl", **options).read_bytes().splitlines()
        return [json.loads(line) for line in lines]

    def get_records(self):
        return list(exporting.iter_records(self.project))

    def get_texts(self):
        return [record.text for record in self.get_records()]

    def get_mentions(self):
        return [(r.text[s.start : s.end], s.label) for r in self.get_records() for s in r.spans]

    def add_document(self, text):
        self.import_file("in.jsonl", [{"text": text}])
        self.text, self.document_id = text, self.project.list_document_ids()[-1]

    def find_span(self, substring, label, occurrence_index=0):
        start = -1
        for _ in range(occurrence_index + 1):
            start = self.text.index(substring, start + 1)
        return Span(start, start + len(substring), label)

    def accept_span(self, substring, label, occurrence_index=0):
        span = self.find_span(substring, label, occurrence_index)
        annotations.accept_span(self.project, self.document_id, span)

    def get_sentences(self, document=None):
        document = document or self.document_id
        document_ids = [document] if document else self.project.list_document_ids()
        return [
            sentence
            for document_id in document_ids
            for sentence in self.project.get_sentences(document_id)
        ]

    def get_stored_spans(self, document=None):
        sentence_ids = [sentence.id for sentence in self.get_sentences(document)]
        return [span for spans in self.project.get_spans(sentence_ids).values() for span in spans]

    def get_spans(self, document=None):
        """Return the confirmed spans."""
        return [span for span in self.get_stored_spans(document) if span.state is State.CONFIRMED]

    def get_span_keys(self, document=None):
        return [span.key[:3] for span in self.get_spans(document)]

    def get_span_states(self):
        return [(span.label, span.state.value) for span in self.get_stored_spans()]

    def get_review_flags(self, document=None):
        return [bool(sentence.reviewed) for sentence in self.get_sentences(document)]

    def get_label(self, name):
        return next(label for label in self.project.labels() if label.name == name)

    def copy_with_wal(self, directory):
        """Copy the open project file and its WAL to `directory`, as a crash would leave them."""
        directory.mkdir()
        return [Path(shutil.copy(f"{self.path}{suffix}", directory)) for suffix in ("", "-wal")]

    def reopen_project(self):
        self.project.close()
        self.project = Project(self.path, annotator=self.project.annotator)

    def copy_for(self, name, stem=None):
        path = self.path.with_name(f"{stem or name}.annotator")
        self.project.database.copy_to(path)
        return ProjectBuilder(path, name, self._open_builders, self.document_id)

    def open_as(self, name):
        return ProjectBuilder(self.path, name, self._open_builders, self.document_id)

    def add_spans(self, *spans, document=1):
        for span in spans:
            span = span if isinstance(span, Span) else Span(*span)
            annotations.accept_span(self.project, document, span)
        return self

    def review_sentence(self, index, *spans, document=1):
        self.add_spans(*spans, document=document)
        annotations.confirm_sentence(self.project, self.project.get_sentences(document)[index], [])
        return self

    def merge_copies(self, *copies):
        return merge.merge_projects(self.project, [copy.path for copy in copies])

    def get_conflicts(self):
        return [
            conflicts.get_conflict(self.project, key)
            for key in conflicts.list_conflict_keys(self.project)
        ]

    def get_annotator_spans(self, name):
        return [tuple(span) for span in self.export_jsonl(annotator=name)[0]["label"]]

    def fetch_rows(self, *tables):
        tables = tables or ("spans", "reviews", "versions", "notes", "documents", "actions")
        with closing(sqlite3.connect(self.path)) as connection:
            return [connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables]
