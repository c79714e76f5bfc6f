"""The state of the open project, which all views read."""
