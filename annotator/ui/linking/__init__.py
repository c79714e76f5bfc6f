"""The entity linking UI: the candidate panel, its commands and its dialogs."""
