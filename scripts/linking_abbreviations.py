"""Train the abbreviation model of `annotator.models.linking.abbreviation`."""

from itertools import pairwise, product

import numpy as np

from annotator.models.linking import abbreviation, embeddings

L2_PENALTY, VECTOR_SCALE, EPOCH_COUNT, LEARNING_RATE = 2.0, 2.0, 300, 0.3


def align_characters(short_form, name):
    """Yield (features, character, is_retained) for `name`, preferring to align word starts."""
    positions = [
        (word, i) for word in abbreviation.describe_words(name) for i in range(len(word[0]))
    ]
    options = [
        [n for n, (word, i) in enumerate(positions) if word[0][i] == char] for char in short_form
    ]
    alignments = [path for path in product(*options) if all(a < b for a, b in pairwise(path))]
    if alignments:
        best = max(alignments, key=lambda path: sum(positions[n][1] == 0 for n in path))
        for n, (word, i) in enumerate(positions):
            yield abbreviation.get_character_features(word, i, n - 1 in best), word[0][i], n in best


def train_abbreviation_model(pairs):
    """Return feature weights trained on `pairs` of an abbreviation and its name's profile.

    Character embeddings share evidence between similar characters. Their contribution is added to
    each character's own feature weight.
    """
    features, characters, targets = zip(
        *(row for pair in pairs for row in align_characters(*pair)), strict=True
    )
    names, indices = np.unique(np.array(features), return_inverse=True)
    indices = indices.reshape(len(features), -1)
    rows, vectors = embeddings.load_character_embeddings()
    vectors = vectors * VECTOR_SCALE / np.linalg.norm(vectors, axis=1).mean()
    dense = vectors[rows.take(list(map(ord, characters)), mode="clip")]
    weights, squared_sum = np.zeros(len(names) + dense.shape[1]), 1e-3
    sparse, dense_weights = np.split(weights, [len(names)])
    for _ in range(EPOCH_COUNT):  # AdaGrad
        error = 1 / (1 + np.exp(-sparse[indices].sum(axis=1) - dense @ dense_weights)) - targets
        sparse_gradient = np.bincount(indices.ravel(), np.repeat(error, indices.shape[1]))
        gradient = np.r_[sparse_gradient, error @ dense] + L2_PENALTY * weights
        squared_sum += gradient**2
        weights -= LEARNING_RATE * gradient / np.sqrt(squared_sum)
    feature_weights = dict(zip(names.tolist(), sparse.tolist(), strict=True))
    for code in np.flatnonzero(rows):
        feature = f"c{chr(code)}"
        dense_score = float(vectors[rows[code]] @ dense_weights)
        feature_weights[feature] = feature_weights.get(feature, 0) + dense_score
    return feature_weights


def save_weights(feature_weights):
    features = np.array(list(feature_weights))
    weights = np.array(list(feature_weights.values()), np.float16)
    np.savez_compressed(abbreviation.WEIGHTS_PATH, cues=features, weights=weights)
