"""Active learning sessions: sampling, quality estimates, and automatic labelling."""
