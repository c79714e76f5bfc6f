"""The collaboration UI: packets, merging, agreement and conflict resolution."""
