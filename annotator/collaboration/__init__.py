"""Collaboration without a server: assigning packets, merging them, and resolving conflicts."""
