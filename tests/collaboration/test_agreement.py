import json
import random

import pytest
from sklearn.metrics import cohen_kappa_score, f1_score
from typer.testing import CliRunner

from annotator import importing
from annotator.cli import app
from annotator.collaboration import agreement, conflicts

LABELS = ["LOC", "ORG", "PER"]


def test_f1_and_kappa_match_scikit_learn(create_project, tmp_path):
    rng, main_project = random.Random(0), create_project()
    texts = [f"第{index:02}句话里面有些名字。" for index in range(40)]
    slots = [(row, offset) for row in range(len(texts)) for offset in (0, 4, 8)]
    consensus = {slot: (rng.randint(1, 3), rng.choice(LABELS)) for slot in slots}
    spans_by_annotator = {}
    for name in "abc":
        annotations = (
            (slot, consensus[slot] if rng.random() < 0.7 else (2, rng.choice(LABELS)))
            for slot in slots
            if rng.random() < 0.9
        )
        spans_by_annotator[name] = {
            (row, offset, offset + size, label) for (row, offset), (size, label) in annotations
        }
        records = (
            {
                "text": text,
                "label": [span[1:] for span in spans_by_annotator[name] if span[0] == row],
            }
            for row, text in enumerate(texts)
        )
        (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
        importing.import_files(main_project.project, [tmp_path / "in.jsonl"], annotator=name)

    def get_character_tags(name, label_names):
        tags = {
            (r, offset): n
            for r, s, e, n in spans_by_annotator[name]
            if n in label_names
            for offset in range(s, e)
        }
        return [
            tags.get((r, offset), "O")
            for r, text in enumerate(texts)
            for offset in range(len(text))
        ]

    pairs = agreement.compute_agreement(main_project.project)
    assert [(p.first, p.second, p.sentences) for p in pairs] == [
        (*names, 40) for names in ("ab", "ac", "bc")
    ]
    for pair in pairs:
        names = pair.first, pair.second
        for label_names, scores in [
            (LABELS, pair.overall),
            *(([n], pair.by_label[n]) for n in LABELS),
        ]:
            spans = [
                span
                for span in spans_by_annotator[names[0]] | spans_by_annotator[names[1]]
                if span[3] in label_names
            ]
            assert scores.f1 == pytest.approx(
                f1_score(*([s in spans_by_annotator[n] for s in spans] for n in names))
            )
            assert scores.kappa == pytest.approx(
                cohen_kappa_score(*(get_character_tags(n, label_names) for n in names))
            )


def test_agreement_ignores_resolutions_and_unreviewed_spans(main_project, annotator_a, annotator_b):
    main_project.merge_copies(
        annotator_a, annotator_b, main_project.copy_for("丙").add_spans((0, 2, "PER"))
    )
    before = agreement.compute_agreement(main_project.project)
    conflicts.resolve_conflict(main_project.project, *main_project.get_conflicts(), [])
    assert agreement.compute_agreement(main_project.project) == before
    assert [(pair.first, pair.second, pair.overall.same) for pair in before] == [("乙", "甲", 2)]


def test_agreement_is_undefined_without_spans(main_project):
    main_project.merge_copies(
        main_project.copy_for("甲").review_sentence(0),
        main_project.copy_for("乙").review_sentence(0),
    )
    assert agreement.compute_agreement(main_project.project)[
        0
    ].overall == agreement.AgreementScores(0, 0, 0, None, None)


def test_merge_agreement_split_and_whoami_commands(annotator_a, annotator_b, tmp_path):
    def run_cli(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)))

    merged_path = tmp_path / "whole.annotator"
    assert "two people" in str(run_cli("agreement", annotator_a.path).exception)
    assert "no such project" in str(run_cli("merge", merged_path, tmp_path / "missing").exception)
    assert not merged_path.exists()
    assert (
        "1 disagreement" in run_cli("merge", merged_path, annotator_a.path, annotator_b.path).stderr
    )
    assert "nothing new" in run_cli("merge", merged_path, annotator_a.path, annotator_b.path).stderr
    assert run_cli("agreement", merged_path).stdout.split()[-6::5] == ["0.6667", "(all)"]
    assert (
        json.loads(run_cli("agreement", merged_path, "--json").stdout)["by_label"]["PER"]["kappa"]
        == 1
    )
    assert len(run_cli("split", merged_path, tmp_path / "out", "丙", "丁").stdout.splitlines()) == 2
    assert run_cli("whoami", "戊").stdout == run_cli("whoami").stdout == "戊\n"
