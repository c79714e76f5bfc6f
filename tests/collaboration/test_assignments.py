from collections import Counter
from itertools import combinations

import pytest

from annotator import user_settings
from annotator.collaboration import assignments
from annotator.errors import UserError
from annotator.operations import labels, notes
from annotator.project import Project
from annotator.storage.schema import metadata


def test_partition_is_balanced_and_every_pair_overlaps():
    lengths = {document_id: 10 + document_id % 7 for document_id in range(200)}
    partitions, shared = assignments.partition_documents(lengths, 4, 15)
    assignment_counts = Counter(
        document_id for partition in partitions for document_id in partition
    )
    assert assignment_counts == {
        document_id: 1 + (document_id in shared) for document_id in lengths
    }
    assert [len(first & second) for first, second in combinations(partitions, 2)] == [5] * 6
    loads = [sum(lengths[document_id] for document_id in partition) for partition in partitions]
    assert max(loads) - min(loads) <= max(lengths.values())


def test_packets_round_trip_with_annotator_names(create_project, tmp_path):
    main_project = create_project("完成的密文。", *["同一句话。"] * 4).review_sentence(0)
    labels.add_label(main_project.project, "产品")
    created_packets = assignments.split_project(
        main_project.project, tmp_path / "分包", ["甲", "乙/2"], overlap_percent=0
    )
    copies = [create_project.open(packet.path) for packet in created_packets]
    assert [copy.project.annotator for copy in copies] == ["甲", "乙/2"]
    assert "密文".encode() not in created_packets[0].path.read_bytes()
    assert copies[0].project.undo() is None
    last = copies[1].project.list_document_ids()[-1]
    copies[1].review_sentence(0, (0, 2, "产品"), document=last)
    assert main_project.merge_copies(*copies).annotators == ("乙/2",)
    assert [
        document_id
        for document_id in main_project.project.list_document_ids()
        if main_project.get_span_keys(document_id)
    ] == [last]


def test_blind_packet_has_no_annotations(annotator_a, create_project, tmp_path):
    with pytest.raises(UserError, match="No document is left"):
        assignments.split_project(annotator_a.project, tmp_path, ["乙"])
    (packet,) = assignments.split_project(annotator_a.project, tmp_path, ["乙"], blind=True)
    blind = create_project.open(packet.path)
    assert (blind.get_span_keys(), blind.get_review_flags()) == ([], [False, False])


def test_only_setup_and_corpus_tables_have_rows_in_a_blind_packet(
    main_project, annotator_a, annotator_b, create_project, tmp_path
):
    notes.set_note(annotator_a.project, 1, 0, 2, "内部备注")
    main_project.merge_copies(annotator_a, annotator_b)
    (packet,) = assignments.split_project(main_project.project, tmp_path, ["丙"], blind=True)

    def list_nonempty_tables(project_copy):
        return {name for name in metadata.tables if project_copy.fetch_rows(name) != [[]]}

    expected = {"state", "annotators", "labels", "imports", "documents", "sentences", "tallies"}
    assert list_nonempty_tables(create_project.open(packet.path)) == expected
    assert list_nonempty_tables(main_project) >= {
        "spans",
        "reviews",
        "versions",
        "notes",
        "actions",
    }
    assert "内部备注".encode() not in packet.path.read_bytes()


@pytest.mark.parametrize(
    ("names", "overlap", "message"),
    [
        (["Li", "li"], 100, "of their own"),
        (["甲", " "], 100, "needs a name"),
        (["甲", "乙"], 101, "percentage"),
        (["甲", "乙"], 0, "too few documents"),
        (["乙", "在"], 100, "someone's work"),
    ],
)
def test_invalid_split_writes_nothing(main_project, tmp_path, names, overlap, message):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "项目-在.annotator").write_bytes(b"work")
    with pytest.raises(UserError, match=message):
        assignments.split_project(
            main_project.project, tmp_path / "out", names, overlap_percent=overlap
        )
    assert [path.read_bytes() for path in (tmp_path / "out").iterdir()] == [b"work"]


def test_annotator_name_is_stored_per_machine_or_per_packet(main_project, create_project, tmp_path):
    main_project.project.set_annotator(" 王 五 ")
    assert create_project.open(main_project.path).project.annotator == "王 五"
    (packet,) = assignments.split_project(main_project.project, tmp_path, ["甲"])
    with Project(packet.path) as opened:
        opened.set_annotator("乙")
    assert create_project.open(packet.path).project.annotator == "乙"
    assert user_settings.get_annotator_name() == "王 五"
