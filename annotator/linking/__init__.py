"""The knowledge base, and linking spans to its entities."""
