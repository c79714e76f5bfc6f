"""The UI for active learning sessions and for auto-labelling unreviewed text."""
