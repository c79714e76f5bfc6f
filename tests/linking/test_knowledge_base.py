import json
import subprocess
import sys

import pytest

from annotator import exporting
from annotator.domain.knowledge_base import Mention, Neighbour
from annotator.domain.spans import NIL_LINK, Span, State
from annotator.errors import UserError
from annotator.formats.knowledge_base.fields import ColumnRole
from annotator.linking import operations
from annotator.linking.knowledge_base_import import import_knowledge_base
from annotator.linking.linker import Linker
from annotator.project import Project
from annotator.storage.knowledge_base_schema import entities


def get_links(project, document):
    spans_by_sentence = project.get_spans(
        sentence.id for sentence in project.get_sentences(document)
    )
    return [span.link for spans in spans_by_sentence.values() for span in spans]


def test_reimport_updates_entities_and_keeps_links_and_aliases(
    project, import_entities, add_document
):
    import_entities(
        {"id": "a", "name": "远川建设", "type": "公司", "总部": "南京"}, {"id": "b", "name": "星澜"}
    )
    document, (span,) = add_document("远川开工了。", "远川")
    operations.link_span(project, document, span, "a")
    operations.add_alias(project, "a", "老远")
    linker = Linker(project)
    imported = import_entities(
        {"id": "a", "name": "江海集团"}, {"id": "b", "name": "星澜"}, {"id": "c", "name": "云杉"}
    )
    assert (imported.added_count, imported.updated_count, imported.unchanged_count) == (1, 1, 1)
    assert get_links(project, document) == ["a"]
    (candidate, *_) = linker.rank_candidates(Mention("老远")).candidates
    assert (candidate.entity.name, candidate.entity.type) == ("江海集团", "公司")
    assert candidate.neighbours == (Neighbour("总部", "南京"),)
    project.undo()
    assert operations.get_entities(project, "ac")["a"].name == "远川建设"
    assert linker.rank_candidates(Mention("云杉")).candidates == ()


def test_old_name_is_not_found_after_update(project, import_entities):
    import_entities({"id": "a", "name": "远川建设"})
    import_entities({"id": "a", "name": "江海集团"})
    assert Linker(project).rank_candidates(Mention("远川建设")).candidates == ()


def test_identical_reimport_records_no_action(project, import_entities):
    import_entities({"name": "远川", "总部": "南京"})
    assert import_entities({"name": "远川", "总部": "南京"}).unchanged_count == 1
    project.undo()
    assert not operations.has_knowledge_base(project)


def test_mapping_for_missing_column_is_rejected(project, tmp_path):
    (tmp_path / "g.csv").write_text("股票代码,名称\n1,远川\n", encoding="utf-8")
    with pytest.raises(UserError, match="no column “股票代号”"):
        import_knowledge_base(project, [tmp_path / "g.csv"], columns={"股票代号": ColumnRole.ID})
    with pytest.raises(UserError, match="no column “3”"):
        import_knowledge_base(project, [tmp_path / "g.csv"], columns={"3": ColumnRole.ID})
    assert (
        import_knowledge_base(
            project, [tmp_path / "g.csv"], columns={"1": ColumnRole.ID}
        ).added_count
        == 1
    )


def test_cancelled_import_is_invisible_and_rolled_back(project, import_entities):
    def cancel_import(task, done, total):
        if task == "Indexing" and done:
            with Project(project.path) as other_project:
                assert not operations.has_knowledge_base(other_project)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_entities(
            *({"id": n, "name": f"实体{n}"} for n in range(1, 2500)), progress=cancel_import
        )
    with project.database.begin_read() as connection:
        assert connection.execute(entities.select()).first() is None


def test_relations_import_before_or_after_nodes(project, tmp_path):
    nodes, edges = tmp_path / "nodes.csv", tmp_path / "edges.csv"
    nodes.write_text(":ID,name\n1,远川\n2,建筑业\n", encoding="utf-8")
    edges.write_text(":START_ID,:END_ID,:TYPE\n1,2,行业\n9,2,行业\n1,9,行业\n", encoding="utf-8")
    with pytest.raises(UserError, match="together with the file of entities"):
        import_knowledge_base(project, [edges])
    for imports in ([[edges, nodes]], [[nodes], [edges]]):
        assert [import_knowledge_base(project, files) for files in imports][-1].unknown_count == 1
        linker = Linker(project)
        assert linker.rank_candidates(Mention("远川")).candidates[0].neighbours == (
            ("行业", "建筑业", False),
        )
        assert linker.rank_candidates(Mention("建筑业")).candidates[0].neighbours == (
            ("行业", "远川", True),
        )
        project.undo()


def test_link_all_mentions_is_one_action_and_skips_decided_spans(demo_project, add_document):
    first, spans = add_document("天宫升空。天宫入轨。大闹天宫。", "天宫")
    second, _ = add_document("😀天宫返回。", "天宫")
    other_document, _ = add_document("天宫开业。", "天宫", "LOC")
    operations.link_span(demo_project, first, spans[2], NIL_LINK)
    assert operations.link_matching_spans(demo_project, first, spans[0], "tg1")[1] == 3
    assert [
        get_links(demo_project, document_id) for document_id in (first, second, other_document)
    ] == [
        ["tg1", "tg1", ""],
        ["tg1"],
        [None],
    ]
    assert [
        occurrence.mention.after
        for occurrence in operations.list_entity_occurrences(demo_project, "tg1")
    ] == [
        "升空。",
        "入轨。",
        "返回。",
    ]
    demo_project.undo()
    assert get_links(demo_project, first) + get_links(demo_project, second) == [
        None,
        None,
        "",
        None,
    ]


def test_unlinked_sample_ignores_undone_imports(project, add_document):
    _, spans = add_document("天宫升空。", "天宫")
    add_document("神舟返回。" * 200, "神舟")
    project.undo()
    assert [item.span for item in operations.sample_unlinked_occurrences(project, 1)] == spans


def test_only_confirmed_links_are_exported(demo_project, add_document, tmp_path):
    document, _ = add_document("天宫一号与神舟五号。", "天宫一号")
    operations.link_span(demo_project, document, Span(5, 9, "ORG", state=State.SUGGESTED), "sz5")
    assert Linker(demo_project).rank_candidates(Mention("天宫一号")).link == "tg1"
    exporting.export(demo_project, tmp_path / "out.jsonl")
    spans = json.loads((tmp_path / "out.jsonl").read_bytes())["spans"]
    assert [span.get("link") for span in spans] == [None, "sz5"]


def test_created_entity_is_linked_and_undoable_from_another_process(project, add_document):
    document, (span,) = add_document("望舒三号升空。", "望舒三号")
    linker = Linker(project)
    _, new = operations.create_entity(project, " 望舒三号探测器 ", span_to_link=(document, span))
    assert (
        get_links(project, document) == [new] == [linker.rank_candidates(Mention("望舒3号")).link]
    )
    undo = "import sys, annotator.project as p; p.Project(sys.argv[1]).undo()"
    subprocess.run([sys.executable, "-c", undo, project.path], check=True)
    assert get_links(project, document) == [None]
    assert linker.rank_candidates(Mention("望舒3号")).candidates == ()


@pytest.mark.parametrize(
    ("entity", "alias", "message"),
    [("tg1", " ", "cannot be empty"), ("cz5", "胖五", "already a name"), ("x", "甲", "no entity")],
)
def test_invalid_alias_is_rejected(demo_project, entity, alias, message):
    with pytest.raises(UserError, match=message):
        operations.add_alias(demo_project, entity, alias)


def test_kb_import_and_link_commands(tmp_path):
    def run_cli(*arguments):
        command = [sys.executable, "-m", "annotator", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    (tmp_path / "g.csv").write_text("甲,乙\nt,天宫一号\ns,神舟五号\n", encoding="utf-8")
    (tmp_path / "m.txt").write_text("TG-1\n水稻\n一号舱\n", encoding="utf-8")
    (tmp_path / "d.jsonl").write_text('{"mention": "一号舱", "id": "s"}', encoding="utf-8")
    refused = run_cli("kb", "import", "p", "g.csv")
    assert refused.returncode == 1 and "--column" in refused.stderr
    assert not (tmp_path / "p").exists()
    assert (
        "2 added"
        in run_cli("kb", "import", "p", "g.csv", "--column=id=甲", "--column=name=乙").stderr
    )
    output = run_cli("link", "m.txt", "--project", "p", "--learn", "d.jsonl").stdout
    records = list(map(json.loads, output.splitlines()))
    assert [record["id"] for record in records] == ["t", None, "s"]
    assert records[0]["candidates"][0].keys() >= {"id", "name", "score"}
