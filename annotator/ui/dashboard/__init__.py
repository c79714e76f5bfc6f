"""The dashboard. Its `window` and `plots` modules import pyqtgraph, so they load lazily."""
