"""spaCy's DocBin. `doc.ents` has the flat spans, and `doc.spans["sc"]` has all spans."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from annotator.domain.records import Record
from annotator.domain.spans import Span
from annotator.formats.io.optional_imports import import_optional
from annotator.formats.io.span_utils import (
    UNSUPPORTED_ANNOTATIONS,
    decode_link,
    encode_link,
    filter_overlaps,
)
from annotator.formats.io.text_files import MAX_FILE_BYTES, open_binary
from annotator.formats.source import SourceFile
from annotator.formats.writer import ExportOutput
from annotator.messages import Message

_CHUNK_BYTES = 1 << 16


def read_records(source: SourceFile) -> Iterator[Record]:
    """Yield a reviewed record for each `Doc` of `source`.

    Raise `UserError` if it is unreadable or too large, or if spaCy is not installed.
    """
    spacy_tokens, vocab = import_optional("spacy.tokens"), import_optional("spacy.vocab").Vocab()
    with open_binary(source.path) as file:
        data = file.read()
    try:
        if _is_too_large(data):
            raise source.build_error(Message("unpacked, it is larger than the limit of 1 GB"))
        for doc in spacy_tokens.DocBin().from_bytes(data).get_docs(vocab):
            if doc.cats:
                source.warn(
                    UNSUPPORTED_ANNOTATIONS,
                    Message("the categories of {text!r}", text=doc.text[:20]),
                )
            yield _convert_doc(doc)
    except (zlib.error, ValueError, LookupError, TypeError) as error:
        raise source.build_error(Message("not a spaCy DocBin that can be read")) from error


def _is_too_large(data: bytes) -> bool:
    stream, size = zlib.decompressobj(), 0
    for start in range(0, len(data), _CHUNK_BYTES):
        size += len(stream.decompress(data[start : start + _CHUNK_BYTES]))
        if size > MAX_FILE_BYTES:
            return True
    return False


def _convert_doc(doc: Any) -> Record:
    spans = [
        Span(span.start_char, span.end_char, span.label_, link=decode_link(span.kb_id_))
        for group in (doc.ents, *doc.spans.values())
        for span in group
        if span.label_
    ]
    unannotated_tokens = () if "sc" in doc.spans else (token for token in doc if not token.ent_iob)
    gaps = tuple((token.idx, token.idx + len(token)) for token in unannotated_tokens)
    return Record(doc.text, tuple(spans), True, gaps=gaps)


def write_records(records: Iterable[Record], output: ExportOutput) -> None:
    """Write `records` to `output` with one token per character, like spaCy's Chinese tokenizer."""
    spacy_tokens, vocab = import_optional("spacy.tokens"), import_optional("spacy.vocab").Vocab()
    doc_bin = spacy_tokens.DocBin(attrs=["ENT_IOB", "ENT_TYPE", "ENT_KB_ID"])
    for record in records:
        doc = spacy_tokens.Doc(vocab, words=list(record.text), spaces=[False] * len(record.text))
        spacy_spans = {
            s: spacy_tokens.Span(doc, s.start, s.end, s.label, kb_id=encode_link(s.link) or 0)
            for s in record.spans
        }
        doc.set_ents(
            [spacy_spans[span] for span in filter_overlaps(record.spans, allow_nesting=False)]
        )
        doc.spans["sc"] = list(spacy_spans.values())
        doc_bin.add(doc)
    output.file.write(doc_bin.to_bytes())
