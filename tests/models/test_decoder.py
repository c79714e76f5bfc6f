from itertools import product

import numpy as np
import pycrfsuite
import pytest

from annotator.models.crf.batch_training import build_crfsuite_items, warm_start_with_crfsuite
from annotator.models.crf.forward_backward import ANY_TAG, Tagset, run_forward_backward
from annotator.models.crf.model import Crf, Hyperparameters, SequenceBatch
from annotator.models.features.templates import FeatureTemplates
from annotator.models.spans import bioes


def test_decoder_matches_crfsuite(tmp_path, monkeypatch):
    rng, tag_count = np.random.default_rng(0), 5
    column = rng.integers(1, 12, 1000).astype(np.int32)
    gold = (
        np.where(rng.random(1000) < 0.8, column + np.roll(column, 1) // 6, column * 3) % tag_count
    )
    starts = np.arange(10, 990, 14)
    unconstrained_tagset = Tagset(
        np.ones((tag_count, tag_count), bool), np.zeros((0, tag_count)), np.eye(tag_count)
    )
    crf = Crf(FeatureTemplates(["x", "x[-1]", "x x[1]"]), unconstrained_tagset, Hyperparameters())
    sequences = SequenceBatch(column[None], starts, starts + 12, gold.astype(np.int32))
    settings = {"c2": 0.5, "max_iterations": 30}
    warm_start_with_crfsuite(crf, sequences.select(np.arange(50)), settings, 1.0)

    monkeypatch.chdir(tmp_path)
    trainer, tagger = pycrfsuite.Trainer("lbfgs", settings, verbose=False), pycrfsuite.Tagger()
    for n in range(50):
        trainer.append(
            build_crfsuite_items(crf, sequences.select([n])),
            map(str, gold[starts[n] : starts[n] + 12]),
        )
    trainer.train("model")
    with tagger.open("model"):
        for start in starts[50:, None]:
            unseen = SequenceBatch(
                column[None], start, start + 12, np.full(1000, ANY_TAG, np.int32)
            )
            path = tagger.tag(build_crfsuite_items(crf, unseen))
            lattice = crf.compute_lattice(unseen)
            expected_marginals = [
                [tagger.marginal(str(tag), index) for tag in range(tag_count)]
                for index in range(12)
            ]
            assert lattice.marginals == pytest.approx(np.array(expected_marginals), abs=1e-4)
            probability = lattice.marginals[0, int(path[0])]
            for index in range(1, 12):
                next_scores = lattice.potentials[int(path[index - 1])] * lattice.backward[index]
                probability *= next_scores[int(path[index])] / next_scores.sum()
            assert probability == pytest.approx(tagger.probability(path), rel=1e-3)


@pytest.mark.parametrize(
    "constraints", [[ANY_TAG] * 4, [ANY_TAG, 5, ANY_TAG, ANY_TAG], [-2, ANY_TAG, 0, -5]]
)
def test_span_probabilities_match_brute_force_path_sums(constraints):
    rng, tags = np.random.default_rng(1), bioes.build_tagset(2)
    scores, transitions = rng.normal(size=(4, 9)).astype("f4"), rng.normal(size=(9, 9))
    spans, pairs, total = {}, np.zeros((9, 9)), 0
    for path in product(range(9), repeat=4):
        if (
            tags.allowed_transitions[(0, *path), (*path, 0)].all()
            and tags.masks[constraints, path].all()
        ):
            weight = np.exp(scores[range(4), path].sum() + transitions[path[:-1], path[1:]].sum())
            total += weight
            np.add.at(pairs, (path[:-1], path[1:]), weight)
            span_starts = [index for index, tag in enumerate(path) if tag in (1, 4, 5, 8)]
            span_ends = [index + 1 for index, tag in enumerate(path) if tag in (3, 4, 7, 8)]
            for start, end in zip(span_starts, span_ends, strict=True):
                key = start, end, (path[start] + 3) // 4
                spans[key] = spans.get(key, 0) + weight

    lattice = run_forward_backward(
        tags, scores, transitions, np.array([0, 4]), np.array(constraints, np.int32)
    )
    candidates = bioes.extract_candidates(lattice, np.arange(4))
    expected = {key: weight / total for key, weight in spans.items() if weight / total > 0.02}
    keys = zip(*(part.tolist() for part in candidates.spans), strict=True)
    assert dict(zip(keys, candidates.probabilities, strict=True)) == pytest.approx(
        expected, abs=1e-5
    )
    assert lattice.pair_counts == pytest.approx(pairs / total, abs=5e-3)
