"""The span models of the entity and time layers."""
