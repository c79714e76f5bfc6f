"""Read the paragraphs and table cells of a Word document, with tracked changes applied."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from annotator.domain.records import Record
from annotator.formats.io import xml_utils
from annotator.formats.io.archives import open_archive
from annotator.formats.source import SourceFile
from annotator.messages import Message

MAX_PART_BYTES = 128 << 20  # Parsed XML takes ten times as much memory.
_BODY_PART = re.compile(r"word/document\d*\.xml")  # Word for the web adds a number.
_NOTE_PARTS = {
    "word/footnotes.xml": Message("the footnotes"),
    "word/endnotes.xml": Message("the endnotes"),
    "word/comments.xml": Message("the comments"),
}
_CHARACTER_BY_TAG = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Paragraph properties, deleted text, ruby text, and the fallback copy of a text box.
_SKIPPED_TAGS = {"pPr", "del", "moveFrom", "rt", "Fallback"}


def read_records(source: SourceFile) -> Iterator[Record]:
    """Yield one record with the body text of `source`. Footnotes and comments are reported.

    Raise `UserError` if it is not a Word document, or is over a size limit.
    """
    with open_archive(source.path) as archive:
        body = next(filter(_BODY_PART.fullmatch, archive.namelist()), None)
        if body is None:
            raise source.build_error(
                Message("this is not a Word document. Save it as .docx and try again")
            )
        text = _read_part_text(source, archive, body)
        for part in archive.namelist():
            if part in _NOTE_PARTS and _read_part_text(source, archive, part).strip():
                source.warn(Message("parts left out"), _NOTE_PARTS[part])
    yield Record(text.removesuffix("\n"), name=source.path.stem)


def _read_part_text(source: SourceFile, archive: ZipFile, part: str) -> str:
    if archive.getinfo(part).file_size > MAX_PART_BYTES:
        raise source.build_error(
            Message("unpacked, its text is over the limit of 128 MB. Split it")
        )
    return "".join(_iter_text_runs(xml_utils.parse_xml(source, archive.read(part))))


def _iter_text_runs(root: Element) -> Iterator[str]:
    stack: list[Element | str] = [root]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            yield item
        elif (tag := xml_utils.get_local_name(item.tag)) not in _SKIPPED_TAGS:
            yield item.text or "" if tag == "t" else _CHARACTER_BY_TAG.get(tag, "")
            stack += ["\n" * (tag == "p"), *reversed(item)]
