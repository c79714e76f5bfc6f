"""Readers and writers of annotated corpora, one module for each format.

A module's entry in `registry.FORMATS` names its reader and writer. A format that is detected by its
content also has `matches_text` or `matches_object`: see `registry.Detection`.
"""
