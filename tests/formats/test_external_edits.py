"""Edits made in another tool supersede the states that the export wrote."""

import json

import pytest

TEXT = "张三到北京。李四到上海。"
MACHINE_SPANS = [
    {"start": 0, "end": 2, "label": "PER", "state": "machine"},
    {"start": 6, "end": 8, "label": "PER", "state": "machine"},
]
PARTLY_REVIEWED = {"text": TEXT, "label": [[0, 2, "PER"]], "reviewed": {"entities": [[0, 6]]}}


@pytest.fixture
def target(create_builder):
    return create_builder()


def export_machine_labels(project_builder, name, format):
    project_builder.import_file(
        "a.jsonl", [{"text": TEXT, "spans": MACHINE_SPANS, "reviewed": False}]
    )
    return project_builder.export_file(name, format=format, machine=True)


def read_json(path):
    return json.loads(path.read_bytes())


def edit_file(path, old, new):
    content = path.read_bytes().decode()
    assert old in content
    path.write_bytes(content.replace(old, new, 1).encode())


def get_states(project_builder):
    return [state for _, state in project_builder.get_span_states()]


def test_predictions_accepted_in_label_studio_are_confirmed(project_builder, target):
    (task,) = read_json(export_machine_labels(project_builder, "out.json", "label-studio"))
    task["annotations"] = [{"result": task["predictions"][0]["result"], "lead_time": 2.8}]
    target.import_file("a.json", json.dumps([task]))
    assert (get_states(target), target.get_review_flags()) == (["confirmed"] * 2, [True, True])


@pytest.mark.parametrize(("lead_time", "expected"), [(None, [True, False]), (4.0, [True, True])])
def test_submitting_in_label_studio_completes_a_partial_review(
    project_builder, target, lead_time, expected
):
    project_builder.import_file("a.jsonl", [PARTLY_REVIEWED])
    (task,) = read_json(project_builder.export_file("out.json", format="label-studio"))
    task["annotations"][0]["lead_time"] = lead_time
    target.import_file("a.json", json.dumps([task]))
    assert target.get_review_flags() == expected


def test_machine_labels_accepted_in_prodigy_are_confirmed(project_builder, target):
    lines = export_machine_labels(project_builder, "out.jsonl", "prodigy").read_bytes().splitlines()
    target.import_file("a.jsonl", [json.loads(line) | {"answer": "accept"} for line in lines])
    assert (get_states(target), target.get_review_flags()) == (["confirmed"] * 2, [True, True])


@pytest.mark.parametrize("format", ["doccano", "jsonl"])
@pytest.mark.parametrize("added", [[], [[6, 8, "PER"]]])
def test_editing_in_doccano_completes_a_partial_review(project_builder, target, format, added):
    project_builder.import_file("a.jsonl", [PARTLY_REVIEWED])
    record = read_json(project_builder.export_file("out.jsonl", format=format))
    target.import_file("a.jsonl", [record | {"label": record["label"] + added, "Comments": []}])
    assert target.get_review_flags() == [True, bool(added)]
    assert "spans_checksum" not in target.get_records()[0].meta


@pytest.mark.parametrize(
    ("format", "old", "new"),
    [
        ("brat", "张三\n", "张三\nT2\tPER 6 8\t李四\n"),
        ("yedda", "李四", "[@李四#PER*]"),
        ("uima", 'value="PER"', 'value="ORG"'),
    ],
)
def test_manifest_holds_until_the_spans_are_edited(
    project_builder, create_builder, format, old, new
):
    project_builder.import_file("a.jsonl", [PARTLY_REVIEWED])
    directory = project_builder.export_file("out", format=format)
    before, after = create_builder(), create_builder()
    before.import_file(directory)
    edit_file(next(p for p in directory.iterdir() if p.suffix in (".ann", ".xmi")), old, new)
    after.import_file(directory)
    assert (before.get_review_flags(), after.get_review_flags()) == ([True, False], [True, True])


@pytest.mark.parametrize(
    ("format", "old", "new"),
    [("brat", "A2\tMachine T1\n", ""), ("brat", "PER 0 2", "ORG 0 2"), ("yedda", "[$", "[@")],
)
def test_sentence_with_an_untouched_machine_label_stays_unreviewed(
    project_builder, target, format, old, new
):
    directory = export_machine_labels(project_builder, "out", format)
    edit_file(next(directory.glob("*.ann")), old, new)
    target.import_file(directory)
    assert [state == "confirmed" for state in get_states(target)] == [True, False]
    assert target.get_review_flags() == [True, False]


@pytest.mark.parametrize(("format", "name"), [("doccano", "out.jsonl"), ("uima", "out")])
def test_untouched_machine_labels_are_not_confirmed(project_builder, target, format, name):
    target.import_file(export_machine_labels(project_builder, name, format))
    assert (get_states(target), target.get_review_flags()) == (["machine"] * 2, [False, False])
