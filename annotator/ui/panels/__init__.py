"""The panels and bars around the canvas."""
