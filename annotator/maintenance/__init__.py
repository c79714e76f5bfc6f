"""Integrity checks, backup and restore of a project file."""
