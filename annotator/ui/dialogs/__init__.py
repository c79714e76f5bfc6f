"""The dialog base class and the general-purpose dialogs."""
