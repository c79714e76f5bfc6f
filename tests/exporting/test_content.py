"""What an export withholds, and that it counts whatever it omits."""

import json
import zipfile

import openpyxl
import pytest

from annotator import exporting
from annotator.errors import UserError
from annotator.exporting import conversion
from annotator.formats.corpus.spreadsheet import MAX_EXCEL_CELL_LENGTH
from annotator.formats.registry import WRITABLE_FORMATS

OPTIONAL_MODULES = {"uima": "cassis", "spacy": "spacy"}
NOTE = "内部备注"


def build_record(index, annotator, label="PER"):
    return {
        "text": f"张三昨天去了{index}号楼。",
        "annotator": annotator,
        "spans": [
            {"start": 0, "end": 2, "label": label},
            {"start": 2, "end": 4, "label": "EXPLICIT", "layer": "time"},
        ],
        "rejected": [{"start": 4, "end": 5, "label": "LOC"}],
        "reviewed": True,
        "notes": [{"start": 0, "end": 2, "text": NOTE, "flagged": True}],
    }


@pytest.fixture
def team_builder(project_builder):
    """Six documents by alice. Bob agrees on one and disagrees on another."""
    project_builder.import_file("a.jsonl", [build_record(index, "alice") for index in range(6)])
    project_builder.import_file(
        "b.jsonl", [build_record(0, "bobby"), build_record(1, "bobby", "ORG")]
    )
    return project_builder


def read_content(path):
    if path.is_dir():
        return "".join(map(read_content, path.iterdir()))
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return "".join(archive.read(name).decode() for name in archive.namelist())
    return path.read_bytes().decode(errors="replace")


@pytest.mark.parametrize("annotator", [None, "alice"])
@pytest.mark.parametrize(
    ("format", "split"),
    [
        *((format, "1:1") for format in WRITABLE_FORMATS),
        ("csv", None),
        ("tsv", None),
        ("xlsx", None),
    ],
)
def test_datasets_and_span_tables_hold_no_names_notes_or_paths(
    team_builder, format, split, annotator
):
    pytest.importorskip(OPTIONAL_MODULES.get(format, "annotator"))
    content = read_content(
        team_builder.export_file("out", format=format, split=split, annotator=annotator)
    )
    for private_text in "alice", "bobby", NOTE, "flagged", team_builder.directory.name, "项目":
        assert private_text not in content
    assert team_builder.export_counts.omitted["notes and flags"] == 8


def test_names_and_notes_are_included_on_request_and_in_team_exchange(team_builder):
    def find_private_text(name, **options):
        content = read_content(team_builder.export_file(name, **options))
        return [text for text in ("bobby", NOTE) if text in content]

    assert find_private_text("out.jsonl") == ["bobby", NOTE]
    assert find_private_text("out", split="1:1", with_annotators=True) == ["bobby"]
    assert find_private_text("out", split="1:1", with_notes=True) == [NOTE]
    assert team_builder.export_counts.omitted == {
        "names of annotators": 2,
        "spans in other annotators' versions": 2,
        exporting.selection.DISPUTED_SENTENCES: 1,
    }
    assert "alice" in read_content(team_builder.export_file("out.xlsx", with_annotators=True))


def test_an_anonymous_split_imports_with_the_same_labels_and_reviews(team_builder, create_builder):
    copy = create_builder()
    assert (
        copy.import_file(team_builder.export_file("out", split="1:1")).report.unreadable_count == 0
    )
    assert sorted(copy.get_mentions()) == sorted(team_builder.get_mentions())
    assert {r.text: r.reviewed for r in copy.get_records()}["张三昨天去了1号楼。"].keys() == {
        "time"
    }


def test_a_detail_without_a_description_is_counted_by_its_name(project_builder, monkeypatch):
    monkeypatch.setattr(conversion, "_DETAIL_DESCRIPTIONS", {})
    span = {"start": 0, "end": 2, "label": "LOC", "link": "Q956"}
    project_builder.import_file("a.jsonl", [{"text": "北京。", "spans": [span], "reviewed": True}])
    omitted = exporting.export(project_builder.project, None, format="conll").omitted
    assert omitted == {"“link” fields of spans": 1}


def test_a_layer_that_a_fully_annotated_format_cannot_hold_is_refused(team_builder):
    with pytest.raises(UserError, match="Choose one of: Entities, Time"):
        team_builder.export_file("out.conll", layers=["punctuation"])


def test_filtered_spans_and_notes_are_counted(team_builder):
    team_builder.export_jsonl(annotator="bobby", layers=["entities"], labels=["PER", "LOC"])
    assert team_builder.export_counts.omitted == {
        "spans in other annotators' versions": 4 * 3 + 1,
        "notes and flags": 6,
        "spans in other layers": 2,
        "spans with other labels": 1,
    }


@pytest.mark.parametrize("split", [None, "1:1"])
@pytest.mark.parametrize("format", ["jsonl", "conll", "csv", "text"])
def test_machine_labels_and_stored_suggestions_are_counted_once(project_builder, format, split):
    spans = [
        {"start": 0, "end": 2, "label": "PER", "state": "machine"},
        {"start": 3, "end": 5, "label": "LOC", "state": "suggested"},
    ]
    project_builder.import_file(
        "a.jsonl", [{"text": f"李四在北京{index}。", "spans": spans} for index in range(3)]
    )
    project_builder.import_file("b.jsonl", [build_record(index, "alice") for index in range(2)])
    omitted = exporting.export(project_builder.project, None, format=format, split=split).omitted
    assert (omitted["machine labels"], omitted["stored suggestions"]) == (3, 3)
    counts = exporting.export(
        project_builder.project, None, format=format, split=split, machine=True
    )
    assert "machine labels" not in counts.omitted


@pytest.mark.parametrize(
    "text", ["长" * (MAX_EXCEL_CELL_LENGTH + 1), "😀" * (MAX_EXCEL_CELL_LENGTH // 2 + 1)], ids=len
)
def test_text_too_long_for_an_excel_cell_is_refused(project_builder, text):
    project_builder.import_file("a.jsonl", [{"text": text, "name": "长篇"}])
    with pytest.raises(UserError, match="“长篇” does not fit in an Excel cell"):
        project_builder.export_file("out.xlsx", format="texts-xlsx")
    assert not (project_builder.directory / "out.xlsx").exists()


def test_excel_cells_hold_their_text_exactly(project_builder):
    texts = ["长" * MAX_EXCEL_CELL_LENGTH, "<r>甲 & 乙</r>"]
    project_builder.import_file("a.jsonl", "\n".join(json.dumps({"text": text}) for text in texts))
    sheet = openpyxl.load_workbook(
        project_builder.export_file("out.xlsx", format="texts-xlsx")
    ).active
    assert [cell.value for cell in sheet["C"][1:]] == texts
