"""Feature extraction: normalization, lexicon matching, columns and templates."""
