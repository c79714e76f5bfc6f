"""Controllers, each of which registers and implements a group of commands."""
