"""The punctuation model, which combines predicted marks with the marks in the text."""
