"""Each format's reader must read back the output of its writer."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator import formats
from annotator.domain.layers import Label, Layer
from annotator.domain.records import Record
from annotator.domain.spans import NIL_LINK, Span, TimeValue
from annotator.formats.io.span_utils import (
    Utf16OffsetConverter,
    escape_name,
    filter_overlaps,
    unescape_name,
)
from annotator.formats.registry import FORMATS, FormatCapability
from annotator.formats.writer import MANIFEST_NAME, ExportOutput

TEXT_FRAGMENTS = [*'张三北京𠮷😀。 \t<&"#=0aO', "👨‍👩‍👧", "\r\n", "\n"]
LABELS = ["PER", "人名", "My Label", "a#*]<&", "B-x", "_x0020_"]
OPTIONAL_MODULES = {"uima": "cassis", "spacy": "spacy"}
FORMAT_NAMES = [
    name
    for name, format in FORMATS.items()
    # A table of spans is read back as a table of documents.
    if format.read_function
    and format.write_function
    and format.layers
    and format.module != "spreadsheet"
]


@st.composite
def generate_record(draw, name):
    format = FORMATS[name]
    capabilities = format.capabilities
    # CoNLL supports no whitespace other than the space character.
    is_conll = format.module == "conll"
    pieces = [piece for piece in TEXT_FRAGMENTS if piece.strip() or piece == " " or not is_conll]
    text = "甲" + "".join(draw(st.lists(st.sampled_from(pieces), max_size=12))) + "乙"
    non_space_offsets = st.sampled_from(
        [i for i, character in enumerate(text) if not character.isspace()]
    )
    spans = {}
    for _ in range(draw(st.integers(1, 4))):
        start, last = sorted((draw(non_space_offsets), draw(non_space_offsets)))
        label, layer, link, value = draw(st.sampled_from(LABELS)), Layer.ENTITIES, None, None
        if "value" in format.details and (layer not in format.layers or draw(st.booleans())):
            layer = Layer.TIME
            value = TimeValue("DATE", "2024-03", draw(st.sampled_from([None, "END"])))
        elif "link" in format.details:
            link = draw(st.sampled_from([None, NIL_LINK, "Q1", "天宫 一号", "http://x/y"]))
        spans[start, last] = Span(start, last + 1, label, layer, link=link, value=value)
    retained = spans.values()
    if FormatCapability.CROSSING not in capabilities:
        retained = filter_overlaps(retained, allow_nesting=FormatCapability.NESTING in capabilities)
    return Record(text, tuple(retained), True)


@pytest.mark.parametrize("name", FORMAT_NAMES)
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(data=st.data())
def test_round_trip(name, data):
    pytest.importorskip(OPTIONAL_MODULES.get(name, "annotator"))
    format = FORMATS[name]
    written = data.draw(st.lists(generate_record(name), min_size=1, max_size=3))
    labels = [Label(0, Layer.ENTITIES, label, "#000000", None) for label in LABELS]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, f"out{format.suffix}" if format.suffix else MANIFEST_NAME)
        with path.open("wb") as file:
            output = ExportOutput(
                file, lambda n, data: Path(directory, n).write_bytes(data), "out", labels
            )
            format.write_records(written, output)
        read_back = list(formats.read_records(Path(directory)))
    assert not output.omitted
    assert [(r.text, set(r.spans)) for r in read_back] == [(r.text, set(r.spans)) for r in written]


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(st.text("a北𠮷😀", max_size=8))
def test_utf16_offsets(text):
    units = Utf16OffsetConverter(text)
    for point in range(len(text) + 1):
        assert units.to_utf16(point) == len(text[:point].encode("utf-16-le")) // 2
        assert units.from_utf16(units.to_utf16(point)) == point


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(["_", "x", "0020", "_x0020", " ", "人", "𠮷"])).map("".join))
def test_name_escaping_round_trips(name):
    assert unescape_name(escape_name(name, "[^a-zA-Z0-9_-]")) == name
