"""Project-wide search, label error detection, and bulk operations on their results."""
