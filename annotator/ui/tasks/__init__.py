"""Run work in threads and worker processes, and deliver the results to the UI thread."""
