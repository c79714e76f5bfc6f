"""Connects a project to its models: datasets, training, versions and inference."""
