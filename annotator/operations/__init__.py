"""Undoable operations on a project, shared by the GUI, the command line and the API."""
