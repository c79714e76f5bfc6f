"""The annotated text view: one row per sentence, laid out only while it is visible."""
