"""The project-wide search UI, with bulk actions on its hits."""
