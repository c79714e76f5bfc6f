"""Entity linking: rank the entities of a knowledge base for a mention."""
