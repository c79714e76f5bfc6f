"""Queries and reusable SQL conditions, with one module for each table."""
