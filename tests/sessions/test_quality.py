import random
from dataclasses import replace

import pytest

from annotator.domain.layers import Layer
from annotator.domain.sampling import SamplingMethod, SuggestionSnapshot
from annotator.domain.spans import Span, State
from annotator.operations import annotations, labels
from annotator.sessions import dashboard_data
from annotator.sessions.quality import (
    QualityEstimate,
    ReviewOutcome,
    estimate_quality,
    read_outcomes,
)

TEXT = "林舟在北京大学见到了白露和苹果。"


def build_suggestion(*key):
    return Span(*key, state=State.SUGGESTED, confidence=0.8)


DISPLAYED_SPANS = [
    build_suggestion(0, 2, "PER"),
    build_suggestion(3, 5, "ORG"),
    build_suggestion(13, 15, "ORG"),
]


@pytest.fixture
def project(populate_project):
    project = populate_project([TEXT])
    (sentence,) = project.get_sentences(1)
    annotations.accept_span(project, 1, Span(3, 7, "ORG"))
    annotations.accept_span(project, 1, Span(10, 12, "PER"))
    annotations.confirm_sentence(
        project,
        sentence,
        DISPLAYED_SPANS[:1],
        SuggestionSnapshot(tuple(DISPLAYED_SPANS), SamplingMethod.RANDOM),
    )
    return project


def test_statistics_compare_suggestions_with_final_spans(project):
    statistics = dashboard_data.load_dashboard_data(project, Layer.ENTITIES)
    assert {name: (s.precision, s.recall) for name, s in statistics.by_label.items()} == {
        "ORG": (0, 0),
        "PER": (1, 0.5),
    }
    assert {c[:2]: c.examples[0][1:3] for c in statistics.confusions} == {
        ("ORG", "ORG"): (3, 7),
        ("ORG", None): (13, 15),
        (None, "PER"): (10, 12),
    }
    assert statistics.acceptance_curve == [(1, 1 / 3)]
    assert statistics.progress_curve[0][1] == statistics.reviewed_count == 1


def test_outcome_is_undone_and_redone_with_its_action(project):
    before = read_outcomes(project, Layer.ENTITIES)
    project.undo()
    annotations.confirm_sentence(project, project.get_sentences(1)[0], [])
    assert read_outcomes(project, Layer.ENTITIES) == []
    project.undo()
    annotations.confirm_sentence(
        project,
        project.get_sentences(1)[0],
        DISPLAYED_SPANS[:1],
        SuggestionSnapshot(tuple(DISPLAYED_SPANS)),
    )
    project.undo()
    project.redo()
    assert read_outcomes(project, Layer.ENTITIES) == [
        replace(before[0], sampling_method=SamplingMethod.SEQUENTIAL)
    ]


def test_second_review_updates_final_spans_but_keeps_first_snapshot(project):
    (sentence,) = project.get_sentences(1)
    annotations.reopen_sentence(project, sentence)
    annotations.reject_span(project, 1, Span(0, 2, "PER"))
    annotations.confirm_sentence(project, sentence, [], SuggestionSnapshot(()))
    (outcome,) = read_outcomes(project, Layer.ENTITIES)
    assert len(outcome.displayed_spans) == 3
    assert not outcome.accepted_keys


def test_label_rename_keeps_outcome_and_merge_invalidates_it(project):
    person_label, location_label, _ = project.labels()
    labels.update_label(project, replace(person_label, name="人名"))
    assert (
        dashboard_data.load_dashboard_data(project, Layer.ENTITIES).by_label["人名"].true_positives
        == 1
    )
    labels.merge_labels(project, person_label, location_label)
    assert read_outcomes(project, Layer.ENTITIES) == []


@pytest.mark.parametrize("spans", [None, (Span(0, 2, "PER"),)])
def test_missing_or_already_confirmed_suggestions_record_no_outcome(populate_project, spans):
    project = populate_project([TEXT])
    annotations.confirm_sentence(
        project, project.get_sentences(1)[0], [], SuggestionSnapshot(spans)
    )
    assert read_outcomes(project, Layer.ENTITIES) == []


def generate_outcomes(count, accuracy, sampling_method=SamplingMethod.RANDOM, seed=0):
    """Yield outcomes of two spans, each correct with probability `accuracy(review_count)`."""
    rng, final = random.Random(seed), (Span(0, 2, "PER"), Span(4, 6, "PER"))
    for review_count in range(count):
        displayed = (
            replace(s, label="PER" if rng.random() < accuracy(review_count) else "") for s in final
        )
        yield ReviewOutcome(1, sampling_method, review_count, tuple(displayed), final)


def test_estimate_ignores_uncertainty_samples_and_interval_covers_true_f1():
    hard = list(generate_outcomes(200, lambda review_count: 0.1, SamplingMethod.UNCERTAINTY))
    assert estimate_quality(hard) == QualityEstimate(None, None)
    trials = [
        [*generate_outcomes(40, lambda review_count: 0.8, seed=seed), *hard] for seed in range(100)
    ]
    estimates = [estimate_quality(trial).estimate for trial in trials]
    assert sum(abs(estimate.f1 - 0.8) <= estimate.margin for estimate in estimates) >= 90
    assert max(estimate.margin for estimate in estimates) < 0.15


def test_improvement_is_detected_only_while_learning_curve_rises():
    assert estimate_quality(
        list(generate_outcomes(1500, lambda review_count: 0.4 + review_count / 3000))
    ).is_improving
    assert (
        estimate_quality(list(generate_outcomes(1500, lambda review_count: 0.9))).is_improving
        is False
    )
